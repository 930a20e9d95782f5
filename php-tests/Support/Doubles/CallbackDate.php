<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Doubles;

use Closure;
use DateTimeImmutable;

/** A subclass with its own `format()`, as Carbon has. */
final class CallbackDate extends DateTimeImmutable
{
    public function __construct(private readonly Closure $format)
    {
        parent::__construct('2026-03-01T12:00:00+00:00');
    }

    public function format(string $format): string
    {
        return ($this->format)($format);
    }
}
