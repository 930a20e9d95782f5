<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension\Support;

use DateTimeImmutable;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\DeadLetterEntry;
use NextPDF\Enterprise\Webhook\WebhookAttempt;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use stdClass;

/** The objects that `fixtures/serialized` holds. Released fixtures must stay equal to these. */
final class SerializedSamples
{
    public const DIRECTORY = __DIR__ . '/../../fixtures/serialized';

    /** @return array<string, object> By file name. */
    public static function all(): array
    {
        $time = new DateTimeImmutable('2026-03-01T19:00:00.123456+07:00');
        $data = ['file' => 'a/é😀', 'sizes' => [1, 2.5, null], 'options' => new stdClass()];
        $payload = new WebhookPayload('delivery-1', 'job-1', JobEventType::Failed, $data, $time, 'acme');
        $deadLetter = new DeadLetterEntry('dead-1', 'r1', $payload, 3, 'HTTP 503', 503, $time, true);
        $events = [JobEventType::Failed];

        return [
            'registration' => new WebhookRegistration('r1', 'acme', ScriptedClient::URL, $events, 'k', true, 'Billing'),
            'payload' => $payload,
            'policy' => new WebhookRetryPolicy(7, 3, 90),
            'dead-letter' => $deadLetter,
            'attempt' => new WebhookAttempt(false, null, $deadLetter, 503, 'HTTP 503', 12.5),
        ];
    }
}
