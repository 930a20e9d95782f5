<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Doubles;

use Nyholm\Psr7\Response;
use Psr\Http\Client\ClientInterface;
use Psr\Http\Message\RequestInterface;
use Psr\Http\Message\ResponseInterface;
use Throwable;

/** A PSR-18 client that opens no socket. It plays its steps in order, then repeats the last. */
final class ScriptedClient implements ClientInterface
{
    /** A public address, so it passes the gate without DNS. Never give it to a real client. */
    public const URL = 'https://93.184.216.34/hook';

    /** @var list<RequestInterface> */
    public array $requests = [];

    /** @var list<string> Reading leaves each stream at its end, as a real client does. */
    public array $bodies = [];

    /** @var non-empty-list<int|ResponseInterface|Throwable|callable> */
    private readonly array $steps;

    /** A callable gets the request and returns a step of another kind. With no steps, the answer is 200. */
    public function __construct(int|ResponseInterface|Throwable|callable ...$steps)
    {
        $this->steps = array_values($steps) ?: [200];
    }

    public function sendRequest(RequestInterface $request): ResponseInterface
    {
        $step = $this->steps[min(count($this->requests), count($this->steps) - 1)];
        $this->requests[] = $request;
        $this->bodies[] = (string) $request->getBody();
        $result = is_callable($step) ? $step($request) : $step;

        return match (true) {
            $result instanceof Throwable => throw $result,
            is_int($result) => new Response($result),
            default => $result,
        };
    }

    /** @return list<string> This header of each request so far. */
    public function headers(string $name): array
    {
        return array_map(static fn (RequestInterface $sent): string => $sent->getHeaderLine($name), $this->requests);
    }

    /** @return list<string> */
    public function urls(): array
    {
        return array_map(static fn (RequestInterface $sent): string => (string) $sent->getUri(), $this->requests);
    }
}
