<?php

declare(strict_types=0);

namespace NextPDF\Webhook\Tests\Contract\Support;

/** The calling file decides whether arguments are coerced. Calls made from this one are. */
final class WeakMode
{
    public static function construct(string $class, mixed ...$arguments): object
    {
        return new $class(...$arguments);
    }

    public static function call(callable $method, mixed ...$arguments): mixed
    {
        return $method(...$arguments);
    }
}
