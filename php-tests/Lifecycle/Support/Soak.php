<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Lifecycle\Support;

/** SOAK=1 in the environment, as under `make soak`, makes these tests full size. */
final class Soak
{
    public static function isOn(): bool
    {
        return getenv('SOAK') === '1';
    }

    public static function size(int $short, int $full): int
    {
        return self::isOn() ? $full : $short;
    }
}
