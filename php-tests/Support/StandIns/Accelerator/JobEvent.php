<?php

declare(strict_types=1);

namespace NextPDF\Accelerator;

use DateTimeImmutable;

class JobEvent
{
    /** @param array<mixed> $data */
    public function __construct(
        public readonly string $jobId,
        public readonly JobEventType $type,
        public readonly array $data,
        public readonly DateTimeImmutable $timestamp,
    ) {
    }
}
