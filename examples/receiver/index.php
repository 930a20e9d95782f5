<?php

/**
 * A webhook receiver that verifies each request and records each delivery once.
 *
 * WEBHOOK_SECRETS holds the secret, or the new and the old with a comma between during a rotation.
 * WEBHOOK_INBOX names the SQLite file. Serve it behind HTTPS: the sender accepts nothing else.
 */

declare(strict_types=1);

use NextPDF\Enterprise\Webhook\WebhookSignature;

// PHP answers an uncaught error with 200 when display_errors is on, and the sender would not retry.
http_response_code(500);

$body = (string) file_get_contents('php://input');
$genuine = WebhookSignature::verify(
    $body,
    $_SERVER['HTTP_X_NEXTPDF_TIMESTAMP'] ?? '',
    $_SERVER['HTTP_X_NEXTPDF_SIGNATURE'] ?? '',
    explode(',', (string) getenv('WEBHOOK_SECRETS')),
);
if (!$genuine) {
    http_response_code(401);
    exit;
}

// The id comes from the body: the signature does not cover the X-NextPDF-Delivery-Id header.
$deliveryId = json_decode($body, true, flags: JSON_THROW_ON_ERROR)['delivery_id'];

$inbox = new PDO('sqlite:' . (getenv('WEBHOOK_INBOX') ?: throw new RuntimeException('WEBHOOK_INBOX is not set.')));
$inbox->exec('CREATE TABLE IF NOT EXISTS inbox (delivery_id TEXT PRIMARY KEY, body TEXT NOT NULL)');

// One statement both remembers the id and stores the work, so a crash cannot do one without the other.
$insert = $inbox->prepare('INSERT INTO inbox VALUES (?, ?) ON CONFLICT (delivery_id) DO NOTHING');
$insert->execute([$deliveryId, $body]);

// A duplicate is a success too, or the sender would keep trying.
http_response_code($insert->rowCount() === 1 ? 202 : 200);
