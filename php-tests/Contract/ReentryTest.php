<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use Closure;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;

/** A client, a logger or the data may call back into the objects that are calling it. */
final class ReentryTest extends TestCase
{
    public function testDispatchKeepsTheListThatItStartedWith(): void
    {
        $client = new ScriptedClient(function () use (&$manager): int {
            $manager->unregister(Make::tenant(), 'r1');
            // Enough of them to make the registry move in memory.
            foreach (range(1, 20) as $number) {
                $manager->register(Make::tenant(), Make::registration(ScriptedClient::URL . '/new', "new$number"));
            }
            return 200;
        }, 200);
        $manager = Make::manager(Make::delivery($client), $urls = [ScriptedClient::URL, ScriptedClient::URL . '/1']);

        self::assertSame(2, $manager->dispatch(Make::tenant(), Make::event()));
        self::assertSame($urls, $client->urls());
        self::assertSame(21, $manager->dispatch(Make::tenant(), Make::event()));
    }

    public function testAClientMayDispatchAnotherEvent(): void
    {
        $client = new ScriptedClient(function () use (&$manager, &$inner): int {
            $inner = $manager->dispatch(Make::tenant(), Make::event(['inner']));
            return 503;
        }, 200, 400, 200);
        $manager = Make::manager($delivery = Make::delivery($client), [ScriptedClient::URL, ScriptedClient::URL]);

        self::assertSame([2, 1], [$manager->dispatch(Make::tenant(), Make::event(['outer'])), $inner]);
        $sent = array_merge(...array_column(array_map('json_decode', $client->bodies), 'data'));
        self::assertSame(['outer', 'inner', 'inner', 'outer', 'outer'], $sent);
        self::assertSame(['inner'], $delivery->deadLetters()[0]->payload->data);
    }

    public function testALoggerMayDrainTheDeadLetterThatItIsToldOf(): void
    {
        $drained = [];
        $delivery = Make::delivery(new ScriptedClient(400), 1, $logger = new RecordingLogger());
        $logger->onLog = function () use ($delivery, &$drained): void {
            $drained[] = array_column($delivery->deadLetters(), 'registrationId');
            $delivery->clearDeadLetters();
        };
        Make::manager($delivery, [ScriptedClient::URL, ScriptedClient::URL])->dispatch(Make::tenant(), Make::event());

        self::assertSame([['r0'], ['r1']], $drained);
        self::assertSame([], $delivery->deadLetters());
    }

    public function testALoggerSeesTheRegistryAlreadyChanged(): void
    {
        $counts = [];
        $manager = Samples::make(WebhookManager::class, logger: $logger = new RecordingLogger());
        $logger->onLog = function () use ($manager, &$counts): void {
            $counts[] = count($manager->activeRegistrations(Make::tenant()));
        };
        $manager->register(Make::tenant(), Make::registration(ScriptedClient::URL));
        $manager->unregister(Make::tenant(), 'r1');

        self::assertSame([1, 0], $counts);
    }

    public function testAClientMayDropTheLastReferenceToItsCallers(): void
    {
        $client = new ScriptedClient(function () use (&$manager): int {
            $manager = null;
            gc_collect_cycles();
            return 503;
        }, 200);
        $manager = Make::manager(Make::delivery($client), [ScriptedClient::URL, ScriptedClient::URL]);

        self::assertSame(2, $manager->dispatch(Make::tenant(), Make::event()));
    }

    public function testADestructorMayDeliverWhileTheDeadLettersAreCleared(): void
    {
        $delivery = Make::delivery(new ScriptedClient(400));
        $registration = Make::registration(ScriptedClient::URL);
        $deliver = fn (mixed $data): bool => $delivery->deliver($registration, Make::payload([$data]));
        $deliver(new class (fn () => $deliver('last words')) {
            public function __construct(private readonly Closure $onDestruct)
            {
            }

            public function __destruct()
            {
                ($this->onDestruct)();
            }
        });
        $delivery->clearDeadLetters();

        self::assertSame([['last words']], array_column(array_column($delivery->deadLetters(), 'payload'), 'data'));
    }

    public function testAClientThatChangesTheDataDoesNotChangeARetry(): void
    {
        $number = 1;
        $client = new ScriptedClient(function () use (&$number): int {
            $number = 2;
            return 503;
        }, 200);
        Make::delivery($client)->deliver(Make::registration(ScriptedClient::URL), Make::payload([&$number]));

        self::assertSame([[1], [1]], array_column(array_map('json_decode', $client->bodies), 'data'));
    }
}
