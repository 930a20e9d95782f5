<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Integrations;

use NextPDF\Enterprise\Webhook\WebhookOutbox;
use NextPDF\Webhook\Tests\Support\Database\Engine;
use NextPDF\Webhook\Tests\Support\Database\TestDatabase;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Manual;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\PhpProcess;
use PDOException;

/** What holds in both frameworks, in an application that has the manual's samples and no configuration. */
abstract class FrameworkTestCase extends CommandTestCase
{
    /** A comma and spaces, which a list of keys would lose. */
    protected const FRAMEWORK_SECRET = 'a secret, of more than 32 bytes ';

    /** Its name under apps/ and docs/. */
    abstract protected static function getFrameworkName(): string;

    protected function setUp(): void
    {
        parent::setUp();
        $this->outbox = new WebhookOutbox($this->pdo, self::FRAMEWORK_SECRET);
        exec('cp -r ' . __DIR__ . '/apps/' . static::getFrameworkName() . "/. $this->directory");
        preg_match_all('~(\w+)=([^;]*)~', $this->database->dsn, $pairs);
        $connection = array_combine($pairs[1], $pairs[2]);
        [$connection['driver'], $connection['path']] = explode(':', $this->database->dsn, 2);
        $this->environment += [
            'FRAMEWORK_SECRET' => self::FRAMEWORK_SECRET,
            'TEST_CONNECTION' => json_encode($connection),
            'TESTS_DIRECTORY' => dirname(__DIR__),
        ];
    }

    /** @dataProvider engines */
    public function testTheManualsCommandsAndSamplesDeliverAndReportADeadLetter(Engine $engine): void
    {
        $endpoint = Endpoint::replying(200, 404);
        [$migrate, $register, $work] = $this->listManualCommands($endpoint);
        $this->runCommand($migrate);
        preg_match('~whsec_[\w+/=]+~', $this->runCommand($register), $secret);
        $worker = $this->startCommand($work);

        $this->runScript('enqueue');
        $this->waitForStates(['delivered 1' => 1]);
        if ($engine !== Engine::SQLite) {
            $this->terminateOtherConnections();
        }
        $this->runScript('enqueue');
        $this->waitForStates(['dead_lettered 1' => 1, 'delivered 1' => 1]);

        self::assertTrue($endpoint->requests()[0]->isSignedWith($secret[0]));
        self::assertStringStartsWith('Degraded', $this->runCommand('webhook:status', 1));
        $worker->signal(SIGTERM);
        self::assertSame(0, $worker->wait()->exitCode(), $worker->errors());
        self::assertStringContainsString('A webhook was not delivered', $worker->errors());
    }

    /** @dataProvider engines */
    public function testEnqueueJoinsNestedTransactionsAndSurvivesAReconnect(): void
    {
        $this->outbox->migrate();
        $endpoint = $this->registerEndpoint(Endpoint::replying(200));

        $this->runScript('transactions');

        $this->runCommand('webhook:work --stop-when-empty');
        self::assertEqualsCanonicalizing([1, 3, 5, 7], self::listIndices($endpoint));
    }

    public function testKeysComeFromTheEnvironmentFirstAndEachMissingPartHasAMessage(): void
    {
        $this->outbox->migrate();
        $this->registerEndpoint(Endpoint::replying(200));
        $getState = fn (array $environment): string
            => json_decode($this->runCommand('webhook:endpoints acme --json', environment: $environment))[0]->state;

        self::assertSame('active', $getState([]));
        self::assertSame('undecryptable', $getState(['NEXTPDF_WEBHOOK_KEYS' => TestDatabase::KEY]));
        $environments = [['FRAMEWORK_SECRET' => 'short'], ['FRAMEWORK_SECRET' => ''], ['NEXTPDF_WEBHOOK_KEYS' => 'a']];
        foreach ($environments as $environment) {
            $output = $this->runCommand('webhook:work', 1, environment: $environment);
            self::assertStringContainsString('Set NEXTPDF_WEBHOOK_KEYS to', $output);
        }
        self::assertStringContainsString('webhook:replay', $this->runCommand('list', extension: false));
        $output = $this->runCommand('webhook:work', 1, extension: false);
        self::assertStringContainsString('extension=nextpdf_webhook', $output);
    }

    public function testTheReceiverAcceptsOnlyAGenuineRequest(): void
    {
        $this->outbox->migrate();
        $endpoint = $this->registerEndpoint(Endpoint::replying(200));
        $this->outbox->enqueue('acme', Make::event(['spaces' => ' kept ', 'empty' => '']));
        $this->drainOutbox();
        [$request] = $endpoint->requests();
        $receive = fn (string $secrets, string $body, array $headers): string => $this->runScript('receive', [
            'NEXTPDF_WEBHOOK_RECEIVER_SECRETS' => $secrets,
            'TEST_REQUEST' => json_encode([$body, $headers]),
        ]);

        $accepted = $receive('old,' . Make::SECRET, $request->body, $request->headers);
        self::assertSame("202 {$request->deliveryId()}", $accepted);
        self::assertStringStartsWith('401', $receive('old', $request->body, $request->headers));
        self::assertStringStartsWith('401', $receive(Make::SECRET, "$request->body ", $request->headers));
        self::assertStringStartsWith('401', $receive(Make::SECRET, $request->body, []));
        self::assertStringStartsWith('500', $receive('', $request->body, $request->headers));
    }

    public function testTheFakeReplacesTheContainersOutbox(): void
    {
        self::assertSame('1 sent', $this->runScript('fake'));
    }

    /** @return list<list<string>> Without "php" and the script. */
    protected function listManualCommands(Endpoint $endpoint): array
    {
        $convert = static fn (array $words): array
            => str_replace(Manual::SAMPLE_URL, $endpoint->url(), array_slice($words, 2));

        return array_map($convert, Manual::listCommands('docs/' . static::getFrameworkName() . '.md'));
    }

    /** Runs one of the application's scenarios, and returns its standard output. */
    protected function runScript(string $scenario, array $environment = []): string
    {
        $child = PhpProcess::run("$this->directory/scenarios.php", [$scenario], env: $environment + $this->environment);
        self::assertSame(0, $child->exitCode(), $child->output() . $child->errors());

        return $child->output();
    }

    protected function writeFile(string $path, string $contents): void
    {
        is_dir(dirname("$this->directory/$path")) || mkdir(dirname("$this->directory/$path"), recursive: true);
        file_put_contents("$this->directory/$path", $contents);
    }

    private function terminateOtherConnections(): void
    {
        if ($this->database->engine === Engine::PostgreSQL) {
            $condition = 'datname = current_database() AND pid <> pg_backend_pid()';
            $this->queryRows("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE $condition");

            return;
        }
        $condition = 'db = DATABASE() AND id <> CONNECTION_ID()';
        foreach ($this->queryRows("SELECT id FROM information_schema.processlist WHERE $condition") as [$id]) {
            try {
                $this->pdo->exec("KILL $id");
            } catch (PDOException $error) {
                self::assertStringContainsString('Unknown thread id', $error->getMessage());
            }
        }
    }
}
