<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Transport;

use Fiber;
use GuzzleHttp\Client;
use GuzzleHttp\Psr7\Request;
use GuzzleHttp\Psr7\Response;
use GuzzleHttp\Psr7\Utils;
use NextPDF\Webhook\Tests\Support\Doubles\CallbackClient;
use NextPDF\Webhook\Tests\Support\Doubles\CurlClient;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Dns;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Listener;
use NextPDF\Webhook\Tests\Support\Network\Records;
use NextPDF\Webhook\Tests\Support\Network\Reply;
use NextPDF\Webhook\Tests\Support\Network\Testbed;
use NextPDF\Webhook\Tests\Support\Network\Trap;
use NextPDF\Webhook\Tests\Support\PhpProcess;
use Psr\Http\Message\RequestInterface;
use TypeError;
use WeakReference;

/** The curl guard acts on the attempt's transfer alone, and leaves the client's own options working. */
final class CurlIsolationTest extends TransportTestCase
{
    protected const TRANSPORT = 'auto';
    private const LARGE_BODY_BYTES = 100_000;

    /**
     * @testWith [200, false]
     *           [200, true]
     *           [307, false]
     */
    public function testMiddlewaresOwnRequestsAreNotGuarded(int $status, bool $usesSameHost): void
    {
        $this->set('timeout', 0.5);
        $receiver = Endpoint::replying(new Reply($status, headers: ['Location' => Trap::url()]));
        $ownUrl = self::createUnguardableEndpoint()->url($usesSameHost ? $receiver->host : null);
        [$guzzle, $sizes] = [new Client(), []];
        $client = new CallbackClient(static function (RequestInterface $request) use ($guzzle, $ownUrl, &$sizes) {
            $sizes[] = $guzzle->post($ownUrl)->getBody()->getSize();
            $response = $guzzle->sendRequest($request);
            $sizes[] = $guzzle->post($ownUrl)->getBody()->getSize();

            return $response;
        });

        $attempt = Make::delivery($client)->attempt(Make::registration($receiver->url()), Make::payload());

        self::assertSame([$status, [self::LARGE_BODY_BYTES, self::LARGE_BODY_BYTES]], [$attempt->httpStatus, $sizes]);
    }

