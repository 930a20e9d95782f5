<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\Webhook;

/**
 * What became of one `WebhookDelivery::attempt()`. Exactly one of `$delivered`, `$retryInSeconds`
 * and `$deadLetter` holds.
 */
final readonly class WebhookAttempt
{
    /**
     * @param int<0, max>|null $retryInSeconds Set, possibly to 0, when another attempt is due: 80 to 100% of the
     *     policy's delay. A longer `Retry-After` on a 429 or 503 raises it, up to the policy's cap.
     * @param ?DeadLetterEntry $deadLetter Set when no attempt will follow.
     * @param ?int $httpStatus Null if there was no reply.
     * @param ?string $error Null if delivered.
     */
    public function __construct(
        public bool $delivered,
        public ?int $retryInSeconds,
        public ?DeadLetterEntry $deadLetter,
        public ?int $httpStatus,
        public ?string $error,
        public float $durationMs,
    ) {
    }
}
