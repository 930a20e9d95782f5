<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use Closure;
use GuzzleHttp\Psr7\HttpFactory;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Support\Doubles\NumberedEnum;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingFactory;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Doubles\SelfSerializingEnum;
use NextPDF\Webhook\Tests\Support\Make;
use Nyholm\Psr7\Factory\Psr17Factory;
use PHPUnit\Framework\TestCase;
use Psr\Http\Client\ClientInterface;
use Psr\Http\Message\RequestFactoryInterface;
use Psr\Http\Message\RequestInterface;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\StreamFactoryInterface;
use Psr\Http\Message\StreamInterface;
use ReflectionMethod;

/** What the client is handed, and the exact PSR calls that make it. */
final class RequestTest extends TestCase
{
    /** @var list<array{string, string, array<mixed>}> The object's name, the method and its arguments. */
    private array $calls = [];

    /** @var array<int, string> The spies' names, by object id. */
    private array $names = [];

    /** @dataProvider factories */
    public function testEveryRetryCarriesTheSameWholeSignedBody(object $factory): void
    {
        $bodies = [];
        $client = new ScriptedClient(function (RequestInterface $request) use (&$bodies): int {
            $bodies[] = (string) $request->getBody();
            $request->getBody()->close();
            return count($bodies) < 3 ? 503 : 200;
        });
        $payload = Make::payload(['f' => 'a/é😀']);
        $delivery = new WebhookDelivery($client, $factory, $factory, new WebhookRetryPolicy(3, 0, 0));

        self::assertTrue($delivery->deliver(Make::registration(ScriptedClient::URL), $payload));
        self::assertSame(array_fill(0, 3, $payload->toJson()), $bodies);
        foreach ($client->requests as $request) {
            self::assertSame('POST', $request->getMethod());
            self::assertSame(
                ['Host' => '93.184.216.34'] + self::headersFor($bodies[0]),
                array_map('implode', $request->getHeaders()),
            );
        }
    }

    public static function factories(): array
    {
        return ['Nyholm' => [new Psr17Factory()], 'Guzzle' => [new HttpFactory()]];
    }

    /**
     * @testWith ["https://93.184.216.34/h "]
     *           ["https://93.184.216.34/h\n"]
     *           [" \thttps://93.184.216.34\r\n"]
     *           ["https://93.184.216.34/h?s=aB%2f%3D&n=O'x"]
     *           ["https://u:p%40ss@93.184.216.34/h"]
     *           ["HTTPS://93.184.216.34:8443/a/../b#c"]
     *           ["https://[2606:4700:4700::1111]/h"]
     */
    public function testTheUrlIsOnlyTrimmed(string $url): void
    {
        $delivery = Samples::make(WebhookDelivery::class, requestFactory: $factory = new RecordingFactory());

        self::assertTrue($delivery->deliver(Make::registration($url), Make::payload()));
        self::assertSame([trim($url)], $factory->urls);
    }

    public function testTheEventIsTheEnumsValueWhateverTheEnum(): void
    {
        $delivery = Make::delivery($client = new ScriptedClient());
        foreach ([NumberedEnum::One, SelfSerializingEnum::Only] as $type) {
            $payload = Samples::make(WebhookPayload::class, eventType: $type);
            $delivery->deliver(Make::registration(ScriptedClient::URL), $payload);
        }

        self::assertSame(['1', 'value'], $client->headers('X-NextPDF-Event'));
        self::assertSame([1, 'value'], array_column(array_map('json_decode', $client->bodies), 'event_type'));
    }

    public function testEachAttemptMakesExactlyTheDocumentedCalls(): void
    {
        $statuses = [503, 200];
        $status = function () use (&$statuses): int {
            return array_shift($statuses);
        };
        $response = fn () => $this->spy('response', ResponseInterface::class, $status);
        $stream = fn () => $this->spy('stream', StreamInterface::class, fn () => null);
        $delivery = new WebhookDelivery(
            $this->spy('client', ClientInterface::class, $response),
            $this->spy('requests', RequestFactoryInterface::class, fn () => $this->request(0)),
            $this->spy('streams', StreamFactoryInterface::class, $stream),
            new WebhookRetryPolicy(3, 0, 0),
        );
        $body = Make::payload()->toJson();
        $expected = [['requests', 'createRequest', ['POST', ScriptedClient::URL]]];
        foreach (self::headersFor($body) as $name => $value) {
            $expected[] = ['request ' . (count($expected) - 1), 'withHeader', [$name, $value]];
        }
        $expected[] = ['streams', 'createStream', [$body]];
        $expected[] = ['request 5', 'withBody', ['stream']];
        $expected[] = ['client', 'sendRequest', ['request 6']];
        $expected[] = ['response', 'getStatusCode', []];

        self::assertTrue($delivery->deliver(Make::registration(ScriptedClient::URL), Make::payload()));
        self::assertSame([...$expected, ...$expected], $this->calls);
    }

    public function testMagicMethodsAreReached(): void
    {
        if ((new ReflectionMethod(RequestInterface::class, 'withHeader'))->hasReturnType()) {
            self::markTestSkipped('From psr/http-message 2 on, withHeader() cannot return a proxy');
        }
        $proxy = new class () {
            public array $calls = [];

            public function __call(string $method, array $arguments): object
            {
                $this->calls[] = $method;
                return $method === 'withBody' ? (new Psr17Factory())->createRequest('POST', '/') : $this;
            }
        };
        $request = $this->spy('request', RequestInterface::class, fn () => $proxy);
        $factory = $this->spy('requests', RequestFactoryInterface::class, fn () => $request);
        $delivery = Samples::make(WebhookDelivery::class, requestFactory: $factory);

        self::assertTrue($delivery->deliver(Make::registration(ScriptedClient::URL), Make::payload()));
        self::assertSame([...array_fill(0, 4, 'withHeader'), 'withBody'], $proxy->calls);
    }

    /** Each call returns the next request, so that the record shows which one was used. */
    private function request(int $number): RequestInterface
    {
        return $this->spy("request $number", RequestInterface::class, fn () => $this->request($number + 1));
    }

    /** A double that records a call of any method, and answers each with `$result()`. */
    private function spy(string $name, string $interface, Closure $result): object
    {
        $spy = $this->createStub($interface);
        $this->names[spl_object_id($spy)] = $name;
        foreach (get_class_methods($interface) as $method) {
            $spy->method($method)->willReturnCallback(function (mixed ...$given) use ($name, $method, $result) {
                $shown = fn (mixed $value): mixed => is_object($value) ? $this->names[spl_object_id($value)] : $value;
                $this->calls[] = [$name, $method, array_map($shown, $given)];
                return $result();
            });
        }

        return $spy;
    }

    /** @return array<string, string> */
    private static function headersFor(string $body): array
    {
        return [
            'Content-Type' => 'application/json',
            'X-NextPDF-Signature' => 'sha256=' . hash_hmac('sha256', "1772366400.$body", Make::SECRET),
            'X-NextPDF-Timestamp' => '1772366400',
            'X-NextPDF-Delivery-Id' => Make::DELIVERY_ID,
            'X-NextPDF-Event' => 'completed',
        ];
    }
}
