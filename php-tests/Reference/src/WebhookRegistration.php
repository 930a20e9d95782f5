<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\Webhook;

use NextPDF\Accelerator\JobEventType;
use SensitiveParameter;

final readonly class WebhookRegistration
{
    /** @param array<JobEventType> $events */
    public function __construct(
        public string $id,
        public string $tenantId,
        #[SensitiveParameter] public string $url,
        public array $events,
        #[SensitiveParameter] public string $secret,
        public bool $active = true,
        public ?string $description = null,
    ) {
    }

    public function subscribesTo(JobEventType $eventType): bool
    {
        return $this->events === [] || \in_array($eventType, $this->events, true);
    }

    public function deactivate(): self
    {
        return new self(
            $this->id,
            $this->tenantId,
            $this->url,
            $this->events,
            $this->secret,
            false,
            $this->description,
        );
    }
}
