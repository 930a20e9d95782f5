<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Doubles;

use Nyholm\Psr7\Request;
use Psr\Http\Message\RequestFactoryInterface;
use Psr\Http\Message\RequestInterface;

/** Notes each URL before a PSR-7 library can normalize or refuse it. */
final class RecordingFactory implements RequestFactoryInterface
{
    /** @var list<string> */
    public array $urls = [];

    /** @param string $uri */
    public function createRequest(string $method, $uri): RequestInterface
    {
        $this->urls[] = $uri;

        return new Request($method, ScriptedClient::URL);
    }
}
