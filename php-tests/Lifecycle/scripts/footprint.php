<?php

/**
 * Usage: footprint.php URL ENDPOINTS BODY_BYTES IDLE_SECONDS
 * Reports what the process holds around a fan-out to that many hosts, and once it has let go or the time is up.
 */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Lifecycle\Support\Usage;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;

require __DIR__ . '/../../autoload.php';

[, $url, $endpoints, $bytes, $idleSeconds] = $argv;
$endpoint = Endpoint::at($url);
$hostUrl = static fn (int $index): string => $endpoint->url("h$index-$endpoint->host");
$manager = Make::manager(Make::delivery(null), array_map($hostUrl, range(1, (int) $endpoints)));
$event = Make::event([str_repeat('x', (int) $bytes)]);
Make::payload()->sign(Make::SECRET);

$report = ['before' => Usage::now()];
$report['delivered'] = $manager->dispatch(Make::tenant(), $event);
$report['after'] = Usage::now();

for ($idle = 0; $idle < (int) $idleSeconds && Usage::now()['threads'] > 1; $idle++) {
    sleep(1);
}
$report['idle'] = Usage::now();
$report['again'] = Make::manager(Make::delivery(null), [$url, $url])->dispatch(Make::tenant(), Make::event());
echo json_encode($report);
