<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use DateTimeImmutable;
use Exception;
use InvalidArgumentException;
use JsonException;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\DeadLetterEntry;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use Nyholm\Psr7\Factory\Psr17Factory;
use Nyholm\Psr7\Response;
use PHPUnit\Framework\TestCase;
use RuntimeException;
use TypeError;

/** What is retried, how long it waits, and what a dead letter says. */
final class OutcomeTest extends TestCase
{
    /** @dataProvider outcomes */
    public function testOutcomes(array $steps, int $requests, ?array $deadLetter): void
    {
        $delivery = Make::delivery($client = new ScriptedClient(...$steps));

        self::assertSame($deadLetter === null, self::deliver($delivery));
        self::assertCount($requests, $client->requests);
        self::assertSame(
            $deadLetter === null ? [] : [[$requests, ...$deadLetter]],
            array_map(self::summary(...), $delivery->deadLetters()),
        );
    }

    public static function outcomes(): iterable
    {
        foreach ([200, 201, 204, 299] as $status) {
            yield "$status succeeds" => [[$status], 1, null];
        }
        foreach ([400, 401, 404, 408, 410, 428, 430, 499] as $status) {
            yield "$status is final" => [[$status], 1, [$status, "HTTP $status"]];
        }
        foreach ([100, 199, 300, 302, 307, 399, 429, 500, 503, 599] as $status) {
            yield "$status is retried" => [[$status], 3, [$status, "HTTP $status"]];
        }
        $reset = new RuntimeException('Connection reset');
        yield 'success on the last attempt' => [[$reset, 429, 200], 3, null];
        yield 'final on the second attempt' => [[503, 404], 2, [404, 'HTTP 404']];
        yield 'a status, then a failure' => [[503, $reset], 3, [null, 'Connection reset']];
        yield 'a failure, then a status' => [[$reset, 503], 3, [503, 'HTTP 503']];
        yield 'an Error' => [[new TypeError('A bug')], 3, [null, 'A bug']];
        yield "the client's JsonException" => [[new JsonException('Not ours')], 3, [null, 'Not ours']];
        yield 'a binary message' => [[new Exception("a\0\xff")], 3, [null, "a\0\xff"]];
    }

    public function testADeadLetterHoldsTheVeryPayloadAndTheTime(): void
    {
        $delivery = Make::delivery(new ScriptedClient(400));
        $payload = Make::payload();
        $before = new DateTimeImmutable();
        $delivery->deliver(Make::registration(ScriptedClient::URL, 'mine'), $payload);
        $delivery->deliver(Make::registration(ScriptedClient::URL, 'mine'), $payload);
        [$first, $second] = $delivery->deadLetters();

        self::assertSame(['mine', $payload, false], [$first->registrationId, $first->payload, $first->replayed]);
        self::assertNotSame($first->id, $second->id);
        self::assertGreaterThanOrEqual($before, $first->failedAt);
        self::assertLessThanOrEqual(new DateTimeImmutable(), $first->failedAt);
        self::assertSame(date_default_timezone_get(), $first->failedAt->getTimezone()->getName());
    }

    public function testOnlyClearingChangesTheQueue(): void
    {
        $delivery = Make::delivery(new ScriptedClient(400, 200, 400));
        self::deliver($delivery);
        $entries = $delivery->deadLetters();
        $entries[0]->markReplayed();
        self::deliver($delivery);

        self::assertSame($entries, $delivery->deadLetters());
        self::assertFalse($entries[0]->replayed);
        self::assertSame([], Make::delivery(new ScriptedClient())->deadLetters());

        $delivery->clearDeadLetters();
        self::assertSame([], $delivery->deadLetters());
        self::assertCount(1, $entries);
        self::deliver($delivery);
        self::assertSame([0], array_keys($delivery->deadLetters()));
    }

