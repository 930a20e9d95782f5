<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Lifecycle;

use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Dns;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Listener;
use NextPDF\Webhook\Tests\Support\Network\Records;

final class DnsCacheTest extends LifecycleTestCase
{
    public function testALongLivedWorkerKeepsAnAnswerFor30SecondsAtMost(): void
    {
        self::requireSoak('it waits 30 s');
        $endpoint = Endpoint::replying(200);
        Dns::script($endpoint->host, new Records([Listener::ADDRESS], ttl: 3600));
        $lookupsAfter = static function (int $seconds) use ($endpoint): int {
            sleep($seconds);
            self::assertTrue(Make::delivery(null)->deliver(Make::registration($endpoint->url()), Make::payload()));

            return Dns::queries($endpoint->host, 'A');
        };

        self::assertSame([1, 1, 2], array_map($lookupsAfter, [0, 20, 11]));
    }
}
