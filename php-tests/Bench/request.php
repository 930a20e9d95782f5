<?php

/** A web request that sends one webhook, and prints how long that took, set-up included. */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Bench\Data;
use NextPDF\Webhook\Tests\Bench\Peers;
use NextPDF\Webhook\Tests\Bench\Senders;
use NextPDF\Webhook\Tests\Bench\Servers;
use NextPDF\Webhook\Tests\Support\Make;

require __DIR__ . '/../autoload.php';

[$urls, $data] = [Servers::urls(1), Data::typical(1 << 10)];
// The benchmark's own classes and NextPDF's are not part of sending.
array_map(class_exists(...), [Senders::class, Make::tenant()::class, Make::event()::class]);
$bare = isset($_GET['bare']) ? Peers::bareSockets($urls, $data) : null;
$start = hrtime(true);
($bare ?? Senders::dispatch(Senders::guzzle(), $urls, $data))(1);
echo hrtime(true) - $start;
