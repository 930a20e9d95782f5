<?php

/** Delivers to the URL in the first argument with no library loaded, and prints what it autoloaded. */

declare(strict_types=1);

use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Enterprise\Webhook\WebhookRegistration;

require __DIR__ . '/../../Support/StandIns/Accelerator/JobEventType.php';

spl_autoload_register(static function (string $class): void {
    echo "autoloaded $class\n";
});

$payload = new WebhookPayload('d', 'job', JobEventType::Completed, [], new DateTimeImmutable(), 'acme');
$registration = new WebhookRegistration('r', 'acme', $argv[1], [], 'secret');
echo WebhookDelivery::native()->deliver($registration, $payload) ? "delivered\n" : "failed\n";

try {
    WebhookDelivery::native(logger: new stdClass());
} catch (TypeError) {
    echo "refused a logger that is none\n";
}
