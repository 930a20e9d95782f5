<?php

/**
 * Usage: abort.php PLACE HOW, or the same as a query, where urls[] selects the native transport.
 * Ends the script from inside a dispatch, and prints all that PHP code can see of that.
 */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Support\Doubles\CallbackJson;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;

require __DIR__ . '/../../autoload.php';

['place' => $place, 'how' => $how] = $_GET ?: ['place' => $argv[1], 'how' => $argv[2]];
ini_set('display_errors', '0');
ini_set('log_errors', '0');

$abortIn = static function (string $here) use ($place, $how): void {
    if ($here !== $place) {
        return;
    }
    echo "aborting\n";
    match ($how) {
        'exit' => exit(7),
        'fatal error' => eval('function strlen() {}'),
        'memory_limit' => ini_set('memory_limit', '16M') . str_repeat($how, 10_000_000),
        'max_execution_time' => set_time_limit(1),
    };
    // The limit counts processor time, so sleeping would not reach it.
    for ($end = time() + 60; time() < $end;) {
        md5($how);
    }
};
$client = new ScriptedClient(410, static function () use ($abortIn): int {
    $abortIn('client');

    return 503;
});
$logger = new RecordingLogger(static fn (string $level) => $level === 'warning' ? $abortIn('logger') : null);
$delivery = Make::delivery(isset($_GET['urls']) ? null : $client, logger: $logger);
$manager = Make::manager($delivery, $_GET['urls'] ?? array_fill(0, 3, ScriptedClient::URL));
$witness = new class () {
    public function __destruct()
    {
        echo "destructed\n";
    }
};

register_shutdown_function(static function () use ($client, $logger, $delivery): void {
    $error = error_get_last();
    echo json_encode([
        'error' => ($error['type'] ?? 0) & (E_ERROR | E_COMPILE_ERROR) ? $error['message'] : null,
        'requests' => count($client->requests),
        'logged' => $logger->levels(),
        'letters' => array_column($delivery->deadLetters(), 'lastError'),
    ]) . "\n";
});
try {
    $manager->dispatch(Make::tenant(), Make::event([new CallbackJson(static fn () => $abortIn('jsonSerialize'))]));
    echo "ran on\n";
} finally {
    echo "finally\n";
}
