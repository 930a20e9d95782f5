<?php

/**
 * Usage: app.php implementation | deliver QUEUE_FILE | replay QUEUE_FILE
 *
 * Written for the PHP package. It prints everything that it can observe, but for random ids and times.
 */

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Install;

use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use ReflectionClass;
use RuntimeException;

error_reporting(E_ALL & ~E_DEPRECATED);
require __DIR__ . '/vendor/autoload.php';
set_include_path('/usr/share/php');
require_once 'Nyholm/Psr7/autoload.php';
require_once 'Psr/Http/Client/autoload.php';
require_once 'Psr/Log/autoload.php';

const DATA = ['file' => 'réports/1.pdf', 'pages' => 3, 'ratio' => 10.0, 'tags' => []];

function show(string $label, mixed $value): void
{
    echo $label, ': ', json_encode($value, JSON_THROW_ON_ERROR), "\n";
}

function showRequests(ScriptedClient $client): void
{
    foreach ($client->requests as $index => $request) {
        show("{$request->getMethod()} {$request->getUri()}", [$request->getHeaders(), $client->bodies[$index]]);
    }
}

function dispatch(): void
{
    $client = new ScriptedClient(503, 200, 410);
    $logger = new RecordingLogger();
    $manager = new WebhookManager(Make::delivery($client, logger: $logger), $logger);
    $endpoints = ['flaky' => [], 'gone' => [JobEventType::Completed], 'idle' => [JobEventType::Failed], 'old' => []];
    foreach ($endpoints as $id => $events) {
        $manager->register(Make::tenant(), Make::registration(ScriptedClient::URL . "/$id", $id, $events));
    }
    show('unregistered', $manager->unregister(Make::tenant(), 'old'));
    show('active', $manager->activeRegistrations(Make::tenant()));
    show('dispatched', $manager->dispatch(Make::tenant(), Make::event(DATA)));
    show('called', $client->urls());
    show('logged', $logger->levels());
}

/** Fails to deliver, and queues all that a later process needs to try again. */
function deliver(string $queueFile): void
{
    dispatch();

    $client = new ScriptedClient(new RuntimeException('Connection reset'), 500);
    $delivery = Make::delivery($client);
    $registration = Make::registration(ScriptedClient::URL, events: [JobEventType::Completed]);
    show('delivered', $delivery->deliver($registration, Make::payload(DATA)));
    showRequests($client);
    $queued = [$registration, WebhookRetryPolicy::aggressive(), $delivery->deadLetters()];
    file_put_contents($queueFile, serialize($queued));
}

function replay(string $queueFile): void
{
    [$registration, $policy, [$letter]] = unserialize(file_get_contents($queueFile));
    if ($letter->payload != Make::payload(DATA) || $policy != WebhookRetryPolicy::aggressive()) {
        throw new RuntimeException('What was queued did not come back equal');
    }
    show('registration', $registration);
    show('dead letter', [$letter->registrationId, $letter->attempts, $letter->lastError, $letter->lastHttpStatus]);

    $client = new ScriptedClient(204);
    show('replayed', Make::delivery($client)->deliver($registration, $letter->payload));
    show('marked', $letter->markReplayed()->replayed);
    showRequests($client);
}

match ($argv[1]) {
    'implementation' => print((new ReflectionClass(WebhookManager::class))->isInternal() ? 'extension' : 'package'),
    'deliver' => deliver($argv[2]),
    'replay' => replay($argv[2]),
};
