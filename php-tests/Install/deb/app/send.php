<?php

/** An application with no library at all. It dispatches one event that names its SAPI. */

declare(strict_types=1);

use NextPDF\Accelerator\JobEvent;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\SaaS\TenantContext;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;

spl_autoload_register(static function (string $class): void {
    require __DIR__ . '/' . strtr($class, '\\', '/') . '.php';
});

$tenant = new TenantContext('acme');
$delivery = WebhookDelivery::native(new WebhookRetryPolicy(maxRetries: 1));
$manager = new WebhookManager($delivery);
$manager->register($tenant, new WebhookRegistration('r1', 'acme', getenv('WEBHOOK_URL'), [], getenv('WEBHOOK_SECRET')));
$event = new JobEvent('job-1', JobEventType::Completed, ['sapi' => PHP_SAPI], new DateTimeImmutable());

echo $manager->dispatch($tenant, $event) === 1 ? 'delivered' : $delivery->deadLetters()[0]->lastError;
