<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\Webhook;

use DateTimeImmutable;

/** A delivery that was given up on. It can be serialized, and its payload sent again. */
final readonly class DeadLetterEntry
{
    /**
     * @param int $attempts The number of the attempt that ended it, never above the policy's maximum.
     * @param string $lastError `HTTP 503` for a status, the message of a transport failure, or a
     *     reason that starts with `Blocked SSRF destination:`.
     * @param ?int $lastHttpStatus Null if the last attempt got no reply.
     */
    public function __construct(
        public string $id,
        public string $registrationId,
        public WebhookPayload $payload,
        public int $attempts,
        public string $lastError,
        public ?int $lastHttpStatus,
        public DateTimeImmutable $failedAt,
        public bool $replayed = false,
    ) {
    }

    /** A copy marked as replayed. It sends nothing, and `deadLetters()` keeps the original. */
    public function markReplayed(): self
    {
    }
}
