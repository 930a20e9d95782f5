<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Outbox;

use DateTimeImmutable;
use NextPDF\Webhook\Tests\Support\Database\Engine;
use NextPDF\Webhook\Tests\Support\Database\TestDatabase;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Reply;
use NextPDF\Webhook\Tests\Support\Network\Wait;
use NextPDF\Webhook\Tests\Support\PhpProcess;
use RuntimeException;

/** Replaying, resending, pruning and erasing. */
final class ReplayTest extends OutboxTestCase
{
    /** @dataProvider engines */
    public function testAReplayKeepsIdBodyAndHistoryAndGetsAFreshBudget(): void
    {
        $endpoint = $this->registerEndpoint(Endpoint::replying(500, 500, 404, 500, 500, 200));
        $this->enqueueEvents(1);
        $this->drainOutbox();
        self::assertSame(['dead_lettered 3' => 1], $this->countStates());

        self::assertSame(1, $this->outbox->replayDeadLetters(self::TENANT));
        self::assertSame(['pending 3' => 1], $this->countStates());
        $this->drainOutbox();

        [$delivery] = $this->listDeliveries();
        self::assertSame([$delivery->body], array_unique(array_column($endpoint->requests(), 'body')));
        $attempts = $this->outbox->findAttempts(self::TENANT, $delivery->deliveryId);
        self::assertSame([500, 500, 404, 500, 500, 200], array_column($attempts, 'httpStatus'));
        self::assertSame(0, $this->outbox->replayDeadLetters(self::TENANT));

        self::assertFalse($this->outbox->resendDelivery('other', $delivery->deliveryId));
        self::assertTrue($this->outbox->resendDelivery(self::TENANT, $delivery->deliveryId));
        $this->drainOutbox();
        self::assertSame([['delivered 7' => 1], 7], [$this->countStates(), $endpoint->count()]);
    }

    /** @dataProvider engines */
    public function testAReplaySelectsByEndpointAndTimeAndSkipsDisabledEndpoints(): void
    {
        foreach (['first' => 404, 'second' => 404, 'gone' => 410, 'removed' => 404] as $id => $status) {
            $this->registerEndpoint(Endpoint::replying($status), $id);
        }
        $this->registerEndpoint(Endpoint::replying(404), 'first', 'other');
        $this->enqueueEvents(1, 'other');
        $this->enqueueEvents(1);
        $this->drainOutbox();
        $this->enqueueEvents(2);
        $this->drainOutbox();
        $this->outbox->unregister(self::TENANT, 'removed');
        $replay = fn (mixed ...$filter): int => $this->outbox->replayDeadLetters(self::TENANT, ...$filter);
        [$goneNewest, $goneMiddle, $goneOldest] = $this->listDeliveries(self::TENANT, 'gone');

        self::assertThrows(RuntimeException::class, 'HTTP 410', fn () => $replay('gone'));
        self::assertThrows(RuntimeException::class, 'unregistered', fn () => $replay('removed'));
        $resend = fn () => $this->outbox->resendDelivery(self::TENANT, $goneNewest->deliveryId);
        self::assertThrows(RuntimeException::class, 'HTTP 410', $resend);
        self::assertSame([0, 2, 1, 3], [
            $replay('unknown'),
            $replay('first', since: $goneMiddle->createdAt),
            $replay('second', until: $goneOldest->createdAt),
            $replay(),
        ]);
        self::assertTrue($this->outbox->enableEndpoint(self::TENANT, 'gone'));
        self::assertSame(3, $replay());
        self::assertSame(['dead_lettered 1' => 1], $this->countStates('other'));
    }

    /** @dataProvider engines */
    public function testReplaying100000TakesBoundedMemoryAndDoesNotStallAWorker(): void
    {
        $this->createDeadLetters(100_000);
        $healthy = $this->registerEndpoint(Endpoint::replying(200), 'r1', 'other');
        $worker = $this->startWorker(['policy' => [24, 3600, 3600]]);
        memory_reset_peak_usage();
        [$initialBytes, $counts] = [memory_get_usage(), []];
        $onProgress = function (int $count) use ($healthy, &$counts): void {
            $counts[] = $count;
            match ($count) {
                1000 => $this->enqueueEvents(1, 'other'),
                100_000 => self::assertSame(1, $healthy->count(), 'The worker stalled during the replay'),
                default => null,
            };
        };

        self::assertSame(100_000, $this->outbox->replayDeadLetters(self::TENANT, onProgress: $onProgress));

        self::assertSame(range(1000, 100_000, 1000), $counts);
        self::assertLessThan(4 << 20, memory_get_peak_usage() - $initialBytes);
        self::assertStringNotContainsString('database error', $worker->output());
    }

    /** @dataProvider engines */
    public function testAReplayInsideATransactionIsRolledBackWithIt(): void
    {
        $this->createDeadLetters(2000);
        $this->pdo->beginTransaction();
        self::assertSame(2000, $this->outbox->replayDeadLetters(self::TENANT));
        $this->pdo->rollBack();

        self::assertSame(2000, $this->outbox->getStatistics()->deadLetterCount);
    }

