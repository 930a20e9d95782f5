<?php

/** Usage: no-threads.php cold|warm URL... Dispatches twice in a process that may start no more threads. */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;

require __DIR__ . '/../../autoload.php';

[$tenant, $event] = [Make::tenant(), Make::event()];
$manager = Make::manager(Make::delivery(null, attempts: 2), array_slice($argv, 2));
if ($argv[1] === 'warm') {
    Make::manager(Make::delivery(null), array_fill(0, 2, Endpoint::replying(200)->url()))->dispatch($tenant, $event);
}

// The limit does not bind root.
if (posix_geteuid() === 0) {
    posix_setuid(posix_getpwnam('nobody')['uid']);
}
posix_setrlimit(POSIX_RLIMIT_NPROC, 0, 0);
$probe = @pcntl_fork();
if ($probe !== 0) {
    $delivered = [$manager->dispatch($tenant, $event), $manager->dispatch($tenant, $event)];
    echo json_encode(['isLimited' => $probe === -1, 'delivered' => $delivered]);
}
