<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Bench\Works;

use Closure;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Webhook\Tests\Bench\Data;
use NextPDF\Webhook\Tests\Bench\Loop;
use NextPDF\Webhook\Tests\Bench\NewProcess;
use NextPDF\Webhook\Tests\Bench\Rival;
use NextPDF\Webhook\Tests\Bench\Senders;
use NextPDF\Webhook\Tests\Bench\Servers;
use NextPDF\Webhook\Tests\Bench\Work;
use NextPDF\Webhook\Tests\Support\Make;

/** The extension against itself on less work, by cost per item. A ratio near 1 is linear growth. */
final class Growth
{
    /** Each makes a function that does work of a given size, for the sizes named here. */
    private const KINDS = [
        'registrations' => ['registration', [10_000, 1_000, 100]],
        'deadLetters' => ['dead letter', [10_000, 1_000, 100]],
        'nativeEndpoints' => ['native endpoint', [10_000, 1_000, 100]],
        'signedKilobytes' => ['KB signed', [10_000, 100, 1]],
    ];

    /** @return iterable<Work> */
    public static function all(): iterable
    {
        foreach (self::KINDS as $kind => [$item, $sizes]) {
            $time = static fn (int $size): Closure => static function () use ($kind, $size): Closure {
                $run = self::$kind($size);

                return static function (int $repeats) use ($run, $size): float {
                    $start = hrtime(true);
                    $run($repeats);

                    return (hrtime(true) - $start) / $size;
                };
            };
            yield self::work("Time per $item", $sizes, $time, 'ns');
            $memory = static fn (int $size): Closure => static fn (): Closure => NewProcess::peakMemory($kind, $size);
            yield self::work("Memory per $item", [10_000, 1_000], $memory, 'B');
        }
    }

    public static function registrations(int $count): Closure
    {
        [$delivery, $tenant] = [Senders::mock(), Make::tenant()];

        return static function (int $repeats) use ($delivery, $tenant, $count): void {
            for ($i = 0; $i < $repeats; $i++) {
                $manager = new WebhookManager($delivery);
                for ($n = 0; $n < $count; $n++) {
                    $manager->register($tenant, Make::registration('https://a.test', "r$n"));
                }
            }
        };
    }

    public static function deadLetters(int $count): Closure
    {
        return Senders::dispatch(Senders::mock(400), Servers::urls($count), Data::typical(1 << 10), arrives: false);
    }

    /** On 100 hosts, so that every size runs on warm connections. */
    public static function nativeEndpoints(int $count): Closure
    {
        $urls = array_merge(...array_fill(0, intdiv($count, 100), Servers::urls(100)));

        return Senders::dispatch(Make::delivery(null), $urls, Data::typical(1 << 10));
    }

    public static function signedKilobytes(int $count): Closure
    {
        return Loop::of(Methods::SIGN, ['event' => Make::event(Data::typical($count << 10))]);
    }

    /** @param non-empty-list<int> $sizes */
    private static function work(string $name, array $sizes, Closure $prepare, string $unit): Work
    {
        $rival = static fn (int $size): Rival => new Rival('of ' . number_format($size), null, $prepare($size), true);
        $rivals = array_map($rival, array_slice($sizes, 1));

        return new Work("$name, of " . number_format($sizes[0]), $prepare($sizes[0]), $rivals, unit: $unit);
    }
}
