<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Bench;

use Closure;
use GuzzleHttp\Client;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Webhook\Tests\Support\Make;
use Nyholm\Psr7\Response;
use Psr\Http\Client\ClientInterface;
use Psr\Http\Message\RequestInterface;
use Psr\Http\Message\ResponseInterface;
use Psr\Log\LoggerInterface;
use RuntimeException;

/** Application code that sends through the documented classes, whoever provides them. */
final class Senders
{
    public static function guzzle(): WebhookDelivery
    {
        return Make::delivery(new Client());
    }

    /** With a client that opens no socket and keeps nothing. */
    public static function mock(int $status = 200, ?LoggerInterface $logger = null): WebhookDelivery
    {
        $client = new class (new Response($status)) implements ClientInterface {
            public function __construct(private readonly ResponseInterface $response)
            {
            }

            public function sendRequest(RequestInterface $request): ResponseInterface
            {
                return $this->response;
            }
        };

        return Make::delivery($client, logger: $logger);
    }

    /**
     * @param list<string> $urls
     * @return Closure(int): void Dispatches one event, and checks how many deliveries arrived.
     */
    public static function dispatch(WebhookDelivery $delivery, array $urls, array $data, bool $arrives = true): Closure
    {
        [$manager, $tenant, $event] = [Make::manager($delivery, $urls), Make::tenant(), Make::event($data)];
        $expected = $arrives ? count($urls) : 0;

        return static function (int $repeats) use ($delivery, $manager, $tenant, $event, $expected): void {
            for ($i = 0; $i < $repeats; $i++) {
                if ($manager->dispatch($tenant, $event) !== $expected) {
                    throw new RuntimeException($delivery->deadLetters()[0]->lastError ?? 'Too many arrived');
                }
                $delivery->clearDeadLetters();
            }
        };
    }
}
