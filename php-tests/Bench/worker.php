<?php

/** Usage: worker.php WORK RIVAL. For each number on standard input, does the work that often. */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Bench\Work;

require __DIR__ . '/../autoload.php';

if (!(opcache_get_status(false)['opcache_enabled'] ?? false)) {
    exit("opcache is off\n");
}
$work = Work::all()[$argv[1]];
$run = ($work->rivals[(int) $argv[2]]->prepare ?? $work->prepare)();
while (($repeats = (int) fgets(STDIN)) > 0) {
    $start = hrtime(true);
    $measured = $run($repeats);
    echo $measured ?? hrtime(true) - $start, "\n";
}
