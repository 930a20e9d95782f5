<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension\Support;

use NextPDF\Webhook\Tests\Support\PhpProcess;
use PHPUnit\Framework\Assert;

final class WithoutExtension
{
    /**
     * Calls a static method in a PHP that lacks the extension, and returns its result.
     *
     * @param array{class-string, string} $method
     * @param list<string> $files Loaded first, in place of the reference.
     */
    public static function call(array $method, string $argument, array $files = []): mixed
    {
        $child = PhpProcess::code(<<<'PHP'
            extension_loaded('nextpdf_webhook') && exit(1);
            [$method, $argument, $files] = json_decode($argv[1]);
            array_map(fn (string $file) => require $file, $files);
            echo serialize($method($argument));
            PHP, [json_encode([$method, $argument, $files])], extension: false)->wait();
        Assert::assertSame([0, ''], [$child->exitCode(), $child->errors()]);

        return unserialize($child->output());
    }
}
