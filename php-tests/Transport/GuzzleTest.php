<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Transport;

use GuzzleHttp\Client;
use GuzzleHttp\Handler\CurlMultiHandler;
use GuzzleHttp\Handler\MockHandler;
use GuzzleHttp\HandlerStack;
use GuzzleHttp\Middleware;
use GuzzleHttp\Psr7\Utils;
use GuzzleHttp\TransferStats;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Dns;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Fault;
use NextPDF\Webhook\Tests\Support\Network\Listener;
use NextPDF\Webhook\Tests\Support\Network\Records;
use NextPDF\Webhook\Tests\Support\Network\Reply;
use NextPDF\Webhook\Tests\Support\Network\Testbed;
use Nyholm\Psr7\Response;
use Psr\Http\Message\RequestInterface;
use Psr\Http\Message\ResponseInterface;
use RuntimeException;

/** The guards on a Guzzle client leave the user's own set-up working. */
final class GuzzleTest extends TransportTestCase
{
    public function testMiddlewareSeesOneRequestPerAttemptAndItsChangesAreSent(): void
    {
        $endpoint = Endpoint::replying(new Reply(503, body: 'busy'), new Reply(body: 'thanks'));
        $history = [];
        $stack = HandlerStack::create();
        $stack->push(Middleware::history($history));
        $stack->push(Middleware::mapRequest(static fn (RequestInterface $sent) => $sent->withHeader('X-Trace', '7')));

        self::assertDelivers(new Client(['handler' => $stack]), $endpoint->url(), 2);

        $urls = array_map(static fn (array $entry): string => (string) $entry['request']->getUri(), $history);
        $replies = array_map(static fn (array $entry): string => (string) $entry['response']->getBody(), $history);
        self::assertSame([$endpoint->url(), $endpoint->url()], $urls);
        self::assertSame(['busy', 'thanks'], $replies);
        self::assertSame('7', $endpoint->requests()[1]->header('X-Trace'));
    }

    public function testAfterRetryMiddlewareTheLastReplyDecides(): void
    {
        $this->set('timeout', 1);
        $stack = HandlerStack::create();
        $stack->push(Middleware::retry(static fn (int $retries): bool => $retries < 1, static fn (): int => 0));
        $client = new Client(['handler' => $stack]);

        self::assertDelivers($client, self::rebinding(Endpoint::replying(503, 200))->url());
        self::assertTransportFails($client, Endpoint::replying(503, new Reply(fault: Fault::NotHttp))->url());
    }

    public function testAMockHandlerCountsTheSameRequests(): void
    {
        $mock = new MockHandler([new Response(503), new RuntimeException('down'), new Response(body: 'ok')]);
        $endpoint = Endpoint::replying(410);

        self::assertDelivers(new Client(['handler' => HandlerStack::create($mock)]), $endpoint->url(), 3);

        self::assertSame([0, 0], [count($mock), $endpoint->count()]);
        self::assertSame(Make::payload([])->toJson(), (string) $mock->getLastRequest()->getBody());
    }

    public function testAMockedReplyOverTheLimitCountsByItsStatus(): void
    {
        $mock = new MockHandler([new Response(body: str_repeat('x', 100_000))]);

        self::assertDelivers(new Client(['handler' => $mock]), Endpoint::replying(410)->url());
    }

    public function testTheUsersOptionsApplyBesideThePin(): void
    {
        $endpoint = self::rebinding(Endpoint::replying(200));
        $client = new Client([
            'headers' => ['X-Team' => 'billing'],
            'auth' => ['user', 'password'],
            'cert' => Testbed::certificate('client'),
            'ssl_key' => Testbed::key('client'),
            'curl' => [CURLOPT_INTERFACE => Listener::SECOND_ADDRESS],
            'on_stats' => static function (TransferStats $stats) use (&$source): void {
                $source = $stats->getHandlerStat('local_ip');
            },
        ]);

        self::assertDelivers($client, $endpoint->url(listener: Listener::MutualTls));

        [$request] = $endpoint->requests();
        self::assertSame('billing', $request->header('X-Team'));
        self::assertSame('Basic ' . base64_encode('user:password'), $request->header('Authorization'));
        self::assertSame(Listener::SECOND_ADDRESS, $source);
    }

    public function testTheUsersCallbacksRun(): void
    {
        [$statuses, $downloaded] = [[], 0];
        $client = new Client([
            'on_headers' => static function (ResponseInterface $response) use (&$statuses): void {
                $statuses[] = $response->getStatusCode();
            },
            'progress' => static function (int|float $total, int|float $bytes) use (&$downloaded): void {
                $downloaded = (int) $bytes;
            },
        ]);

        self::assertDelivers($client, Endpoint::replying(503, new Reply(body: 'thanks'))->url(), 2);

        self::assertSame([[503, 200], 6], [$statuses, $downloaded]);
    }

