<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Bench;

use Closure;
use GuzzleHttp\Client;
use GuzzleHttp\Handler\CurlFactory;
use GuzzleHttp\Handler\CurlMultiHandler;
use GuzzleHttp\HandlerStack;
use GuzzleHttp\Pool;
use GuzzleHttp\Psr7\Request;
use NextPDF\Enterprise\Webhook\ReferenceGate;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Webhook\Tests\Support\Make;
use RuntimeException;
use Symfony\Component\HttpClient\CurlHttpClient;

/**
 * What a PHP user could write instead, with the reference's gate, encoding and signing. Each
 * keeps all its connections. Every method takes URLs and data, and returns the function to time.
 */
final class Peers
{
    private const CONNECTIONS = 512;

    public static function symfony(array $urls, array $data): Closure
    {
        $client = new CurlHttpClient(maxHostConnections: self::CONNECTIONS);

        return self::fanOut($urls, $data, static function (iterable $requests) use ($client): array {
            $responses = [];
            foreach ($requests as [$url, $headers, $body]) {
                $responses[] = $client->request('POST', $url, ['headers' => $headers, 'body' => $body]);
            }

            return array_map(static fn (object $r): int => $r->getContent() ? $r->getStatusCode() : 0, $responses);
        });
    }

    public static function guzzlePool(array $urls, array $data): Closure
    {
        $client = new Client(['handler' => HandlerStack::create(new CurlMultiHandler([
            'handle_factory' => new CurlFactory(self::CONNECTIONS),
            'options' => [CURLMOPT_MAXCONNECTS => self::CONNECTIONS],
        ]))]);

        return self::fanOut($urls, $data, static function (iterable $requests) use ($client): array {
            $requests = array_map(static fn (array $parts): Request => new Request('POST', ...$parts), [...$requests]);
            $responses = Pool::batch($client, $requests, ['concurrency' => 128]);

            return array_map(static fn (object $response): int => $response->getStatusCode(), $responses);
        });
    }

    public static function curlMulti(array $urls, array $data): Closure
    {
        $multi = curl_multi_init();
        curl_multi_setopt($multi, CURLMOPT_MAXCONNECTS, self::CONNECTIONS);
        $handles = array_map(curl_init(...), $urls);

        return self::fanOut($urls, $data, static function (iterable $requests) use ($multi, $handles): array {
            foreach ($requests as $index => [, $headers, $body]) {
                curl_setopt_array($handles[$index], [
                    CURLOPT_HTTPHEADER => self::lines($headers),
                    CURLOPT_POSTFIELDS => $body,
                    CURLOPT_RETURNTRANSFER => true,
                    CURLOPT_TIMEOUT => 30,
                ]);
                curl_multi_add_handle($multi, $handles[$index]);
            }
            while (curl_multi_exec($multi, $running) === CURLM_OK && $running > 0) {
                curl_multi_select($multi);
            }

            return array_map(static function (object $handle) use ($multi): int {
                curl_multi_remove_handle($multi, $handle);

                return curl_getinfo($handle, CURLINFO_RESPONSE_CODE);
            }, $handles);
        });
    }

    /** The limit: a ready-made request on each open TLS socket, with no gate, encoding or signing. */
    public static function bareSockets(array $urls, array $data): Closure
    {
        $sockets = [];
        foreach (self::requests($urls, $data) as [$url, $headers, $body]) {
            ['host' => $host, 'port' => $port, 'path' => $path] = parse_url($url);
            $head = self::lines(['Host' => $host, 'Content-Length' => strlen($body), ...$headers]);
            $request = implode("\r\n", ["POST $path HTTP/1.1", ...$head, '', $body]);
            $sockets[] = [pfsockopen("tls://$host", $port), $request];
        }

        return static function (int $repeats) use ($sockets): void {
            for ($i = 0; $i < $repeats; $i++) {
                foreach ($sockets as [$socket, $request]) {
                    fwrite($socket, $request);
                }
                foreach ($sockets as [$socket]) {
                    if (!str_starts_with(fread($socket, 8192), 'HTTP/1.1 200')) {
                        throw new RuntimeException('A bare request failed');
                    }
                }
            }
        };
    }

    private static function fanOut(array $urls, array $data, Closure $send): Closure
    {
        return static function (int $repeats) use ($urls, $data, $send): void {
            for ($i = 0; $i < $repeats; $i++) {
                if ($send(self::requests($urls, $data)) !== array_fill(0, count($urls), 200)) {
                    throw new RuntimeException('A peer lost a delivery');
                }
            }
        };
    }

    /** @return iterable<array{string, array<string, string>, string}> */
    private static function requests(array $urls, array $data): iterable
    {
        $event = Make::event($data);
        foreach ($urls as $url) {
            if (ReferenceGate::refusal($url) !== null) {
                throw new RuntimeException('The gate refused a peer');
            }
            $payload = WebhookPayload::fromJobEvent($event, Make::TENANT, bin2hex(random_bytes(16)));
            [$body, $timestamp] = [$payload->toJson(), (string) $payload->signedTimestamp()];
            yield [$url, [
                'Content-Type' => 'application/json',
                'X-NextPDF-Signature' => 'sha256=' . hash_hmac('sha256', "$timestamp.$body", Make::SECRET),
                'X-NextPDF-Timestamp' => $timestamp,
                'X-NextPDF-Delivery-Id' => $payload->deliveryId,
                'X-NextPDF-Event' => $event->type->value,
            ], $body];
        }
    }

    /** @return list<string> */
    private static function lines(array $headers): array
    {
        return array_map(static fn (string $name): string => "$name: $headers[$name]", array_keys($headers));
    }
}
