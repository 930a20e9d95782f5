<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract\Support;

use PHPUnit\Framework\Assert;
use Throwable;

/** For a test that goes on after the exception, or expects several. */
final class Thrown
{
    public static function by(callable $action): Throwable
    {
        try {
            $action();
        } catch (Throwable $thrown) {
            return $thrown;
        }
        Assert::fail('Nothing was thrown');
    }

    /** @param class-string<Throwable> $class The exact class. */
    public static function assert(string $class, string $messagePart, callable $action): void
    {
        $thrown = self::by($action);
        Assert::assertSame($class, $thrown::class, $thrown->getMessage());
        Assert::assertStringContainsString($messagePart, $thrown->getMessage());
    }
}
