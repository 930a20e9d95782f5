<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\PhpProcess;
use PHPUnit\Framework\TestCase;
use ReflectionClass;

/** What only shows from outside a process. */
final class ProcessTest extends TestCase
{
    private const IMPORTS =
        'use NextPDF\Webhook\Tests\Support\{Make, Doubles\RecordingLogger, Doubles\ScriptedClient};';

    /** Otherwise an extension that failed to load would pass on the reference's merits. */
    public function testTheImplementationUnderTestIsTheOneAskedFor(): void
    {
        self::assertSame((bool) getenv('EXTENSION'), (new ReflectionClass(WebhookManager::class))->isInternal());
    }

    public function testADeadLetterOpensAndDeliversInAnotherProcess(): void
    {
        $delivery = Make::delivery($client = new ScriptedClient(400));
        $delivery->deliver(Make::registration(ScriptedClient::URL), Samples::make(WebhookPayload::class));
        [$entry] = $delivery->deadLetters();

        $child = PhpProcess::code(self::IMPORTS . <<<'PHP'
            $entry = unserialize(base64_decode($argv[1]));
            $client = new ScriptedClient();
            $delivered = Make::delivery($client)->deliver(Make::registration(ScriptedClient::URL), $entry->payload);
            echo serialize([$entry, $delivered, $client->bodies, $client->headers('X-NextPDF-Signature')]);
            PHP, [base64_encode(serialize($entry))])->wait();

        self::assertSame('', $child->errors());
        self::assertEquals(
            [$entry, true, $client->bodies, $client->headers('X-NextPDF-Signature')],
            unserialize($child->output()),
        );
    }

    /**
     * @testWith ["exit(7)", 7]
     *           ["eval('function strlen() {}')", 255]
     */
    public function testAnExitOrAFatalErrorInTheClientIsNoTransportFailure(string $ending, int $exitCode): void
    {
        $child = PhpProcess::code(self::IMPORTS . "\$end = fn () => $ending;" . <<<'PHP'
            $delivery = Make::delivery($client = new ScriptedClient($end), 3, $logger = new RecordingLogger());
            register_shutdown_function(function () use ($client, $delivery, $logger): void {
                echo json_encode([count($client->requests), $delivery->deadLetters(), $logger->records]);
            });
            $manager = Make::manager($delivery, [ScriptedClient::URL, ScriptedClient::URL]);
            $manager->dispatch(Make::tenant(), Make::event());
            echo 'went on';
            PHP)->wait();

        self::assertSame([$exitCode, '[1,[],[]]'], [$child->exitCode(), $child->output()]);
    }

    /** @requires extension pcntl */
    public function testForkedWorkersNeverRepeatAnId(): void
    {
        $child = PhpProcess::code(self::IMPORTS . <<<'PHP'
            $manager = Make::manager($delivery = Make::delivery(new ScriptedClient(400)), [ScriptedClient::URL]);
            foreach ([1, 2, 3] as $generation) {
                $manager->dispatch(Make::tenant(), Make::event());
                [$entry] = $delivery->deadLetters();
                echo "$entry->id\n{$entry->payload->deliveryId}\n";
                $delivery->clearDeadLetters();
                pcntl_fork() && pcntl_wait($status);
            }
            PHP)->wait();

        self::assertCount(2 * (1 + 2 + 4), array_unique(explode("\n", trim($child->output()))));
    }
}
