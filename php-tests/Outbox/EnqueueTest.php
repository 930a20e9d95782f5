<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Outbox;

use DateTimeImmutable;
use InvalidArgumentException;
use JsonException;
use NextPDF\Accelerator\JobEvent;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\WebhookOutbox;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Webhook\Tests\Support\Database\Engine;
use NextPDF\Webhook\Tests\Support\Database\TestDatabase;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\PhpProcess;
use PDO;
use PDOException;
use ValueError;

final class EnqueueTest extends OutboxTestCase
{
    /** @dataProvider engines */
    public function testTheDocumentedRequestIsSentAndSignedAtEachAttempt(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(503, 200));
        $event = Make::event(['file' => "r\u{e9}port \"1\"\\\0.pdf", 'sql' => "'; -- ? :name \$1", 'ratio' => 1.5]);

        $eventId = $this->outbox->enqueue(Make::tenant(), $event);
        self::assertSame(0, $endpoint->count());
        $logger = $this->drainOutbox();

        [$record] = $this->listDeliveries();
        $body = WebhookPayload::fromJobEvent($event, self::TENANT, $record->deliveryId)->toJson();
        self::assertMatchesRegularExpression('/^[0-9a-f]{64}$/D', $eventId . $record->deliveryId);
        self::assertSame([$eventId, $body], [$record->eventId, $record->body]);
        self::assertSame(['delivered 2' => 1], $this->countStates());
        self::assertSame([['warning', 'debug'], 2], [$logger->levels(), $this->countRows('attempts')]);
        self::assertCount(2, $endpoint->requests());
        foreach ($endpoint->requests() as $request) {
            self::assertSame([$body, $record->deliveryId], [$request->body, $request->deliveryId()]);
            self::assertSame('completed', $request->header('X-NextPDF-Event'));
            self::assertTrue($request->isSignedWith(Make::SECRET));
            self::assertEqualsWithDelta($request->time, (int) $request->header('X-NextPDF-Timestamp'), 5);
        }
    }

    /** @dataProvider engines */
    public function testAnEventSharesTheFateOfTheCallersTransaction(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(200));

        foreach (['ROLLBACK', 'COMMIT'] as $end) {
            $this->pdo->beginTransaction();
            $this->outbox->enqueue(self::TENANT, Make::event([$end]));
            $this->outbox->enqueue(self::TENANT, Make::event([$end]), 'key');
            $end === 'COMMIT' ? $this->pdo->commit() : $this->pdo->rollBack();

            $this->pdo->exec('BEGIN');
            $this->outbox->enqueue(self::TENANT, Make::event([$end]));
            $this->pdo->exec($end);
        }
        $this->drainOutbox();

        $data = array_map(static fn ($request) => json_decode($request->body)->data[0], $endpoint->requests());
        self::assertSame(['COMMIT', 'COMMIT', 'COMMIT'], $data);
    }

    /** @dataProvider serverEngines */
    public function testAnOpenTransactionBlocksNoWorkerAndNoOtherEnqueueAndIsSentLater(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(200));
        $slowOutbox = $this->database->createOutbox($slowPdo = $this->database->connect());
        $this->limitLockWaits();
        $slowPdo->beginTransaction();
        $slowOutbox->enqueue(self::TENANT, Make::event(), 'key 2');
        $slowOutbox->enqueue(self::TENANT, Make::event(), 'key 2');

        foreach (['key 1', 'key 3', null] as $key) {
            $this->outbox->enqueue(self::TENANT, Make::event(), $key);
        }
        self::assertSame(['debug', 'debug', 'debug'], $this->drainOutbox()->levels());
        $slowPdo->commit();
        $this->drainOutbox();

        self::assertSame([4, ['delivered 1' => 4]], [$endpoint->count(), $this->countStates()]);
    }

    /** @dataProvider serverEngines */
    public function testEnqueueWaitsForNoLockThatAWorkerCanHold(): void
    {
        $this->registerEndpoint(Endpoint::replying(200));
        $this->enqueueEvents(3);
        $this->limitLockWaits();
        $workerPdo = $this->database->connect();
        $isMariaDb = $this->database->engine === Engine::MariaDB;
        $workerPdo->exec($isMariaDb ? 'SET TRANSACTION ISOLATION LEVEL READ COMMITTED' : 'SELECT 1');
        $workerPdo->beginTransaction();
        foreach (['endpoints', 'endpoint_states', 'events', 'deliveries', 'wakeups', 'workers'] as $table) {
            $workerPdo->query("SELECT * FROM webhook_$table FOR UPDATE")->fetchAll();
        }

        $this->outbox->enqueue(self::TENANT, Make::event(), 'key');

        self::assertSame(['pending 0' => 4], $this->countStates());
    }

    /** @dataProvider engines */
    public function testARepeatedKeyReturnsTheFirstEventAndKeepsTheTransactionUsable(): void
    {
        $this->registerEndpoint(Endpoint::replying(200));
        $firstId = $this->outbox->enqueue(self::TENANT, Make::event(), "key\0a");
        $otherJob = new JobEvent('job-2', JobEventType::Completed, [], new DateTimeImmutable());

        $this->pdo->beginTransaction();
        self::assertSame($firstId, $this->outbox->enqueue(self::TENANT, Make::event(['other data']), "key\0a"));
        foreach ([$otherJob, Make::event(type: JobEventType::Failed)] as $event) {
            $enqueue = fn () => $this->outbox->enqueue(self::TENANT, $event, "key\0a");
            self::assertThrows(InvalidArgumentException::class, 'idempotency key', $enqueue);
        }
        self::assertNotSame($firstId, $this->outbox->enqueue('other tenant', $otherJob, "key\0a"));
        self::assertNotSame($firstId, $this->outbox->enqueue(self::TENANT, Make::event(), "key\0b"));
        $this->pdo->commit();

        self::assertSame([['pending 0' => 2], 3], [$this->countStates(), $this->countRows('events')]);
    }

    /** @dataProvider serverEngines */
    public function testWritesSucceedOnRowsThatAreNewerThanTheCallersSnapshot(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(200));
        $this->enqueueEvents(1);
        [$delivery] = $this->listDeliveries();
        $other = $this->database->createOutbox();
        $this->pdo->beginTransaction();
        $this->countRows('events');
        $eventId = $other->enqueue(self::TENANT, Make::event(), 'key');
        $other->rotateSecret(self::TENANT, 'r1', 'a new secret');
        $this->drainOutbox($other);
        $other->enqueue(self::TENANT, Make::event());

        self::assertSame($eventId, $this->outbox->enqueue(self::TENANT, Make::event(), 'key'));
        self::assertTrue($this->outbox->resendDelivery(self::TENANT, $delivery->deliveryId));
        $this->registerEndpoint($endpoint);
        self::assertTrue($this->outbox->unregister(self::TENANT, 'r1'));
        $this->pdo->commit();

        self::assertSame(['dead_lettered 0' => 1, 'dead_lettered 1' => 1, 'delivered 1' => 1], $this->countStates());
    }

    /** @dataProvider engines */
    public function testConcurrentProcessesMigrateRegisterAndAgreeOnEachKey(Engine $engine): void
    {
        $database = TestDatabase::create($engine);
        $code = <<<'PHP'
            use NextPDF\Webhook\Tests\Support\{Database\TestDatabase, Make};
            $outbox = new NextPDF\Enterprise\Webhook\WebhookOutbox($pdo = new PDO($argv[1]), TestDatabase::KEY);
            @time_sleep_until((float) $argv[2]);
            $outbox->migrate();
            $outbox->register(Make::TENANT, Make::registration('https://hooks.example.com/'));
            foreach (range(1, 20) as $key) {
                $pdo->beginTransaction();
                echo $outbox->enqueue(Make::TENANT, Make::event(), "$key");
                $pdo->commit();
            }
            PHP;
        $arguments = [$database->dsn, (string) (microtime(true) + 0.5)];

        $children = array_map(static fn () => PhpProcess::code($code, $arguments), range(1, 4));

        $outputs = array_map(static fn (PhpProcess $child) => $child->wait()->output() . $child->errors(), $children);
        self::assertSame(array_fill(0, 4, $outputs[0]), $outputs);
        $this->useDatabase($database);
        self::assertSame(['pending 0' => 20], $this->countStates());
    }

    /** @dataProvider engines */
    public function testInvalidInputThrowsBeforeAnythingIsWritten(): void
    {
        $this->registerEndpoint(Endpoint::replying(200));
        $longId = str_repeat('x', 256);
        $longJob = new JobEvent($longId, JobEventType::Completed, [], new DateTimeImmutable());

        foreach (
            [
                [ValueError::class, 'empty', [self::TENANT, Make::event(), '']],
                [ValueError::class, 'idempotency key', [self::TENANT, Make::event(), $longId]],
                [ValueError::class, 'tenant id', [$longId, Make::event()]],
                [ValueError::class, 'job id', [self::TENANT, $longJob]],
                [JsonException::class, 'UTF-8', [self::TENANT, Make::event(["\xff"])]],
            ] as [$class, $message, $arguments]
        ) {
            self::assertThrows($class, $message, fn () => $this->outbox->enqueue(...$arguments));
        }

        self::assertSame([0, 0], [$this->countRows('events'), $this->countRows('idempotency_keys')]);
    }

    /** @dataProvider engines */
    public function testABodyOf16MibIsDeliveredAndOneByteMoreIsRefused(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::unrecorded(200));
        // Each quote is escaped in JSON, and again in SQL.
        $text = str_repeat('"', 4 << 20);
        $text .= str_repeat('x', (16 << 20) - strlen(Make::payload([$text])->toJson()));

        $enqueue = fn () => $this->outbox->enqueue(self::TENANT, Make::event(["$text."]));
        self::assertThrows(ValueError::class, '16 MiB', $enqueue);
        $this->outbox->enqueue(self::TENANT, Make::event([$text]));
        $this->drainOutbox();

        [$record] = $this->listDeliveries();
        self::assertSame([1, 16 << 20], [$endpoint->count(), strlen($record->body)]);
        self::assertTrue(json_decode($record->body)->data === [$text]);
    }

    /** @dataProvider engines */
    public function testAFailedInsertReachesTheCallerAndLeavesNoDeliveryOrKey(Engine $engine): void
    {
        $this->registerEndpoint(Endpoint::replying(200));
        $this->pdo->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_SILENT);
        $this->pdo->exec('ALTER TABLE webhook_deliveries RENAME TO renamed');
        $enqueue = fn () => $this->outbox->enqueue(self::TENANT, Make::event(), 'key');

        self::assertThrows(PDOException::class, 'webhook_deliveries', $enqueue);
        self::assertFalse($this->pdo->inTransaction());
        $this->pdo->beginTransaction();
        self::assertThrows(PDOException::class, 'webhook_deliveries', $enqueue);
        self::assertTrue($this->pdo->commit());

        $this->pdo->exec('ALTER TABLE renamed RENAME TO webhook_deliveries');
        self::assertSame([0, 0], [$this->countRows('events'), $this->countRows('idempotency_keys')]);
        $enqueue();
        self::assertSame(['pending 0' => 1], $this->countStates());
    }

    /** @dataProvider attributeSets */
    public function testAnyPdoConfigurationWorksAndIsLeftAsItWas(Engine $engine, array $attributes): void
    {
        if ($engine !== Engine::SQLite) {
            // One set has emulation on, and the other off.
            $attributes[PDO::ATTR_EMULATE_PREPARES] = isset($attributes[PDO::ATTR_CASE]);
        }
        $pdo = $this->database->connect($attributes);
        $readAttributes = static fn (): array => array_map($pdo->getAttribute(...), array_keys($attributes));
        $expectedAttributes = $readAttributes();
        $this->outbox = $this->database->createOutbox($pdo);
        $endpoint = $this->registerEndpoint(Endpoint::replying(503, 200), '');

        foreach (['a', 'a', null, null] as $key) {
            $this->outbox->enqueue(self::TENANT, Make::event(['?', "'", '\\']), $key);
        }
        $this->drainOutbox();

        self::assertSame(['delivered 1' => 2, 'delivered 2' => 1], $this->countStates());
        self::assertSame(['?', "'", '\\'], json_decode($endpoint->requests()[0]->body)->data);
        self::assertSame([''], array_column($this->outbox->activeRegistrations(self::TENANT), 'id'));
        self::assertSame([$expectedAttributes, false], [$readAttributes(), $pdo->inTransaction()]);
    }

    public static function attributeSets(): iterable
    {
        return self::cross(self::engines(), [
            'silent' => [[
                PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT,
                PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_OBJ,
                PDO::ATTR_CASE => PDO::CASE_UPPER,
                PDO::ATTR_ORACLE_NULLS => PDO::NULL_TO_STRING,
                PDO::ATTR_STRINGIFY_FETCHES => true,
            ]],
            'warning' => [[
                PDO::ATTR_ERRMODE => PDO::ERRMODE_WARNING,
                PDO::ATTR_ORACLE_NULLS => PDO::NULL_EMPTY_STRING,
            ]],
        ]);
    }

    /** @dataProvider engines */
    public function testEachMethodAsksTheClosureForTheCurrentPdo(): void
    {
        $this->registerEndpoint(Endpoint::replying(200));
        [$flags, $pdo] = [[], null];
        $outbox = new WebhookOutbox(static function (bool $reconnect) use (&$flags, &$pdo): PDO {
            $flags[] = $reconnect;

            return $pdo;
        }, TestDatabase::KEY);

        foreach (['commit', 'rollBack', 'commit'] as $end) {
            ($pdo = $this->database->connect())->beginTransaction();
            array_map(static fn () => $outbox->enqueue(self::TENANT, Make::event()), range(1, 3));
            $pdo->$end();
        }

        self::assertSame([array_fill(0, 9, false), ['pending 0' => 6]], [$flags, $this->countStates()]);
    }

    /** @dataProvider engines */
    public function testAnEventReachesMoreSubscribersThanOneStatementHolds(): void
    {
        $endpoint = Endpoint::replying(200);
        $this->pdo->beginTransaction();
        array_map(fn (int $index) => $this->registerEndpoint($endpoint, "r$index"), range(1, 450));
        $this->pdo->commit();

        $this->enqueueEvents(1);
        $this->set('concurrency', 32);
        $this->drainOutbox();

        self::assertCount(450, array_unique(array_map(static fn ($it) => $it->deliveryId(), $endpoint->requests())));
        self::assertSame([450, ['delivered 1' => 450]], [$endpoint->count(), $this->countStates()]);
    }

    /** A wait for a lock then fails the test quickly. */
    private function limitLockWaits(): void
    {
        $this->pdo->exec($this->database->engine === Engine::MariaDB
            ? 'SET innodb_lock_wait_timeout = 1'
            : "SET lock_timeout = '1s'");
    }
}
