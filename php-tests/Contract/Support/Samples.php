<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract\Support;

use DateTimeImmutable;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\DeadLetterEntry;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use Nyholm\Psr7\Factory\Psr17Factory;

/** Valid arguments, by parameter name, for each constructor and method of the six documented classes. */
final class Samples
{
    /** @return array<class-string, array<string, mixed>> */
    public static function values(): array
    {
        $time = new DateTimeImmutable('2026-03-01T19:00:00.123456+07:00');

        return [
            WebhookRegistration::class => [
                'id' => "r\0\xff",
                'tenantId' => Make::TENANT,
                'url' => ScriptedClient::URL,
                'events' => [JobEventType::Completed, JobEventType::Failed],
                'secret' => Make::SECRET,
                'active' => true,
                'description' => 'Billing',
            ],
            WebhookPayload::class => [
                'deliveryId' => Make::DELIVERY_ID,
                'jobId' => 'job-1',
                'eventType' => JobEventType::Failed,
                'data' => ['file' => 'a/é', 'sizes' => [1, 2.5, null]],
                'timestamp' => $time,
                'tenantId' => Make::TENANT,
            ],
            WebhookRetryPolicy::class => ['maxRetries' => 7, 'baseDelaySeconds' => 3, 'maxDelaySeconds' => 90],
            DeadLetterEntry::class => [
                'id' => 'd1',
                'registrationId' => 'r1',
                'payload' => Make::payload(),
                'attempts' => 3,
                'lastError' => 'HTTP 503',
                'lastHttpStatus' => 503,
                'failedAt' => $time,
                'replayed' => false,
            ],
        ];
    }

    /** @return array<class-string, array<string, mixed>> */
    public static function constructors(): array
    {
        return self::values() + [
            WebhookDelivery::class => [
                'httpClient' => new ScriptedClient(),
                'requestFactory' => new Psr17Factory(),
                'streamFactory' => new Psr17Factory(),
                'retryPolicy' => new WebhookRetryPolicy(2, 0, 0),
                'logger' => new RecordingLogger(),
            ],
            WebhookManager::class => [
                'delivery' => Make::delivery(new ScriptedClient()),
                'logger' => new RecordingLogger(),
            ],
        ];
    }

    /** @return array<class-string, array<string, array<string, mixed>>> */
    public static function methods(): array
    {
        $tenant = ['tenant' => Make::tenant()];
        $event = ['event' => Make::event()];
        $registration = ['registration' => Make::registration(ScriptedClient::URL)];

        return [
            WebhookRegistration::class => ['subscribesTo' => ['eventType' => JobEventType::Failed], 'deactivate' => []],
            WebhookPayload::class => [
                'fromJobEvent' => $event + ['tenantId' => Make::TENANT, 'deliveryId' => 'd1'],
                'toJson' => [],
                'toArray' => [],
                'signedTimestamp' => [],
                'sign' => ['secret' => Make::SECRET],
            ],
            WebhookRetryPolicy::class => [
                'delayForAttempt' => ['attempt' => 2],
                'shouldRetry' => ['currentAttempt' => 2],
                'default' => [],
                'aggressive' => [],
            ],
            DeadLetterEntry::class => ['markReplayed' => []],
            WebhookDelivery::class => [
                'deliver' => $registration + ['payload' => Make::payload()],
                'deadLetters' => [],
                'clearDeadLetters' => [],
            ],
            WebhookManager::class => [
                'register' => $tenant + $registration,
                'unregister' => $tenant + ['registrationId' => 'r1'],
                'activeRegistrations' => $tenant,
                'dispatch' => $tenant + $event,
            ],
        ];
    }

    /**
     * @template T of object
     * @param class-string<T> $class
     * @return T The sample, with any named argument replaced.
     */
    public static function make(string $class, mixed ...$changes): object
    {
        return new $class(...array_replace(self::constructors()[$class], $changes));
    }

    /** @return iterable<class-string, array{class-string, array<string, mixed>}> A data provider. */
    public static function eachClass(): iterable
    {
        foreach (self::constructors() as $class => $arguments) {
            yield $class => [$class, $arguments];
        }
    }

    /** @return array<class-string, array{class-string, array<string, mixed>}> A data provider. */
    public static function eachValueClass(): array
    {
        return array_intersect_key([...self::eachClass()], self::values());
    }
}
