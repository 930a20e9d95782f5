<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Lifecycle;

use NextPDF\Webhook\Tests\Lifecycle\Support\LeakRounds;
use NextPDF\Webhook\Tests\Lifecycle\Support\Soak;

final class LeakTest extends LifecycleTestCase
{
    private const CONCURRENCY = 4;
    /** Less than the smallest block leaked once a round, in the shortest run without sockets. */
    private const HEAP_SLACK = 4096;

    /**
     * @testWith ["success", 10]
     *           ["dead letters", 1]
     *           ["throwing logger", 10]
     *           ["refusals", 0]
     *           ["exceptions", 0]
     *           ["queued attempts", 8]
     */
    public function testNothingGrowsWithAMockClient(string $round, int $perRound): void
    {
        $growth = self::growth($round, Soak::size(10_000, 1_000_000), $perRound);

        self::assertLessThan(self::HEAP_SLACK, $growth['heap']);
        self::assertLessThan(512 << 10, $growth['resident']);
        self::assertSame([0, 0], [$growth['descriptors'], $growth['threads']]);
    }

    /**
     * @testWith ["native", 10, 2000, 1000000]
     *           ["native failures", 0, 100, 2000]
     *           ["guzzle", 9, 400, 10000]
     *           ["symfony", 9, 200, 10000]
     */
    public function testNothingGrowsOverRealConnections(string $round, int $perRound, int $short, int $full): void
    {
        $growth = self::growth($round, Soak::size($short, $full), $perRound);

        self::assertLessThan(self::HEAP_SLACK, $growth['heap']);
        self::assertLessThan(2 << 20, $growth['resident']);
        // The warm-up need not have reached full concurrency, and a new worker may start as one ends.
        self::assertLessThanOrEqual(2 * self::CONCURRENCY, $growth['descriptors']);
        self::assertLessThanOrEqual(2 * self::CONCURRENCY, $growth['threads']);
    }

    /** @return array<string, int> */
    private static function growth(string $round, int $deliveries, int $deliveredPerRound): array
    {
        $rounds = intdiv($deliveries, LeakRounds::DELIVERIES);
        $ini = ['nextpdf_webhook.concurrency' => self::CONCURRENCY];

        ['before' => $before, 'after' => $after] = self::report('leak.php', [$round, $rounds], $ini);

        self::assertSame($rounds * $deliveredPerRound, $after['delivered']);
        array_walk($after, static fn (int &$value, string $name): int => $value -= $before[$name]);

        return $after;
    }
}
