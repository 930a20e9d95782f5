<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension\Support;

use Closure;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Contract\Support\WeakMode;
use NextPDF\Webhook\Tests\Support\Doubles\PureEnum;
use SplFileInfo;
use stdClass;
use Throwable;

/** What a documented class does with right and wrong arguments, as text that can be compared between processes. */
final class Behaviour
{
    /** @return array<string, string> */
    public static function of(string $class): array
    {
        $object = Samples::make($class);
        $seen = [
            'serialize' => serialize($object),
            'var_export' => var_export($object, true),
            'print_r' => print_r($object, true),
            'array cast' => implode(',', array_keys((array) $object)),
        ];
        $calls = ['__construct' => Samples::constructors()[$class]] + Samples::methods()[$class];
        foreach ($calls as $method => $valid) {
            foreach (self::variations($valid) as $variation => $arguments) {
                $isConstructor = $method === '__construct';
                $seen["$method, $variation, strict"] = self::outcome(
                    fn () => $isConstructor ? new $class(...$arguments) : Samples::make($class)->$method(...$arguments),
                );
                $seen["$method, $variation, weak"] = self::outcome(fn () => $isConstructor
                    ? WeakMode::construct($class, ...$arguments)
                    : WeakMode::call([Samples::make($class), $method], ...$arguments));
            }
        }

        return $seen;
    }

    /**
     * @param array<string, mixed> $valid
     * @return iterable<string, array<mixed>>
     */
    private static function variations(array $valid): iterable
    {
        $values = [
            null, true, false, 0, PHP_INT_MAX, 2.0, 1.5, 1e30, NAN, '', '7', ' 7 ', '7a', '1e2', '1.5', [], ['a'],
            new stdClass(), new SplFileInfo('stringable'), JobEventType::Failed, PureEnum::Only, STDIN,
        ];
        yield 'valid' => $valid;
        yield 'one too many' => [...array_values($valid), 'surplus'];
        foreach (array_keys($valid) as $position => $name) {
            yield "cut before $name" => array_slice(array_values($valid), 0, $position);
            yield "without $name" => array_diff_key($valid, [$name => true]);
            foreach ($values as $index => $value) {
                yield "$name as value $index, " . get_debug_type($value) => array_replace($valid, [$name => $value]);
            }
        }
    }

    private static function outcome(Closure $call): string
    {
        $notices = '';
        set_error_handler(static function (int $level, string $message) use (&$notices): void {
            // Some libraries raise deprecations of their own when a newer PHP compiles them.
            $notices .= str_contains($message, 'Implicitly marking') ? '' : "[$level: $message] ";
        });
        try {
            $result = serialize($call());
        } catch (Throwable $thrown) {
            $result = $thrown::class . ': ' . $thrown->getMessage();
        } finally {
            restore_error_handler();
        }

        return $notices . $result;
    }
}
