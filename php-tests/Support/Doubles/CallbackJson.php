<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Doubles;

use Closure;
use JsonSerializable;

/** Runs a test's code in the middle of encoding. */
final class CallbackJson implements JsonSerializable
{
    public function __construct(private readonly Closure $serialize)
    {
    }

    public function jsonSerialize(): mixed
    {
        return ($this->serialize)();
    }
}
