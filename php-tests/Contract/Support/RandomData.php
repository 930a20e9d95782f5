<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract\Support;

use NextPDF\Accelerator\JobEventType;
use NextPDF\Webhook\Tests\Support\Doubles\CallbackJson;
use Random\Engine\Xoshiro256StarStar;
use Random\Randomizer;

/** Seeded data that leans towards what JSON encoders disagree on. */
final class RandomData
{
    private const CODE_POINTS = [
        [0x20, 0x7e], [0x20, 0x7e], [0, 0x1f], [0x7f, 0xa0], [0xa1, 0x7ff], [0x800, 0xd7ff],
        [0x2028, 0x2029], [0xe000, 0xffff], [0x10000, 0x10ffff], [0x22, 0x22], [0x2f, 0x2f], [0x5c, 0x5c],
    ];

    public readonly Randomizer $random;

    public function __construct(int $seed)
    {
        $this->random = new Randomizer(new Xoshiro256StarStar($seed));
    }

    public function bytes(int $longest): string
    {
        return substr($this->random->getBytes($longest), 0, $this->random->getInt(0, $longest));
    }

    /** Finite: any bit pattern, a short decimal, or a fraction whose last digit is a tie. */
    public function float(): float
    {
        $float = match ($this->random->getInt(0, 2)) {
            0 => unpack('d', $this->random->getBytes(8))[1],
            1 => (float) ($this->random->getInt(-99999, 99999) . 'e' . $this->random->getInt(-12, 22)),
            2 => $this->random->getInt(-2 ** 53, 2 ** 53) / 2.0 ** $this->random->getInt(0, 12),
        };

        return is_finite($float) ? $float : -0.0;
    }

    /** Valid UTF-8. The plain runs move the other characters across an encoder's block boundaries. */
    public function text(): string
    {
        $text = '';
        for ($left = $this->random->getInt(0, 6); $left > 0; $left--) {
            $text .= str_repeat('a', max(0, $this->random->getInt(-70, 70)));
            $text .= mb_chr($this->random->getInt(...$this->pick(self::CODE_POINTS)), 'UTF-8');
        }

        return $text;
    }

    /** @return array<mixed> A list or a map, perhaps shuffled, or with a hole or a reference. */
    public function array(int $depth, bool $withObjects): array
    {
        $array = [];
        $isList = $this->random->getInt(0, 1) === 0;
        for ($left = $this->random->getInt(0, 6); $left > 0; $left--) {
            $key = $isList ? count($array) : $this->pick([$this->text(), $this->random->getInt(-2, 5)]);
            $array[$key] = $this->value($depth - 1, $withObjects);
        }
        $key = $this->pick(array_keys($array) ?: [0]);
        switch ($this->random->getInt(0, 6)) {
            case 0:
                unset($array[$key]);
                break;
            case 1:
                $array[] = &$array[$key];
                break;
            case 2:
                return array_reverse($array, true);
            case 3:
                $array['removed'] = 1;
                unset($array['removed']);
        }

        return $array;
    }

    private function value(int $depth, bool $withObjects): mixed
    {
        return match ($this->random->getInt($depth > 0 ? 0 : 3, $withObjects ? 10 : 7)) {
            0, 1, 2 => $this->array($depth, $withObjects),
            3, 4 => $this->text(),
            5 => $this->float(),
            6 => $this->random->getInt(PHP_INT_MIN, PHP_INT_MAX) >> $this->random->getInt(0, 63),
            7 => $this->pick([null, true, false, PHP_INT_MIN, PHP_INT_MAX, '', '12', []]),
            8 => $this->pick(JobEventType::cases()),
            9 => (object) $this->array(min($depth, 1), $depth > 0),
            10 => self::serializing($this->value($depth - 1, false)),
        };
    }

    private static function serializing(mixed $value): CallbackJson
    {
        return new CallbackJson(static fn (): mixed => $value);
    }

    /** @param non-empty-list<mixed> $choices */
    private function pick(array $choices): mixed
    {
        return $choices[$this->random->getInt(0, count($choices) - 1)];
    }
}
