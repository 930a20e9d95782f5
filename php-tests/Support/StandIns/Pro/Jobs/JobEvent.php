<?php

declare(strict_types=1);

namespace NextPDF\Pro\Jobs;

use DateTimeImmutable;

/** What NextPDF's class may be if our guesses are wrong: another namespace, order and property name. */
final class JobEvent
{
    /** @param array<mixed> $data */
    public function __construct(
        public readonly DateTimeImmutable $timestamp,
        public readonly array $data,
        public readonly JobEventType $eventType,
        public readonly string $jobId,
    ) {
    }
}
