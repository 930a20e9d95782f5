<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

/** Waits for something that another process does. */
final class Wait
{
    /** Polls the condition, and returns whether it came true within the deadline, in seconds. */
    public static function until(callable $condition, float $deadline = 10): bool
    {
        $end = hrtime(true) + $deadline * 1e9;
        while (!($met = $condition()) && hrtime(true) < $end) {
            usleep(2000);
        }

        return (bool) $met;
    }
}
