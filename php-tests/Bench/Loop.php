<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Bench;

use Closure;
use NextPDF\Webhook\Tests\Support\Network\Testbed;

/** Loops around one statement, without the cost of a closure call, which would hide a small method's. */
final class Loop
{
    /**
     * @param array<string, mixed> $variables What the statement may use.
     * @return Closure(int): void
     */
    public static function of(string $statement, array $variables = []): Closure
    {
        // A file, since opcache does not optimize eval().
        $file = Testbed::path('bench/loop-' . getmypid() . '-' . md5($statement) . '.php');
        $parameters = implode('', array_map(static fn (string $name): string => ", \$$name", array_keys($variables)));
        file_put_contents($file, <<<CODE
            <?php declare(strict_types=1); namespace NextPDF\\Enterprise\\Webhook;
            return static function (int \$repeats$parameters): void {
                for (\$i = 0; \$i < \$repeats; \$i++) { \$result = $statement; }
            };
            CODE);
        $loop = require $file;

        return static fn (int $repeats) => $loop($repeats, ...$variables);
    }
}
