<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Outbox;

use NextPDF\Enterprise\Webhook\WebhookDeliveryStatus;
use NextPDF\Webhook\Tests\Lifecycle\Support\Soak;
use NextPDF\Webhook\Tests\Support\Database\DatabaseServer;
use NextPDF\Webhook\Tests\Support\Database\Engine;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Fault;
use NextPDF\Webhook\Tests\Support\Network\Reply;
use NextPDF\Webhook\Tests\Support\Network\Wait;
use NextPDF\Webhook\Tests\Support\PhpProcess;

/** Everything fails at once, and the result is checked against the receiver's log. */
final class ChaosTest extends OutboxTestCase
{
    private const TENANT_COUNT = 3;
    private const ENDPOINTS_PER_TENANT = 10;
    private const PRODUCER_COUNT = 3;
    /** Longer than a lease. */
    private const PAUSE_SECONDS = 18;

    /** @dataProvider engines */
    public function testEveryCommittedDeliveryArrivesOrIsADeadLetterAndNoRolledBackOneArrives(Engine $engine): void
    {
        mt_srand(1);
        $replies = [...array_fill(0, 30, 200), 503, 500, 404, new Reply(fault: Fault::HangUp), new Reply(delay: 0.2)];
        $endpoint = Endpoint::random(1, ...$replies);
        $tenants = array_map(static fn (int $index): string => "tenant$index", range(1, self::TENANT_COUNT));
        foreach ($tenants as $tenant) {
            for ($index = 0; $index < self::ENDPOINTS_PER_TENANT; $index++) {
                $this->registerEndpoint($endpoint, "r$index", $tenant);
            }
        }
        $deliveryCount = Soak::size(6000, 100_000);
        $eventCount = (int) ceil($deliveryCount / self::ENDPOINTS_PER_TENANT / self::PRODUCER_COUNT);
        $startProducer = fn (int $seed): PhpProcess => PhpProcess::start(
            __DIR__ . '/scripts/producer.php',
            [$this->database->dsn, $seed, $eventCount, self::TENANT_COUNT],
        );
        $startWorker = fn (): PhpProcess => $this->startWorker(ini: ['nextpdf_webhook.concurrency' => 64]);
        $workers = array_map($startWorker, range(1, 3));
        $producers = array_map($startProducer, range(1, self::PRODUCER_COUNT));

        $faults = ['kill', 'restart', 'pause', ...(Soak::isOn() ? ['kill', 'restart', 'kill'] : [])];
        foreach ($faults as $step => $fault) {
            $endpoint->waitForRequests(intdiv(($step + 1) * $deliveryCount, 10), 300);
            $index = $step % 3;
            if ($fault === 'kill') {
                $workers[$index]->signal(SIGKILL);
                $workers[$index] = $startWorker();
            } elseif ($fault === 'pause') {
                $workers[$index]->signal(SIGSTOP);
                sleep(self::PAUSE_SECONDS);
                $workers[$index]->signal(SIGCONT);
            } elseif ($engine !== Engine::SQLite) {
                DatabaseServer::getInstance($engine->name)->stopProcess();
                DatabaseServer::getInstance($engine->name)->startProcess();
            }
        }
        $log = implode('', array_map(static fn (PhpProcess $producer) => $producer->wait(600)->output(), $producers));
        $this->useDatabase($this->database);
        $isDrained = fn (): bool => usleep(200_000) ?? $this->countRows('deliveries', 'status = 0') === 0;
        self::assertTrue(Wait::until($isDrained, 300));

        foreach ([...$producers, ...$workers] as $process) {
            // The driver warns of the message with which MySQL closes the paused worker's connection.
            self::assertSame('', preg_replace('/^Warning: Packets out of order.*\n/m', '', $process->errors()));
        }
        $this->assertLogsAgree($log, $endpoint, $tenants, $deliveryCount);
    }

    private function assertLogsAgree(string $log, Endpoint $endpoint, array $tenants, int $minimumCount): void
    {
        [$bodies, $acceptedIds, $finishedCounts, $faults] = [[], [], [], []];
        foreach ($endpoint->requests() as $request) {
            $id = $request->deliveryId();
            $bodies[$id] ??= $request->body;
            $isValid = $request->isSignedWith(Make::SECRET) && $bodies[$id] === $request->body;
            $isValid || $faults[] = "$id is invalid";
            $request->status === 200 && $acceptedIds[$id] = true;
            $finishedCounts[json_decode($request->body)->job_id] = 0;
        }
        foreach ($tenants as $tenant) {
            foreach ($this->outbox->findDeliveries($tenant) as $record) {
                $isFinished = $record->status === WebhookDeliveryStatus::DeadLettered
                    || isset($acceptedIds[$record->deliveryId]);
                $isFinished || $faults[] = "$record->deliveryId never arrived";
                $finishedCounts[$record->jobId] = ($finishedCounts[$record->jobId] ?? 0) + 1;
            }
        }
        $expectedCounts = ['committed' => [self::ENDPOINTS_PER_TENANT], 'rolled-back' => [null]];
        $expectedCounts['unknown'] = [self::ENDPOINTS_PER_TENANT, null];
        foreach (explode("\n", trim($log)) as $line) {
            [$jobId, , $state] = explode(' ', $line);
            in_array($finishedCounts[$jobId] ?? null, $expectedCounts[$state], true) || $faults[] = $line;
        }

        self::assertSame([], array_slice($faults, 0, 10));
        self::assertGreaterThanOrEqual($minimumCount, array_sum($finishedCounts));
        self::assertGreaterThan(0.9 * $minimumCount, count($acceptedIds));
        self::assertStringContainsString('rolled-back', $log);
    }
}
