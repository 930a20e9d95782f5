<?php

/** Usage: with-servers.php EXTENSION COMMAND... The part of php-tests/run inside the namespace. */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Support\Network\Testbed;

require __DIR__ . '/../../autoload.php';

$testbed = Testbed::start(dnsPort: 53, httpsPort: 443);
$testbed->configureChildren($argv[1]);

// With no descriptors named, the command inherits ours as they are, file offsets included.
$command = proc_open(array_slice($argv, 2), [], $pipes) ?: exit(127);

// Passing a signal on, rather than dying of it, lets the testbed clean up.
pcntl_async_signals(true);
foreach ([SIGHUP, SIGINT, SIGTERM] as $signal) {
    pcntl_signal($signal, static fn (int $signal): bool => proc_terminate($command, $signal));
}
while (($status = proc_get_status($command))['running']) {
    usleep(20_000);
}
exit($status['signaled'] ? 128 + $status['termsig'] : $status['exitcode']);
