<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Bench;

use Closure;
use JsonSerializable;
use NextPDF\Accelerator\JobEventType;

/** Event data of a given shape and encoded size. */
final class Data
{
    /** Records of strings, integers, a float and flags: what a job's result usually looks like. */
    public static function typical(int $bytes): array
    {
        return ['files' => self::repeat($bytes, static fn (int $n): array => [
            'id' => 100_000 + $n,
            'name' => "invoice-2026-$n.pdf",
            'url' => "https://files.example.com/acme/" . md5("$n"),
            'pages' => $n % 40 + 1,
            'seconds' => round(0.37 * ($n + 1), 2),
            'signed' => $n % 3 === 0,
        ])];
    }

    /** @return array<string, Closure(int): array> Shapes that the encoder writes itself. */
    public static function plainShapes(): array
    {
        $list = static fn (Closure $item): Closure => static fn (int $bytes): array => self::repeat($bytes, $item);
        $nest = static fn (array $inner): array => ['in' => $inner];

        return [
            'non-ASCII text' => $list(static fn (int $n): string => "Счёт № $n готов 請求書が完成しました 😀 déjà"),
            'one long string' => static fn (int $bytes): array => [base64_encode(random_bytes($bytes * 3 >> 2))],
            'markup' => $list(static fn (int $n): string => "<a href=\"/p/$n\" class=\"x\">\n\tC:\\Pages\\$n</a>\n"),
            'floats' => $list(static fn (int $n): float => sin($n) * 10 ** ($n % 30 - 10)),
            'integers' => $list(static fn (int $n): int => $n * 37),
            'deep nesting' => $list(static fn (): array => array_reduce(range(1, 100), $nest, [])),
            'enums' => $list(static fn (int $n): array => ['n' => $n, 'state' => JobEventType::cases()[$n % 4]]),
            'stdClass' => $list(static fn (int $n): object => (object) ['n' => $n, 'name' => "page $n"]),
        ];
    }

    /** @return array<string, Closure(int): array> Shapes that go to PHP's json_encode(). */
    public static function objectShapes(): array
    {
        $object = static fn (): object => new class implements JsonSerializable {
            public function jsonSerialize(): array
            {
                return ['amount' => 1250, 'currency' => 'EUR'];
            }
        };

        return [
            'JsonSerializable' => static fn (int $bytes): array => self::repeat($bytes, $object),
            'one object, last' => static fn (int $bytes): array => [...self::typical($bytes), 'total' => $object()],
        ];
    }

    private static function repeat(int $bytes, Closure $item): array
    {
        for ($items = [], $size = 0; $size < $bytes; $size += strlen(json_encode(end($items))) + 1) {
            $items[] = $item(count($items));
        }

        return $items;
    }
}
