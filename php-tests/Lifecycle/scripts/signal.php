<?php

/**
 * Usage: signal.php REACTION BACKOFF_SECONDS SLOW_PART URL...
 * Dispatches with a SIGTERM handler that returns, throws or exits, and reports as PHP shuts down.
 */

declare(strict_types=1);

use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Wait;
use Nyholm\Psr7\Factory\Psr17Factory;

require __DIR__ . '/../../autoload.php';

[, $reaction, $backoff, $slowPart] = $argv;
$report = ['handled' => 0];

pcntl_async_signals(true);
pcntl_signal(SIGTERM, static function () use ($reaction, &$report): void {
    echo 'handled ' . ++$report['handled'] . "\n";
    match ($reaction) {
        'returns' => null,
        'throws' => throw new DomainException('Stop'),
        'exits' => exit(7),
    };
});

$awaitSignal = static function () use (&$report): int {
    echo "waiting\n";
    Wait::until(static function () use (&$report): bool {
        return $report['handled'] > 0;
    }, 60);

    return 200;
};
$logger = new RecordingLogger(static function (string $level) use ($slowPart, $awaitSignal): void {
    if ($level === 'warning') {
        $slowPart === 'logger' ? $awaitSignal() : print "backing off\n";
    }
});
$policy = new WebhookRetryPolicy(3, (int) $backoff, (int) $backoff);
$factory = new Psr17Factory();
$delivery = $slowPart === 'client'
    ? new WebhookDelivery(new ScriptedClient($awaitSignal), $factory, $factory, $policy, $logger)
    : WebhookDelivery::native($policy, $logger);

register_shutdown_function(static function () use ($delivery, &$report): void {
    // Time for a worker that was not stopped to give itself away by sending.
    usleep(100_000);
    echo json_encode($report + ['letters' => array_column($delivery->deadLetters(), 'lastError', 'registrationId')]);
});
try {
    $report['delivered'] = Make::manager($delivery, array_slice($argv, 4))->dispatch(Make::tenant(), Make::event());
} catch (DomainException $exception) {
    $report['caught'] = $exception->getMessage();
}