    public function testTheUsersOnHeadersCanStillRejectAReply(): void
    {
        $client = new Client(['on_headers' => static fn () => throw new RuntimeException('Not from our partner')]);

        self::assertTransportFails($client, Endpoint::replying(200)->url());
    }

    public function testMiddlewareCanStillRejectAReply(): void
    {
        $stack = HandlerStack::create();
        $stack->push(Middleware::mapResponse(static fn () => throw new RuntimeException('Unsigned reply')));

        $error = self::assertTransportFails(new Client(['handler' => $stack]), Endpoint::replying(200)->url());

        self::assertSame('Unsigned reply', $error);
    }

    public function testTheUsersSinkGetsTheReply(): void
    {
        $sink = Utils::streamFor();

        self::assertDelivers(new Client(['sink' => $sink]), Endpoint::replying(new Reply(body: 'thanks'))->url());

        self::assertSame('thanks', (string) $sink);
    }

    /** @dataProvider otherSetUps */
    public function testOtherSetUpsDeliverAndFollowNoRedirect(array $options): void
    {
        $client = new Client($options);

        self::assertDelivers($client, Endpoint::replying(new Reply(body: 'thanks'))->url());
        self::assertSame(307, self::assertDeadLetters($client, self::redirectingToTrap()->url())->lastHttpStatus);
    }

    public static function otherSetUps(): iterable
    {
        yield 'redirects and exceptions on' => [['allow_redirects' => ['strict' => true], 'http_errors' => true]];
        yield 'a base URI' => [['base_uri' => 'https://unknown.example.com/api/']];
        yield 'streamed replies' => [['stream' => true]];
        yield 'IPv4 only' => [['force_ip_resolve' => 'v4']];
        yield 'the multi handler' => [['handler' => HandlerStack::create(new CurlMultiHandler())]];
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testNothingLeaksIntoTheUsersOtherRequests(bool $hasMiddleware): void
    {
        $this->set('timeout', 1);
        $target = Endpoint::replying(new Reply(delay: 1.2, body: str_repeat('x', 100_000)));
        $endpoint = Endpoint::replying(200, new Reply(307, headers: ['Location' => $target->url()]));
        Dns::script($endpoint->host, new Records([Listener::ADDRESS]), new Records([Listener::SECOND_ADDRESS]));
        $stack = HandlerStack::create();
        if ($hasMiddleware) {
            $stack->push(Middleware::tap());
        }
        $client = new Client(['handler' => $stack]);
        self::assertDelivers($client, $endpoint->url());

        $response = $client->post($endpoint->url());

        self::assertSame(100_000, $response->getBody()->getSize());
        self::assertSame(Listener::SECOND_ADDRESS, $endpoint->requests()[1]->address);
    }

    public function testTheUsersTimeoutWinsEitherWay(): void
    {
        self::assertTransportFails(new Client(['timeout' => 0.3]), Endpoint::replying(new Reply(delay: 10))->url());

        $this->set('timeout', 0.2);
        self::assertDelivers(new Client(['timeout' => 15]), Endpoint::replying(new Reply(delay: 0.5))->url());
    }

    /** @dataProvider otherLimits */
    public function testNoOtherLimitLiftsTheTimeout(array $options): void
    {
        $this->set('timeout', 0.3);

        self::assertTransportFails(new Client($options), Endpoint::replying(new Reply(delay: 10))->url());
    }

    public static function otherLimits(): iterable
    {
        yield 'connect_timeout' => [['connect_timeout' => 60]];
        yield 'read_timeout' => [['read_timeout' => 60]];
        yield "Guzzle's default, spelled out" => [['timeout' => 0]];
    }

    public function testEachLimitGivesWayOnlyToItsCounterpart(): void
    {
        $this->set('connect_timeout', 2);
        $limitsWith = static function (array $options): array {
            $mock = new MockHandler([new Response()]);
            self::assertDelivers(new Client($options + ['handler' => $mock]), Endpoint::replying(410)->url());

            return [$mock->getLastOptions()['timeout'], $mock->getLastOptions()['connect_timeout']];
        };

        self::assertEquals([30, 2], $limitsWith([]));
        self::assertEquals([90, 2], $limitsWith(['timeout' => 90]));
        self::assertEquals([30, 9], $limitsWith(['connect_timeout' => 9]));
    }
}