    /** @dataProvider engines */
    public function testPruningDeletesOnlyTheSelectedDeadLetters(): void
    {
        foreach (['accepts' => 200, 'first' => 404, 'second' => 404] as $id => $status) {
            $this->registerEndpoint(Endpoint::replying($status), $id);
        }
        $this->registerEndpoint(Endpoint::replying(404), 'first', 'other');
        array_map($this->enqueueEvents(...), [2, 1], [self::TENANT, 'other']);
        $this->drainOutbox();
        $this->enqueueEvents(1);
        $prune = fn (mixed ...$filter): int => $this->outbox->pruneDeadLetters(self::TENANT, ...$filter);

        self::assertSame([0, 2, 2], [$prune(until: new DateTimeImmutable('-1 hour')), $prune('first'), $prune()]);

        self::assertSame(['delivered 1' => 2, 'pending 0' => 3], $this->countStates());
        self::assertSame([['dead_lettered 1' => 1], 3], [$this->countStates('other'), $this->countRows('attempts')]);
    }

    /** @dataProvider engines */
    public function testErasingATenantLeavesNoRowOfItEvenWithRequestsInFlight(): void
    {
        $slow = $this->registerEndpoint(Endpoint::replying(200, new Reply(delay: 1)));
        $this->outbox->enqueue(self::TENANT, Make::event(), 'key');
        $this->drainOutbox();
        $this->enqueueEvents(1500);
        $worker = $this->startWorker();
        $slow->waitForRequests(2);

        self::assertSame(1501, $this->outbox->eraseTenant(self::TENANT));

        // These must not get the row ids that the worker still holds.
        $other = $this->registerEndpoint(Endpoint::replying(404), 'r1', 'other');
        $this->outbox->enqueue('other', Make::event(), 'key');
        Wait::until(fn (): bool => str_contains($worker->output(), 'dead-lettered'));
        $worker->signal(SIGTERM);
        self::assertSame(0, $worker->wait()->exitCode(), $worker->errors());
        self::assertSame(0, $this->outbox->eraseTenant(self::TENANT));
        $tables = ['endpoints', 'endpoint_states', 'events', 'idempotency_keys', 'deliveries', 'attempts'];
        self::assertSame([1, 1, 1, 1, 1, 1], array_map($this->countRows(...), $tables));
        self::assertSame([['dead_lettered 1' => 1], 1], [$this->countStates('other'), $other->count()]);
    }

    /** @dataProvider serverEngines */
    public function testAnErasureHoldsNoEndpointWhileItWaitsForAWorker(): void
    {
        array_map(fn (string $id) => $this->registerEndpoint(Endpoint::replying(200), $id), ['r1', 'r2']);
        [[$firstId]] = $this->queryRows('SELECT MIN(id) FROM webhook_endpoints');
        ($worker = $this->database->connect())->beginTransaction();
        $worker->exec("UPDATE webhook_endpoint_states SET wakeup_count = 1 WHERE endpoint_id = $firstId");

        $eraser = PhpProcess::code(
            '(new NextPDF\Enterprise\Webhook\WebhookOutbox(new PDO($argv[1]), $argv[2]))->eraseTenant($argv[3]);',
            [$this->database->dsn, TestDatabase::KEY, self::TENANT],
        );

        Wait::until(fn (): bool => usleep(20_000) ?? $this->countRows('endpoint_states') < 2, 20);
        self::assertSame(1, $this->countRows('endpoint_states'));
        $worker->commit();
        self::assertSame([0, 0], [$eraser->wait()->exitCode(), $this->countRows('endpoints')], $eraser->errors());
    }

    /** @dataProvider engines */
    public function testAnErasureDeletesAnEndpointWithoutAState(): void
    {
        array_map(fn (string $id) => $this->registerEndpoint(Endpoint::replying(200), $id), ['r1', 'r2']);
        [[$lastId]] = $this->queryRows('SELECT MAX(id) FROM webhook_endpoints');
        $this->pdo->exec("DELETE FROM webhook_endpoint_states WHERE endpoint_id = $lastId");

        $this->outbox->eraseTenant(self::TENANT);

        self::assertSame([0, 0], [$this->countRows('endpoints'), $this->countRows('endpoint_states')]);
    }

    /** @dataProvider erasedTables */
    public function testAnErasureEndsIfItsSnapshotShowsDeletedRows(Engine $engine, string $table): void
    {
        $this->registerEndpoint(Endpoint::replying(200));
        $this->outbox->enqueue(self::TENANT, Make::event(), 'key');
        $this->pdo->beginTransaction();
        $this->countRows($table);
        $this->database->connect()->exec("DELETE FROM webhook_$table");

        self::assertThrows(RuntimeException::class, 'snapshot', fn () => $this->outbox->eraseTenant(self::TENANT));

        $this->pdo->rollBack();
        $this->outbox->eraseTenant(self::TENANT);
        self::assertSame([0, 0], [$this->countRows('endpoints'), $this->countRows('events')]);
    }

    public static function erasedTables(): iterable
    {
        foreach (['endpoints', 'deliveries', 'idempotency_keys', 'events'] as $table) {
            yield "MariaDB, $table" => [Engine::MariaDB, $table];
        }
    }

    /** Their endpoint fails, so that its circuit breaker opens after a replay. */
    private function createDeadLetters(int $count): void
    {
        $this->registerEndpoint(Endpoint::replying(503));
        $this->enqueueEvents(1000);
        $this->outbox->unregister(self::TENANT, 'r1');
        $this->outbox->enableEndpoint(self::TENANT, 'r1');
        $columns = 'public_id, event_id, endpoint_id, tenant_id, body_size, status, created_at, due_at';
        $copies = implode(' UNION ALL ', array_fill(0, $count / 1000 - 1, 'SELECT 1'));
        $source = "webhook_deliveries, ($copies) copies";
        $this->pdo->exec("INSERT INTO webhook_deliveries ($columns) SELECT $columns FROM $source");
    }
}
