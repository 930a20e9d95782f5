<?php

/**
 * Usage: php-tests/run --exec php receive.php DEBIAN_ROOT
 *
 * Has the application in that root deliver from each SAPI, and verifies what arrives out here.
 */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Request;
use NextPDF\Webhook\Tests\Support\Network\Testbed;

require __DIR__ . '/../../autoload.php';

const APP = '/srv/app';

$root = $argv[1];
copy(Testbed::certificate('ca'), $root . APP . '/ca.pem');
file_put_contents($root . APP . '/receiver.ini', implode("\n", [
    'nextpdf_webhook.allowed_networks=' . Testbed::ALLOWED_NETWORK,
    'nextpdf_webhook.ca_file=' . APP . '/ca.pem',
    'nextpdf_webhook.dns_servers=127.0.0.1:' . Testbed::port('dns'),
]));

foreach (['cli', 'fpm-fcgi'] as $sapi) {
    $endpoint = Endpoint::replying(200);
    $command = [__DIR__ . '/../enter-root', $root, APP . '/request', $sapi, $endpoint->url(), Make::SECRET];
    $answer = (string) shell_exec(implode(' ', array_map(escapeshellarg(...), $command)));
    $received = array_map(
        static fn (Request $sent): array => [json_decode($sent->body)->data->sapi, $sent->isSignedWith(Make::SECRET)],
        $endpoint->requests(),
    );
    if (!str_ends_with($answer, 'delivered') || $received !== [[$sapi, true]]) {
        fwrite(STDERR, "FAILED: $sapi answered \"$answer\", and the receiver saw " . json_encode($received) . "\n");
        exit(1);
    }
    echo "$sapi: one delivery, signature valid\n";
}
