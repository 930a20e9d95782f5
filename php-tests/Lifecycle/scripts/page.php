<?php

/** A web request that applies ini[], dispatches natively to urls[], and may send php-fpm a signal meanwhile. */

declare(strict_types=1);

use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Lifecycle\Support\Usage;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Make;

require __DIR__ . '/../../autoload.php';

$preloaded = class_exists(Make::class, autoload: false);
foreach ($_GET['ini'] ?? [] as $name => $value) {
    ini_set("nextpdf_webhook.$name", $value);
}
$logger = new RecordingLogger(static function (string $level): void {
    if ($level === 'warning' && isset($_GET['signal'])) {
        posix_kill(posix_getppid(), (int) $_GET['signal']);
    }
});
$tenant = Make::tenant($_GET['tenant'] ?? Make::TENANT);
$delivery = WebhookDelivery::native(new WebhookRetryPolicy(2, 1, 1), $logger);
$manager = new WebhookManager($delivery);
$found = [$manager->activeRegistrations(Make::tenant()), $delivery->deadLetters()];
foreach ($_GET['urls'] ?? [] as $index => $url) {
    $secret = $_GET['secret'] ?? Make::SECRET;
    $manager->register($tenant, new WebhookRegistration("r$index", $tenant->tenantId, $url, [], $secret));
}

echo json_encode([
    'pid' => getmypid(),
    'preloaded' => $preloaded,
    'found' => $found,
    'delivered' => $manager->dispatch($tenant, Make::event()),
    'letters' => array_column($delivery->deadLetters(), 'lastError'),
    'settings' => ini_get_all('nextpdf_webhook', details: false),
    'usage' => Usage::now(),
]);
