<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract\Support;

/** Reads `fixtures/vectors`. */
final class Vectors
{
    /** @return list<array<string, mixed>> */
    public static function jsonLines(string $name): array
    {
        $decode = static fn (string $line): array => json_decode($line, true, flags: JSON_THROW_ON_ERROR);

        return array_map($decode, self::lines($name));
    }

    /** @return list<string> Without comments. */
    public static function lines(string $name): array
    {
        $lines = file(__DIR__ . "/../../fixtures/vectors/$name", FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES);

        return array_values(preg_grep('/^#/', $lines, PREG_GREP_INVERT));
    }
}
