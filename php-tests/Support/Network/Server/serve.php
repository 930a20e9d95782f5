<?php

/** Usage: serve.php dns|https PORT. Started by Testbed. */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Support\Network\Server\Certificates;
use NextPDF\Webhook\Tests\Support\Network\Server\DnsServer;
use NextPDF\Webhook\Tests\Support\Network\Server\Loop;
use NextPDF\Webhook\Tests\Support\Network\Server\Receiver;

require __DIR__ . '/../../../autoload.php';

if ($argv[1] === 'dns') {
    DnsServer::listen((int) $argv[2]);
} else {
    Certificates::issueAll();
    (new Receiver())->listen((int) $argv[2]);
}
echo "ready\n";

// Standard input closes when the parent ends, however it ends.
Loop::runUntilReadable(STDIN);
