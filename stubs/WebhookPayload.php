<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\Webhook;

use BackedEnum;
use DateTimeImmutable;
use JsonException;
use NextPDF\Accelerator\JobEvent;
use SensitiveParameter;

/** One event, as it is sent to one endpoint. */
final readonly class WebhookPayload
{
    /**
     * @param string $deliveryId The same on every retry, so that a receiver can deduplicate.
     * @param BackedEnum $eventType A case of the application's `JobEventType`.
     * @param array<mixed> $data
     */
    public function __construct(
        public string $deliveryId,
        public string $jobId,
        public BackedEnum $eventType,
        public array $data,
        public DateTimeImmutable $timestamp,
        public string $tenantId,
    ) {
    }

    /** Reads the event's public `jobId`, `type` (or `eventType`), `data` and `timestamp`. */
    public static function fromJobEvent(JobEvent $event, string $tenantId, string $deliveryId): self
    {
    }

    /**
     * The request's body: `json_encode($this->toArray(), JSON_THROW_ON_ERROR | JSON_UNESCAPED_SLASHES)`.
     *
     * @return non-empty-string
     * @throws JsonException
     */
    public function toJson(): string
    {
    }

    /**
     * The body's fields, with the time as `DATE_RFC3339_EXTENDED`.
     *
     * @return array{
     *     delivery_id: string,
     *     job_id: string,
     *     event_type: string,
     *     data: array<mixed>,
     *     timestamp: non-empty-string,
     *     tenant_id: string
     * }
     */
    public function toArray(): array
    {
    }

    /** @return int<0, max> The event's Unix time, or 0 for one before 1970. */
    public function signedTimestamp(): int
    {
    }

    /**
     * @return non-empty-string The HMAC-SHA256 of `{signedTimestamp}.{body}`, in lower-case hex.
     * @throws JsonException
     */
    public function sign(#[SensitiveParameter] string $secret): string
    {
    }
}
