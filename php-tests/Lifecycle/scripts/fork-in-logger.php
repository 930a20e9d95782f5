<?php

/** Usage: fork-in-logger.php CHILD_URL URL... Forks at the first log line of a fan-out. The child reports first. */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Make;

require __DIR__ . '/../../autoload.php';

$pid = null;
$logger = new RecordingLogger(static function () use (&$pid): void {
    $pid ??= pcntl_fork();
    if ($pid === 0) {
        // A child that hangs must not outlive the test.
        pcntl_alarm(30);
    }
});
$delivery = Make::delivery(null, logger: $logger);
$report = ['delivered' => Make::manager($delivery, array_slice($argv, 2))->dispatch(Make::tenant(), Make::event())];
$report['errors'] = array_column($delivery->deadLetters(), 'lastError');

if ($pid === 0) {
    $report['afterwards'] = Make::manager($delivery, [$argv[1], $argv[1]])->dispatch(Make::tenant(), Make::event());
} else {
    pcntl_waitpid($pid, $report['childStatus']);
}
echo json_encode($report) . "\n";
