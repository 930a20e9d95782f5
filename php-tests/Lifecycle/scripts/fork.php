<?php

/** Usage: fork.php WARM_UP CHILDREN GOOD_URL REFUSING_URL. Every process delivers, and reports on a line. */

declare(strict_types=1);

use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Webhook\Tests\Support\Make;

require __DIR__ . '/../../autoload.php';

[, $warmUp, $children, $goodUrl, $refusingUrl] = $argv;

// With a single attempt, no retry can hide a connection that another process has spoilt.
$delivery = Make::delivery(null, attempts: 1);
$manager = Make::manager($delivery, [$goodUrl, $goodUrl, $goodUrl, $refusingUrl]);
$single = Make::manager($delivery, [$goodUrl]);
$dispatch = static fn (WebhookManager $to): int => $to->dispatch(Make::tenant(), Make::event(['pid' => getmypid()]));
$work = static function () use ($delivery, $manager, $single, $dispatch): void {
    $delivery->clearDeadLetters();
    $delivered = [$dispatch($single), $dispatch($manager), $dispatch($single), $dispatch($manager)];
    echo json_encode(['delivered' => $delivered, 'letters' => array_column($delivery->deadLetters(), 'id')]) . "\n";
};

match ($warmUp) {
    'nothing' => null,
    'one delivery' => $dispatch($single),
    'a fan-out' => $dispatch($manager),
};
for ($child = 0; $child < (int) $children; $child++) {
    if (pcntl_fork() === 0) {
        $work();
        exit;
    }
}
$work();
for ($child = 0; $child < (int) $children; $child++) {
    pcntl_wait($status);
    if ($status !== 0) {
        throw new RuntimeException("A child ended with status $status");
    }
}
// The children's exits must have left this process's connections alone.
$work();