    /**
     * @testWith ["http://93.184.216.34/"]
     *           ["https://127.0.0.1/"]
     *           ["https://10.0.0.1/"]
     *           ["https://100.64.0.1/"]
     *           ["https://169.254.169.254/"]
     *           ["https://240.0.0.1/"]
     *           ["https://[::1]/"]
     *           ["https://[::ffff:10.0.0.1]/"]
     *           ["not a URL"]
     *           [""]
     */
    public function testARefusalSendsNothingAndIsFinal(string $url): void
    {
        $delivery = Make::delivery($client = new ScriptedClient());

        self::assertFalse($delivery->deliver(Make::registration($url), Make::payload()));
        self::assertSame([], $client->requests);
        [$attempts, $status, $error] = self::summary($delivery->deadLetters()[0]);
        self::assertSame([1, null], [$attempts, $status]);
        self::assertStringStartsWith('Blocked SSRF destination:', $error);
    }

    /**
     * @testWith [0, "id", 0, "maxRetries"]
     *           [-1, "id", 0, "maxRetries"]
     *           [3, "a\r\nX-Extra: 1", 1, "control character"]
     *           [3, "a\tb", 1, "control character"]
     *           [3, "a\u0000", 1, "control character"]
     *           [3, "a\u007f", 1, "control character"]
     */
    public function testWhatCannotBeSentSaysWhy(int $maxRetries, string $id, int $attempts, string $reason): void
    {
        $delivery = Make::delivery($client = new ScriptedClient(), $maxRetries);

        self::assertFalse($delivery->deliver(Make::registration(ScriptedClient::URL), Make::payload(id: $id)));
        self::assertSame([], $client->requests);
        [$entry] = $delivery->deadLetters();
        self::assertSame([$attempts, null], [$entry->attempts, $entry->lastHttpStatus]);
        self::assertStringContainsString($reason, $entry->lastError);
    }

    /**
     * @testWith ["requestFactory", "createRequest"]
     *           ["streamFactory", "createStream"]
     */
    public function testAFactorysRefusalIsFinal(string $parameter, string $method): void
    {
        $factory = $this->createMock(Psr17Factory::class);
        $factory->expects(self::once())->method($method)->willThrowException(new InvalidArgumentException('No good'));
        $client = new ScriptedClient();
        $delivery = Samples::make(WebhookDelivery::class, ...['httpClient' => $client, $parameter => $factory]);

        self::assertFalse(self::deliver($delivery));
        self::assertSame([], $client->requests);
        [$entry] = $delivery->deadLetters();
        self::assertSame([1, null], [$entry->attempts, $entry->lastHttpStatus]);
        self::assertStringContainsString('No good', $entry->lastError);
    }

    public function testDeliverIgnoresActivityAndSubscriptions(): void
    {
        $registration = Make::registration(ScriptedClient::URL, events: [JobEventType::Failed])->deactivate();

        self::assertTrue(Make::delivery(new ScriptedClient())->deliver($registration, Make::payload()));
    }

    /**
     * A wait that must not happen would last a minute.
     *
     * @testWith [3, 1, 60, 3]
     *           [2, 60, 1, 1]
     *           [1, 60, 60, 0]
     *           [3, 0, 60, 0]
     *           [3, -60, 60, 0]
     *           [3, 60, -60, 0]
     */
    public function testItWaitsBetweenAttemptsOnly(int $attempts, int $base, int $cap, int $seconds): void
    {
        $client = new ScriptedClient(new Response(503, ['Retry-After' => '60']));
        $policy = new WebhookRetryPolicy($attempts, $base, $cap);
        $start = hrtime(true);
        self::deliver(Samples::make(WebhookDelivery::class, httpClient: $client, retryPolicy: $policy));
        $elapsed = (hrtime(true) - $start) / 1e9;

        self::assertCount($attempts, $client->requests);
        self::assertGreaterThanOrEqual($seconds, $elapsed);
        self::assertLessThan(45, $elapsed);
    }

    private static function deliver(WebhookDelivery $delivery): bool
    {
        return $delivery->deliver(Make::registration(ScriptedClient::URL), Make::payload());
    }

    private static function summary(DeadLetterEntry $entry): array
    {
        return [$entry->attempts, $entry->lastHttpStatus, $entry->lastError];
    }
}
