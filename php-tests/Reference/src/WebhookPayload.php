<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\Webhook;

use BackedEnum;
use DateTimeImmutable;
use NextPDF\Accelerator\JobEvent;
use SensitiveParameter;

final readonly class WebhookPayload
{
    /** @param array<mixed> $data */
    public function __construct(
        public string $deliveryId,
        public string $jobId,
        public BackedEnum $eventType,
        public array $data,
        public DateTimeImmutable $timestamp,
        public string $tenantId,
    ) {
    }

    public static function fromJobEvent(JobEvent $event, string $tenantId, string $deliveryId): self
    {
        return new self($deliveryId, $event->jobId, $event->type, $event->data, $event->timestamp, $tenantId);
    }

    public function toJson(): string
    {
        return \json_encode($this->toArray(), \JSON_THROW_ON_ERROR | \JSON_UNESCAPED_SLASHES);
    }

    /** @return array<string, mixed> */
    public function toArray(): array
    {
        return [
            'delivery_id' => $this->deliveryId,
            'job_id' => $this->jobId,
            'event_type' => $this->eventType->value,
            'data' => $this->data,
            'timestamp' => $this->timestamp->format(\DATE_RFC3339_EXTENDED),
            'tenant_id' => $this->tenantId,
        ];
    }

    public function signedTimestamp(): int
    {
        return \max(0, $this->timestamp->getTimestamp());
    }

    public function sign(#[SensitiveParameter] string $secret): string
    {
        return \hash_hmac('sha256', $this->signedTimestamp() . '.' . $this->toJson(), $secret);
    }
}
