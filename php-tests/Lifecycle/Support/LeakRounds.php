<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Lifecycle\Support;

use Closure;
use JsonException;
use LogicException;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Webhook\Tests\Support\Doubles\CallbackJson;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Dns;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Fault;
use NextPDF\Webhook\Tests\Support\Network\Listener;
use NextPDF\Webhook\Tests\Support\Network\Records;
use NextPDF\Webhook\Tests\Support\Network\Reply;
use Psr\Http\Client\ClientInterface;
use RuntimeException;
use stdClass;
use TypeError;

/** Work to repeat in search of leaks. A round makes DELIVERIES deliveries from new objects, and keeps none. */
final class LeakRounds
{
    public const DELIVERIES = 10;

    /** @return Closure(): int The round, which returns how many deliveries arrived. */
    public static function named(string $name): Closure
    {
        $fail = static fn () => throw new RuntimeException('Failed at ' . ScriptedClient::URL . '?' . mt_rand());

        return match ($name) {
            'success' => static fn (): int => self::dispatch(new ScriptedClient()),
            'dead letters' => static fn (): int => self::dispatch(new ScriptedClient(503, $fail, 200, 410, $fail)),
            'throwing logger' => static fn (): int => self::dispatch(new ScriptedClient(), onLog: $fail),
            'refusals' => static fn (): int => self::dispatch(new ScriptedClient(), ['https://10.0.0.1/', 'http://a']),
            'exceptions' => static fn (): int => self::throwEach($fail),
            'queued attempts' => self::attemptAll(...),
            'native' => self::native(),
            'native failures' => self::nativeFailures(),
            'guzzle', 'symfony' => self::injected(Clients::named($name)),
        };
    }

    /** @param list<string> $urls Used in turn. */
    private static function dispatch(
        ?ClientInterface $client,
        array $urls = [ScriptedClient::URL],
        ?Closure $onLog = null,
        mixed $data = new stdClass(),
        int $deliveries = self::DELIVERIES,
    ): int {
        $logger = new RecordingLogger($onLog);
        $delivery = Make::delivery($client, 2, $logger);
        $each = array_map(static fn (int $index): string => $urls[$index % count($urls)], range(1, $deliveries));
        $manager = Make::manager($delivery, $each);
        // A cycle through both classes, which only the collector can free.
        $logger->records[] = ['level' => 'info', 'message' => 'Cycle', 'context' => [$manager]];

        $delivered = $manager->dispatch(Make::tenant(), Make::event(['é' . mt_rand() => [1.5, $data]]));

        $manager->unregister(Make::tenant(), 'r0');
        $manager->activeRegistrations(Make::tenant());
        foreach ($delivery->deadLetters() as $letter) {
            unserialize(serialize($letter->markReplayed()))->payload->sign(Make::SECRET);
        }

        return $delivered;
    }

    private static function throwEach(Closure $fail): int
    {
        $client = new ScriptedClient();
        $calls = [
            static fn () => self::dispatch($client, data: NAN),
            static fn () => self::dispatch($client, data: "\xff"),
            static fn () => self::dispatch($client, data: new CallbackJson($fail)),
            static fn () => Make::manager(Make::delivery($client), [])
                ->register(Make::tenant('other'), Make::registration(ScriptedClient::URL)),
            static fn () => new WebhookRegistration('r' . mt_rand(), Make::TENANT, ScriptedClient::URL, [], []),
        ];
        $returned = 0;
        foreach ([...$calls, ...$calls] as $call) {
            try {
                $call();
                $returned++;
            } catch (JsonException | RuntimeException | LogicException | TypeError) {
                continue;
            }
        }

        return $returned;
    }

    private static function attemptAll(): int
    {
        $manager = Make::manager(
            $delivery = Make::delivery(new ScriptedClient(503, 410, 200)),
            array_fill(0, self::DELIVERIES, ScriptedClient::URL),
        );
        $attempts = $delivery->attemptAll($manager->deliveriesFor(Make::tenant(), Make::event()));

        return count(array_filter(array_column($attempts, 'delivered')));
    }

    private static function native(): Closure
    {
        $urls = [Endpoint::unrecorded(200)->url()];

        return static fn (): int => self::dispatch(null, $urls, deliveries: 1)
            + self::dispatch(null, $urls, deliveries: self::DELIVERIES - 1);
    }

    private static function nativeFailures(): Closure
    {
        $endpoint = Endpoint::unrecorded(503);
        // With no TTL, every attempt looks the name up.
        Dns::script($endpoint->host, new Records(a: [Listener::ADDRESS]));
        $urls = [
            $endpoint->url(),
            $endpoint->url(Listener::CLOSED_ADDRESS),
            $endpoint->url('unknown.example.com'),
            Endpoint::unrecorded(200)->url(listener: Listener::SelfSigned),
            Endpoint::unrecorded(new Reply(fault: Fault::ResetInHead))->url(),
        ];

        return static fn (): int => self::dispatch(null, $urls);
    }

    private static function injected(ClientInterface $client): Closure
    {
        $endpoint = Endpoint::unrecorded(200);
        $urls = [...array_fill(0, self::DELIVERIES - 1, $endpoint->url()), $endpoint->url(Listener::CLOSED_ADDRESS)];

        return static fn (): int => self::dispatch($client, $urls);
    }
}
