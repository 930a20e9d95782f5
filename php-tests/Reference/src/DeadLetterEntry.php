<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\Webhook;

use DateTimeImmutable;

final readonly class DeadLetterEntry
{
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

    public function markReplayed(): self
    {
        return new self(
            $this->id,
            $this->registrationId,
            $this->payload,
            $this->attempts,
            $this->lastError,
            $this->lastHttpStatus,
            $this->failedAt,
            true,
        );
    }
}
