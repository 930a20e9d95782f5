<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Doubles;

use Closure;
use Psr\Log\AbstractLogger;

final class RecordingLogger extends AbstractLogger
{
    /** @var list<array{level: string, message: string, context: array<string, mixed>}> */
    public array $records = [];

    /** @param ?Closure(string, string, array<string, mixed>): mixed $onLog Gets the level, message and context. */
    public function __construct(public ?Closure $onLog = null)
    {
    }

    /**
     * The first two parameters have no type, so that this fits psr/log 1 as well as 3.
     *
     * @param string $level
     * @param string $message
     * @param array<string, mixed> $context
     */
    public function log($level, $message, array $context = []): void
    {
        $this->records[] = ['level' => $level, 'message' => $message, 'context' => $context];
        $this->onLog?->__invoke($level, $message, $context);
    }

    /** @return list<string> */
    public function levels(): array
    {
        return array_column($this->records, 'level');
    }

    /** @return list<array<string, mixed>> */
    public function contexts(): array
    {
        return array_column($this->records, 'context');
    }
}
