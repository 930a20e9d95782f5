<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network\Server;

use Fiber;

/** Runs many tasks in one process: each is a Fiber that suspends while it waits. */
final class Loop
{
    /** @var array<int, Fiber> All four are keyed by the Fiber's object id. */
    private static array $waiting = [];
    /** @var array<int, resource> */
    private static array $readers = [];
    /** @var array<int, resource> */
    private static array $writers = [];
    /** @var array<int, float> */
    private static array $deadlines = [];

    public static function spawn(callable $task): void
    {
        (new Fiber($task))->start();
    }

    /**
     * @param resource $stream
     * @return bool False if the time ran out first.
     */
    public static function readable($stream, float $seconds = INF): bool
    {
        self::$readers[spl_object_id(Fiber::getCurrent())] = $stream;

        return self::sleep($seconds);
    }

    /** @param resource $stream */
    public static function writable($stream, float $seconds): bool
    {
        self::$writers[spl_object_id(Fiber::getCurrent())] = $stream;

        return self::sleep($seconds);
    }

    /** @return bool Whether a stream ended the sleep early. */
    public static function sleep(float $seconds): bool
    {
        $id = spl_object_id(Fiber::getCurrent());
        self::$waiting[$id] = Fiber::getCurrent();
        self::$deadlines[$id] = self::now() + $seconds;

        return Fiber::suspend();
    }

    public static function now(): float
    {
        return hrtime(true) / 1e9;
    }

    /** @param resource $stop */
    public static function runUntilReadable($stop): void
    {
        do {
            [$readable, $writable, $none] = [self::$readers + ['stop' => $stop], self::$writers, null];
            $timeout = max(0, min(1, min(self::$deadlines) - self::now()));
            stream_select($readable, $writable, $none, 0, (int) ceil($timeout * 1e6));

            $now = self::now();
            foreach (self::$deadlines as $id => $deadline) {
                $ready = isset($readable[$id]) || isset($writable[$id]);
                if ($ready || $deadline <= $now) {
                    $fiber = self::$waiting[$id];
                    unset(self::$waiting[$id], self::$readers[$id], self::$writers[$id], self::$deadlines[$id]);
                    $fiber->resume($ready);
                }
            }
        } while (!isset($readable['stop']));
    }
}
