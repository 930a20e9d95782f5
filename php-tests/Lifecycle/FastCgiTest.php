<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Lifecycle;

use NextPDF\Webhook\Tests\Lifecycle\Support\Soak;
use NextPDF\Webhook\Tests\Support\FastCgi\Pool;
use NextPDF\Webhook\Tests\Support\Network\Dns;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Reply;
use NextPDF\Webhook\Tests\Support\Network\Wait;

/** One long-lived worker, with opcache and preloading, that serves request after request. */
final class FastCgiTest extends LifecycleTestCase
{
    private Pool $pool;

    protected function setUp(): void
    {
        parent::setUp();
        $this->pool = self::pool([
            'opcache.enable' => 1,
            'opcache.preload' => self::SCRIPTS . '/preload.php',
            'opcache.preload_user' => posix_getpwuid(posix_geteuid())['name'],
        ]);
    }

    protected function tearDown(): void
    {
        unset($this->pool);
    }

    public function testPreloadedRequestsShareAConnectionAndALookup(): void
    {
        $endpoint = Endpoint::replying(200);

        $reports = array_map(fn (): array => $this->get(['urls' => [$endpoint->url()]]), range(1, 3));

        self::assertSame([true, true, true], array_column($reports, 'preloaded'));
        self::assertSame([1, 1, 1], array_column($reports, 'delivered'));
        self::assertCount(1, array_unique(array_column($endpoint->requests(), 'connection')));
        self::assertCount(3, array_unique(self::deliveryIds($endpoint->requests())));
        self::assertSame(1, Dns::queries($endpoint->host));
    }

    public function testNothingOfATenantReachesTheNextRequest(): void
    {
        $endpoint = Endpoint::replying(410, 200);
        $first = $this->get(['urls' => [str_replace('://', '://user:token@', $endpoint->url())]]);

        $second = $this->get(['urls' => [$endpoint->url()], 'tenant' => 'other', 'secret' => 'another']);

        self::assertSame(['HTTP 410'], $first['letters']);
        self::assertSame([$first['pid'], [[], []], []], [$second['pid'], $second['found'], $second['letters']]);
        [$before, $after] = $endpoint->requests();
        self::assertNotNull($before->header('Authorization'));
        self::assertNull($after->header('Authorization'));
        self::assertSame('other', json_decode($after->body)->tenant_id);
        self::assertTrue($after->isSignedWith('another'));
    }

    public function testIniSetEndsWithItsRequest(): void
    {
        $defaults = $this->get()['settings'];
        $ini = ['transport' => 'native', 'timeout' => '0.2', 'connect_timeout' => '0.2', 'concurrency' => '1'];
        // These replies need both requests in flight, and more time than that timeout.
        $reply = new Reply(200, delay: 0.5, afterRequests: 2);
        $slow = static fn (): array => array_fill(0, 2, Endpoint::replying($reply)->url());

        $changed = $this->get(['ini' => $ini, 'urls' => $slow()]);
        $next = $this->get(['urls' => $slow()]);

        self::assertSame(0, $changed['delivered']);
        self::assertSame([$changed['pid'], 2, $defaults], [$next['pid'], $next['delivered'], $next['settings']]);
    }

    public function testAWorkerStaysFlatOverManyRequests(): void
    {
        $query = ['urls' => [Endpoint::unrecorded(200)->url(), Endpoint::unrecorded(410)->url()]];
        $serve = fn (int $times): array => array_map(fn (): array => $this->get($query), range(1, $times))[$times - 1];

        $before = $serve(10);
        $after = $serve(Soak::size(50, 3000));

        self::assertSame([$before['pid'], 1], [$after['pid'], $after['delivered']]);
        self::assertLessThanOrEqual($before['usage']['heap'], $after['usage']['heap']);
        self::assertLessThanOrEqual($before['usage']['descriptors'], $after['usage']['descriptors']);
        self::assertLessThan($before['usage']['resident'] + (1 << 20), $after['usage']['resident']);
    }

    public function testAReloadReplacesAWorkerThatHoldsThreadsAndConnections(): void
    {
        self::requireFpm();
        $query = ['urls' => array_fill(0, 3, Endpoint::replying(200)->url())];
        $old = $this->get($query);

        $this->pool->reload();

        $this->assertReloaded($old['pid']);
    }

    public function testAReloadLetsAFanOutFinish(): void
    {
        self::requireFpm();
        $urls = [Endpoint::replying(503, 200)->url(), Endpoint::replying(new Reply(200, delay: 0.5))->url()];

        $old = $this->get(['urls' => $urls, 'signal' => SIGUSR2]);

        self::assertSame([2, []], [$old['delivered'], $old['letters']]);
        $this->assertReloaded($old['pid']);
    }

    private function assertReloaded(int $oldPid): void
    {
        $isReady = fn (): bool => substr_count($this->pool->log(), 'ready to handle connections') === 2;
        self::assertTrue(Wait::until($isReady, 20), $this->pool->log());

        $new = $this->get(['urls' => array_fill(0, 3, Endpoint::replying(200)->url())]);

        self::assertNotSame($oldPid, $new['pid']);
        self::assertSame([3, true], [$new['delivered'], $new['preloaded']]);
        self::assertStringNotContainsString('WARNING', $this->pool->log());
    }

    /**
     * @param array<string, mixed> $query
     * @return array<string, mixed>
     */
    private function get(array $query = []): array
    {
        return self::decode($this->pool->request(self::SCRIPTS . '/page.php', $query));
    }

    private static function requireFpm(): void
    {
        if (Pool::fpm() === null) {
            self::markTestSkipped('php-cgi cannot reload, and this PHP has no php-fpm');
        }
    }
}
