<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use Fiber;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Webhook\Tests\Support\Doubles\CallbackJson;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;
use RuntimeException;
use WeakReference;

/** Asynchronous clients and loggers suspend their Fiber in the middle of a delivery. */
final class FiberTest extends TestCase
{
    private ScriptedClient $client;
    private WebhookDelivery $delivery;
    private WebhookManager $manager;

    /** @dataProvider places */
    public function testTwoSuspendedDispatchesDoNotMix(string $place): void
    {
        $this->suspendIn($place);
        $fibers = [$this->start('first', $place), $this->start('second', $place)];
        foreach ([0, 1, 1, 0] as $index) {
            self::assertTrue($fibers[$index]->isSuspended());
            $fibers[$index]->resume();
        }

        self::assertSame([2, 2], [$fibers[0]->getReturn(), $fibers[1]->getReturn()]);
        $sent = array_column(array_column(array_map('json_decode', $this->client->bodies), 'data'), 0);
        self::assertEqualsCanonicalizing(['first', 'first', 'second', 'second'], $sent);
        foreach ($this->client->headers('X-NextPDF-Signature') as $index => $signature) {
            $expected = hash_hmac('sha256', "1772366400.{$this->client->bodies[$index]}", Make::SECRET);
            self::assertSame("sha256=$expected", $signature);
        }
    }

    /** @dataProvider places */
    public function testADestroyedFiberUnwindsAndSendsNoMore(string $place): void
    {
        $this->suspendIn($place);
        $fiber = $this->start('abandoned', $place);
        $sent = count($this->client->requests);
        $watched = WeakReference::create($fiber);
        unset($fiber);

        self::assertNull($watched->get());
        self::assertCount($sent, $this->client->requests);
        self::assertSame([], $this->delivery->deadLetters());
        self::assertSame(2, $this->manager->dispatch(Make::tenant(), Make::event()));
    }

    public static function places(): array
    {
        return ['client' => ['client'], 'logger' => ['logger'], 'jsonSerialize()' => ['data']];
    }

    public function testWhatIsThrownIntoAClientIsATransportFailure(): void
    {
        $this->suspendIn('client');
        $fiber = $this->start('cancelled', 'client');
        $fiber->throw(new RuntimeException('Cancelled'));
        $fiber->resume();
        $fiber->resume();

        self::assertSame(2, $fiber->getReturn());
        self::assertCount(3, $this->client->requests);
    }

    private function suspendIn(string $place): void
    {
        $this->client = new ScriptedClient(fn (): int => self::pauseIf($place === 'client', 200));
        $logger = new RecordingLogger(fn () => self::pauseIf($place === 'logger', null));
        $this->delivery = Make::delivery($this->client, 3, $logger);
        $this->manager = Make::manager($this->delivery, [ScriptedClient::URL, ScriptedClient::URL]);
    }

    private function start(string $name, string $place): Fiber
    {
        $data = $place === 'data' ? new CallbackJson(fn (): string => self::pauseIf(true, $name)) : $name;
        $fiber = new Fiber(fn (): int => $this->manager->dispatch(Make::tenant(), Make::event([$data])));
        $fiber->start();

        return $fiber;
    }

    private static function pauseIf(bool $condition, mixed $result): mixed
    {
        if ($condition && Fiber::getCurrent() !== null) {
            Fiber::suspend();
        }

        return $result;
    }
}
