<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Outbox;

use ErrorException;
use LogicException;
use NextPDF\Enterprise\Webhook\WebhookOutbox;
use NextPDF\Enterprise\Webhook\WebhookWorker;
use NextPDF\Webhook\Tests\Support\Database\DatabaseServer;
use NextPDF\Webhook\Tests\Support\Database\Engine;
use NextPDF\Webhook\Tests\Support\Database\TestDatabase;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Fault;
use NextPDF\Webhook\Tests\Support\Network\Reply;
use NextPDF\Webhook\Tests\Support\Network\Wait;
use NextPDF\Webhook\Tests\Transport\Sender;
use PDO;
use PDOException;
use ValueError;

/** Shutdown, crashes, database faults, and several workers. */
final class WorkerTest extends OutboxTestCase
{
    /** @dataProvider signalSetups */
    public function testASignalLetsOnlyRequestsInFlightFinish(Engine $engine, int $signal, array $options): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(new Reply(delay: 0.7)));
        $this->enqueueEvents(100);
        $worker = $this->startWorker($options);
        $endpoint->waitForRequests(8);

        $worker->signal($signal);

        self::assertSame([0, ''], [$worker->wait()->exitCode(), $worker->errors()]);
        self::assertSame($options !== [], str_contains($worker->output(), 'handler ran'));
        $sentCount = $endpoint->count();
        self::assertSame(['delivered 1' => $sentCount, 'pending 0' => 100 - $sentCount], $this->countStates());
        $this->assertNothingIsLeased();
    }

    public static function signalSetups(): iterable
    {
        yield from self::cross(self::engines(), ['SIGTERM' => [SIGTERM, []]]);
        yield 'SIGINT' => [Engine::SQLite, SIGINT, []];
        yield 'a PHP handler that does not call stop()' => [Engine::SQLite, SIGTERM, ['handler' => 'return']];
    }

    /** @dataProvider engines */
    public function testAHandlerThatThrowsCancelsRequestsAndReleasesTheLeases(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(new Reply(fault: Fault::Silence)));
        $this->enqueueEvents(3);
        $worker = $this->startWorker(['handler' => 'throw']);
        $endpoint->waitForRequests(3);

        $worker->signal(SIGTERM);

        self::assertStringContainsString('Thrown by the handler', $worker->wait(10)->errors());
        self::assertSame(['pending 0' => 3], $this->countStates());
        $this->assertNothingIsLeased();
    }

    public function testStopAndMaxSecondsEndOneRunEach(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(new Reply(delay: 0.2)));
        $this->enqueueEvents(500);
        $worker = new WebhookWorker($this->outbox, $logger = new RecordingLogger());

        $worker->stop();
        $worker->run();
        self::assertSame(0, $endpoint->count());
        $worker->run(0.3);
        $logger->onLog = $worker->stop(...);
        $worker->run();

        $sentCount = $endpoint->count();
        self::assertSame(['delivered 1' => $sentCount, 'pending 0' => 500 - $sentCount], $this->countStates());
        self::assertSame(SIG_DFL, pcntl_signal_get_handler(SIGTERM));
        self::assertThrows(ValueError::class, 'maxSeconds', static fn () => $worker->run(-1));
        $this->assertNothingIsLeased();
    }

    /** @dataProvider engines */
    public function testAWorkerRefusesTheCallersOpenTransaction(): void
    {
        $this->pdo->beginTransaction();

        self::assertThrows(LogicException::class, 'transaction', $this->drainOutbox(...));

        self::assertTrue($this->pdo->inTransaction());
    }

    /** @dataProvider engines */
    public function testAKilledWorkersDeliveriesResumeWithin30Seconds(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(new Reply(fault: Fault::Silence), 200));
        $this->enqueueEvents(1);
        $worker = $this->startWorker();
        $endpoint->waitForRequests(1);

        $worker->signal(SIGKILL);
        $this->drainOutbox();

        [$first, $second] = $endpoint->requests();
        self::assertLessThan(30, $second->time - $first->time);
        self::assertSame([$first->body, ['delivered 1' => 1]], [$second->body, $this->countStates()]);
    }

    /** @dataProvider engines */
    public function testAWorkerThatLostItsLeaseCannotOverwriteItsSuccessorsResult(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(new Reply(404, afterRequests: 2), 200));
        $this->enqueueEvents(1);
        $worker = $this->startWorker();
        $endpoint->waitForRequests(1);
        // This lock shows that the worker is not paused inside a transaction of its own.
        $this->pdo->exec($this->database->engine === Engine::SQLite ? 'BEGIN EXCLUSIVE' : 'BEGIN');
        $this->pdo->exec('UPDATE webhook_workers SET expires_at = 0');
        $worker->signal(SIGSTOP);
        $this->pdo->exec('COMMIT');
        $this->drainOutbox();

        $worker->signal(SIGCONT);
        $worker->waitForOutput('lost its leases');
        $this->enqueueEvents(1);

        $this->waitForStates(['delivered 1' => 2]);
        self::assertSame([200, 200], array_column($this->listDeliveries(), 'lastHttpStatus'));
    }

    /** @dataProvider serverEngines */
    public function testAWorkerReconnectsAfterAnIdleTimeoutWhenWarningsAreExceptions(Engine $engine): void
    {
        $this->registerEndpoint(Endpoint::replying(200));
        $this->enqueueEvents(2);
        $connectionCount = 0;
        $connect = function () use ($engine, &$connectionCount): PDO {
            // PgBouncer would pass the setting on to other clients.
            $pdo = new PDO(DatabaseServer::getDsn($engine->name, $this->database->name));
            if ($connectionCount++ === 0) {
                $pdo->exec($engine === Engine::MariaDB ? 'SET wait_timeout = 1' : "SET idle_session_timeout = '1s'");
            }

            return $pdo;
        };
        $logger = new RecordingLogger(static function (): void {
            static $hasSlept = false;
            $hasSlept = $hasSlept || sleep(2) === 0;
        });

        // As Laravel's and Symfony's handlers do.
        set_error_handler(static fn (int $level, string $message) => throw new ErrorException($message));
        try {
            (new WebhookWorker(new WebhookOutbox($connect, TestDatabase::KEY), $logger))->run(30, stopWhenEmpty: true);
        } finally {
            restore_error_handler();
        }

        self::assertSame([2, ['delivered 1' => 2]], [$connectionCount, $this->countStates()]);
    }

    /** @dataProvider engines */
    public function testFourWorkersSendNoDuplicateAndEachGetsAShare(): void
    {
        $endpoint = Endpoint::replying(new Reply(delay: 0.05));
        array_map(fn (int $index) => $this->registerEndpoint($endpoint, "r$index"), range(1, 12));
        $this->enqueueEvents(200);

        // The first has every lease before the others start.
        $workers = [$this->startWorker(ini: $ini = ['nextpdf_webhook.concurrency' => 24])];
        $endpoint->waitForRequests(12);
        array_push($workers, ...array_map(fn () => $this->startWorker(ini: $ini), range(1, 3)));
        self::assertTrue(Wait::until(fn (): bool => usleep(50_000) ?? $this->countRows('attempts') === 2400, 60));

        self::assertSame([2400, ['delivered 1' => 2400]], [$endpoint->count(), $this->countStates()]);
        foreach ($workers as $worker) {
            $worker->signal(SIGTERM);
            self::assertGreaterThan(200, substr_count($worker->wait()->output(), 'delivered'));
            self::assertStringNotContainsString('error', $worker->output());
        }
    }

    /** @dataProvider serverEngines */
    public function testAfterAServerRestartTheWorkerReconnectsAndResendsNothing(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(new Reply(afterRequests: 6)));
        $this->enqueueEvents(5);
        $worker = $this->startWorker();
        $endpoint->waitForRequests(5);

        ($server = DatabaseServer::getInstance($this->database->serverName))->stopProcess();
        try {
            self::assertDelivers(Sender::Native, $endpoint->url());
            $worker->waitForOutput('reconnecting');
        } finally {
            $server->startProcess();
        }

        // This outbox has a plain PDO.
        self::assertThrows(PDOException::class, 'SQLSTATE', fn () => @$this->drainOutbox());
        $this->useDatabase($this->database);
        $this->waitForStates(['delivered 1' => 5]);
        self::assertSame([6, ''], [$endpoint->count(), $worker->errors()]);
    }

    public function testALockedSqliteFileIsAClearErrorAndLosesNothing(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(200));
        $this->enqueueEvents(3);
        $outbox = $this->database->createOutbox($this->database->connect([PDO::ATTR_TIMEOUT => 0]));
        $enqueue = static fn () => $outbox->enqueue(self::TENANT, Make::event());
        // An open cursor lets the inserts succeed, and only the commit fail.
        ($cursor = $this->pdo->query('SELECT * FROM webhook_events'))->fetch();
        self::assertThrows(PDOException::class, 'database is locked', $enqueue);
        $cursor->closeCursor();
        $this->pdo->exec('BEGIN EXCLUSIVE');
        self::assertThrows(PDOException::class, 'database is locked', $enqueue);
        $logger = new RecordingLogger(fn (string $level) => $level === 'error' && $this->pdo->exec('COMMIT'));

        (new WebhookWorker($outbox, $logger))->run(20, stopWhenEmpty: true);

        self::assertStringContainsString('database is locked', $logger->contexts()[0]['error']);
        self::assertSame([3, ['delivered 1' => 3]], [$endpoint->count(), $this->countStates()]);
    }

    /** @dataProvider engines */
    public function testAFullDiskIsAClearErrorAndLosesNothing(Engine $engine): void
    {
        $this->useDatabase(TestDatabase::create($engine, diskSize: '32m'));
        $endpoint = $this->registerEndpoint(Endpoint::replying(200));
        $this->enqueueEvents(600);
        $ballast = "{$this->database->getDirectory()}/ballast";
        exec("cat /dev/zero 2>/dev/null >$ballast");
        $message = $engine === Engine::PostgreSQL ? 'No space left' : 'is full';
        $expectedCount = 600;

        self::assertThrows(PDOException::class, $message, function () use (&$expectedCount): void {
            for (; $expectedCount < 3000; $expectedCount++) {
                $this->outbox->enqueue(self::TENANT, Make::event([bin2hex(random_bytes(2500))]));
            }
        });
        self::assertThrows(PDOException::class, $message, $this->drainOutbox(...));
        unlink($ballast);
        $this->pdo->exec('UPDATE webhook_workers SET expires_at = 0');
        $this->drainOutbox();

        self::assertSame(['delivered 1' => $expectedCount], $this->countStates());
        self::assertCount($expectedCount, array_unique(array_column($endpoint->requests(), 'body')));
        unset($this->outbox, $this->pdo);
        $this->database->dropDatabase();
    }

    private function assertNothingIsLeased(): void
    {
        self::assertSame([0, 0], [$this->countRows('workers'), $this->countRows('endpoint_states', 'worker_id > 0')]);
    }
}