    public function testAnotherFibersRequestToTheSameUrlIsNotGuarded(): void
    {
        $this->set('timeout', 0.5);
        $url = self::createUnguardableEndpoint()->url();
        $client = new CallbackClient(static function (RequestInterface $request) {
            Fiber::suspend();

            return (new Client())->send($request);
        });
        $fiber = new Fiber(static fn () => Make::delivery($client)->attempt(Make::registration($url), Make::payload()));
        $fiber->start();

        self::assertSame(self::LARGE_BODY_BYTES, (new Client())->post($url)->getBody()->getSize());
        $fiber->resume();

        self::assertSame(307, $fiber->getReturn()->httpStatus);
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testAReusedHandleGetsItsOwnOptionsBack(bool $usesMultiHandle): void
    {
        $this->set('timeout', 0.5);
        $client = new CurlClient(multiHandle: $usesMultiHandle ? curl_multi_init() : null);
        $other = self::createUnguardableEndpoint();
        Dns::script($other->host, new Records([Listener::SECOND_ADDRESS]));

        self::assertDelivers($client, Endpoint::replying(new Reply(body: 'thanks'))->url());
        self::assertSame('thanks', $client->lastBody);
        self::assertStringStartsWith('HTTP/1.1 200', $client->headerLines[0]);
        $client->sendRequest(new Request('POST', $other->url()));

        self::assertSame(self::LARGE_BODY_BYTES, strlen($client->lastBody));
        self::assertStringStartsWith('HTTP/1.1 307', $client->headerLines[0]);
        self::assertSame(Listener::SECOND_ADDRESS, $other->requests()[0]->address);
    }

    public function testFileSinksGetTheResponseUpToTheLimit(): void
    {
        [$headerFile, $bodyFile] = [tmpfile(), tmpfile()];
        $client = new CurlClient([CURLOPT_WRITEHEADER => $headerFile, CURLOPT_FILE => $bodyFile]);

        self::assertDelivers($client, Endpoint::replying(new Reply(body: str_repeat('x', 1 << 20)))->url());

        self::assertStringStartsWith('HTTP/1.1 200', stream_get_contents($headerFile, offset: 0));
        self::assertEqualsWithDelta(56 << 10, strlen(stream_get_contents($bodyFile, offset: 0)), 8 << 10);
    }

    public function testACopiedOrClonedHandleIsPinnedAndKeepsItsSink(): void
    {
        $template = curl_init();
        curl_setopt($template, CURLOPT_RETURNTRANSFER, true);
        foreach ([curl_copy_handle($template), clone $template] as $handle) {
            $client = new CallbackClient(static function (RequestInterface $request) use ($handle, &$body) {
                curl_setopt_array($handle, [CURLOPT_URL => (string) $request->getUri(), CURLOPT_POSTFIELDS => '{}']);
                $body = curl_exec($handle);

                return new Response(curl_getinfo($handle, CURLINFO_RESPONSE_CODE));
            });

            self::assertDelivers($client, self::rebinding(Endpoint::replying(new Reply(body: 'thanks')))->url());
            self::assertSame('thanks', $body);
        }
    }

    public function testTheLastTimeoutOptionCountsInAnyTypeUntilTheHandleIsReset(): void
    {
        $this->set('timeout', 0.1);
        $client = new CurlClient([CURLOPT_TIMEOUT_MS => 50, CURLOPT_TIMEOUT => '15']);
        self::assertDelivers($client, Endpoint::replying(new Reply(delay: 0.3))->url());

        curl_reset($client->handle);

        self::assertTransportFails($client, Endpoint::replying(new Reply(delay: 10))->url());
    }

    public function testTheApplicationsOwnHeadersAreNotKept(): void
    {
        [$handle, $line] = [curl_init(), Utils::streamFor('Authorization: Bearer token')];
        $reference = WeakReference::create($line);

        curl_setopt($handle, CURLOPT_HTTPHEADER, [$line]);
        unset($line);

        self::assertNull($reference->get());
    }

    /**
     * @testWith ["$client->sendRequest(new GuzzleHttp\\Psr7\\Request('POST', $argv[1]));"]
     *           ["Make::delivery($client)->attempt(Make::registration($argv[1]), Make::payload());"]
     */
    public function testAFatalErrorInACallbackEndsTheScriptAsUsual(string $statement): void
    {
        $child = PhpProcess::code(<<<PHP
            use NextPDF\\Webhook\\Tests\\Support\\{Doubles\\CurlClient, Make};
            register_shutdown_function(fn () => print 'shutdown');
            \$client = new CurlClient([CURLOPT_HEADERFUNCTION => fn () => str_repeat('x', 64 << 20)]);
            $statement
            PHP, [Endpoint::replying(200)->url()], ['memory_limit' => '32M'])->wait();

        self::assertSame([255, 'shutdown'], [$child->exitCode(), $child->output()], $child->errors());
        self::assertStringContainsString('Allowed memory size', $child->errors());
    }

    public function testAClientThatIsItsOwnCallbackIsStillCollected(): void
    {
        $client = new CurlClient();
        self::assertDelivers($client, Endpoint::replying(200)->url());
        $reference = WeakReference::create($client->handle);

        unset($client);
        gc_collect_cycles();

        self::assertNull($reference->get());
    }

    /**
     * @testWith ["curl_setopt", 3]
     *           ["curl_setopt_array", 2]
     *           ["curl_reset", 1]
     *           ["curl_copy_handle", 1]
     *           ["curl_exec", 1]
     *           ["curl_multi_add_handle", 2]
     *           ["curl_multi_info_read", 1]
     *           ["curl_multi_getcontent", 1]
     *           ["curl_pause", 2]
     */
    public function testAHookedFunctionThrowsItsUsualError(string $function, int $argumentCount): void
    {
        $this->expectException(TypeError::class);
        $this->expectExceptionMessage("$function(): Argument #1");

        $function(...array_fill(0, $argumentCount, 'text'));
    }

    /**
     * @testWith ["module startup"]
     *           ["request startup"]
     */
    public function testAnotherExtensionsHookRunsBesideOurs(string $phase): void
    {
        $library = Testbed::path('other_hook.so');
        $configTool = str_replace('/bin/php', '/bin/php-config', PHP_BINARY);
        $source = __DIR__ . '/other_hook.c';
        exec("cc -shared -fPIC -D_GNU_SOURCE \$($configTool --includes) -o $library $source 2>&1", $output, $exitCode);
        self::assertSame(0, $exitCode, implode("\n", $output));
        $url = self::rebinding(Endpoint::replying(200))->url();
        [$arguments, $env] = [[Sender::WrappedGuzzle->value, $url, '[]'], ['PHASE' => $phase]];

        $child = PhpProcess::start(__DIR__ . '/attempt.php', $arguments, ['extension' => $library], $env);

        self::assertNull(self::resultOf($child)->error);
        self::assertSame("curl_exec\n", $child->errors());
    }

    /** Redirects to a response that is both too slow and too large for a guarded transfer. */
    private static function createUnguardableEndpoint(): Endpoint
    {
        $target = Endpoint::replying(new Reply(delay: 0.6, body: str_repeat('x', self::LARGE_BODY_BYTES)));

        return Endpoint::replying(new Reply(307, headers: ['Location' => $target->url()]));
    }
}
