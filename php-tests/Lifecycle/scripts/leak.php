<?php

/** Usage: leak.php ROUND TIMES. Reports what the process holds after a warm-up, and after that many rounds more. */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Lifecycle\Support\LeakRounds;
use NextPDF\Webhook\Tests\Lifecycle\Support\Usage;

require __DIR__ . '/../../autoload.php';

$round = LeakRounds::named($argv[1]);
$repeat = static function (int $times) use ($round): array {
    for ($delivered = 0; $times > 0; $times--) {
        $delivered += $round();
        // Garbage that piles up would raise resident memory, though nothing leaks.
        gc_collect_cycles();
    }

    return ['delivered' => $delivered] + Usage::now();
};

$repeat(1);
$before = $repeat(intdiv((int) $argv[2], 4));
echo json_encode(['before' => $before, 'after' => $repeat((int) $argv[2])]);
