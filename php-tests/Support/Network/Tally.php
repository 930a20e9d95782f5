<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

/** A counter that all processes share: the length of a file in the testbed's directory. */
final class Tally
{
    public static function add(string $name): void
    {
        file_put_contents(Testbed::path($name), '.', FILE_APPEND);
    }

    public static function read(string $name): int
    {
        $file = Testbed::path($name);
        clearstatcache();

        return is_file($file) ? filesize($file) : 0;
    }

    public static function reset(string $name): void
    {
        file_put_contents(Testbed::path($name), '');
    }
}
