<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Bench\Works;

use Closure;
use DateTimeImmutable;
use GuzzleHttp\Client;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Webhook\Tests\Bench\Data;
use NextPDF\Webhook\Tests\Bench\Loop;
use NextPDF\Webhook\Tests\Bench\Rival;
use NextPDF\Webhook\Tests\Bench\Senders;
use NextPDF\Webhook\Tests\Bench\Servers;
use NextPDF\Webhook\Tests\Bench\Work;
use NextPDF\Webhook\Tests\Support\Doubles\CallbackClient;
use NextPDF\Webhook\Tests\Support\Doubles\CurlClient;
use NextPDF\Webhook\Tests\Support\Make;
use Psr\Log\NullLogger;
use Symfony\Component\HttpClient\CurlHttpClient;
use Symfony\Component\HttpClient\Psr18Client;

/** Less usual shapes. None may be slower, but for a tenth where PHP's own functions do the work. */
final class Width
{
    /** @return iterable<Work> */
    public static function all(): iterable
    {
        foreach ([[1, Data::plainShapes()], [0.9, Data::objectShapes()]] as [$target, $shapes]) {
            foreach ($shapes as $shape => $data) {
                yield Work::againstReference("toJson(), 16 KB, $shape", $target, static fn (): Closure
                    => Loop::of('$payload->toJson()', ['payload' => Make::payload($data(16 << 10))]));
            }
        }
        yield Work::againstReference('sign(), DateTimeImmutable subclass', 0.9, static function (): Closure {
            $time = new class extends DateTimeImmutable {
                public function format(string $format): string
                {
                    return parent::format($format);
                }
            };

            return Loop::of(Methods::SIGN, ['event' => Make::event(timestamp: $time)]);
        });
        yield Work::againstReference('activeRegistrations(), 10,000 tenants', 1, static function (): Closure {
            [$manager, $tenants] = [new WebhookManager(Senders::mock()), []];
            for ($n = 0; $n < 30_000; $n++) {
                $tenant = $tenants[$n % 10_000] ??= Make::tenant('tenant-' . $n);
                $manager->register($tenant, new WebhookRegistration("r$n", $tenant->tenantId, '', [], 'k'));
            }

            return Loop::of('$manager->activeRegistrations($tenants[$i % 10000])', compact('manager', 'tenants'));
        });

        $data = Data::typical(1 << 10);
        yield Work::againstReference('dispatch(), mock client, IP address: no DNS', 1, static fn (): Closure
            => Senders::dispatch(Senders::mock(), ['https://' . Servers::RECEIVER . '/ok'], $data));
        yield Work::againstReference('dispatch(), mock client, logger', 1, static fn (): Closure
            => Senders::dispatch(Senders::mock(logger: new NullLogger()), Servers::urls(10), $data));
        yield Work::againstReference('dispatch(), mock client, 503s', 1, static fn (): Closure
            => Senders::dispatch(Senders::mock(503), Servers::urls(10), $data, arrives: false));
        yield Work::againstReference('dispatch(), mock client, refused URLs', 1, static fn (): Closure
            => Senders::dispatch(Senders::mock(), array_fill(0, 10, 'http://a.test/'), $data, arrives: false));
        $createSymfony = static fn (): Psr18Client => new Psr18Client(new CurlHttpClient());
        $clientFactories = [
            'injected Symfony' => $createSymfony,
            'decorated Symfony' => static fn (): CallbackClient => CallbackClient::wrapClient($createSymfony()),
            'decorated Guzzle' => static fn (): CallbackClient => CallbackClient::wrapClient(new Client()),
            'hand-written curl client' => static fn (): CurlClient => new CurlClient(),
        ];
        foreach ($clientFactories as $name => $createClient) {
            $prepare = static fn (): Closure
                => Senders::dispatch(Make::delivery($createClient()), Servers::urls(1), $data);
            yield new Work("One warm delivery, $name", $prepare, [new Rival('reference', 1)], Deliveries::INJECTED);
        }
        // The second shows how much two identical processes differ.
        $ownRivals = [new Rival('without the extension', 0.97), new Rival('itself', null, extension: true)];
        yield new Work("The application's own request, Guzzle", static fn (): Closure => Loop::of(
            '$client->post($url)',
            ['client' => new Client(), 'url' => Servers::urls(1)[0]],
        ), $ownRivals);
        yield new Work("The application's own request, Symfony", static fn (): Closure => Loop::of(
            '$client->request("POST", $url)->getContent()',
            ['client' => new CurlHttpClient(), 'url' => Servers::urls(1)[0]],
        ), $ownRivals);
        $rivals = [new Rival('reference + Guzzle', 1)];
        $failing = static fn (): Closure
            => Senders::dispatch(Senders::guzzle(), Servers::urls(10, 'down'), $data, arrives: false);
        yield new Work('10 endpoints that answer 503', $failing, $rivals);
        $large = static fn (): Closure
            => Senders::dispatch(Senders::guzzle(), Servers::urls(1), Data::typical(900 << 10));
        yield new Work('One warm delivery of 900 KB', $large, $rivals);
    }
}
