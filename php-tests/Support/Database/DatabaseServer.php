<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Database;

use NextPDF\Webhook\Tests\Support\Network\FreePort;
use NextPDF\Webhook\Tests\Support\Network\Testbed;
use NextPDF\Webhook\Tests\Support\Network\Wait;
use PDO;
use PDOException;
use RuntimeException;

/**
 * A PostgreSQL, MariaDB or PgBouncer on loopback. It ends with the process that started it.
 * In the environment, MYSQLD names a MySQL to use in MariaDB's place, and PG_BINDIR another PostgreSQL.
 */
final class DatabaseServer
{
    /** PostgreSQL and PgBouncer refuse to run as root. */
    private const WRAPPER = ['unshare', '--map-user=65534', '--map-group=65534', 'setpriv', '--pdeathsig=KILL'];

    /** @var array<string, self> */
    private static array $instances = [];
    /** @var ?resource */
    private $process = null;
    private readonly string $directory;
    private readonly int $port;

    /** @param bool $isDurable False turns fsync off, which only a power failure would reveal. */
    private function __construct(private readonly string $name, private readonly bool $isDurable)
    {
        $this->directory = Testbed::path($name);
        $this->port = FreePort::find();
        mkdir($this->directory);
        if ($name === Engine::PostgreSQL->name) {
            $this->runCommand([self::findPostgresProgram('initdb'), '-NU', 'root', '-E', 'UTF8', $this->directory]);
        } elseif ($name === Engine::MariaDB->name && getenv('MYSQLD')) {
            $this->runCommand([getenv('MYSQLD'), '--no-defaults', '--initialize-insecure', "-h$this->directory"]);
        } elseif ($name === Engine::MariaDB->name) {
            $this->runCommand(['mariadb-install-db', '--no-defaults', "--datadir=$this->directory", '--skip-test-db']);
        }
        $this->startProcess();
        file_put_contents(Testbed::path("ports/$name"), $this->port);
    }

    public function __destruct()
    {
        $this->stopProcess();
    }

    /** @param string $name An engine's name, or "PgBouncer". */
    public static function getInstance(string $name, bool $isDurable = false): self
    {
        return self::$instances[$name] ??= new self($name, $isDurable);
    }

    /** Starts the server, unless another process has. */
    public static function getDsn(string $name, string $database, ?int $port = null): string
    {
        $port ??= is_file(Testbed::path("ports/$name")) ? Testbed::port($name) : self::getInstance($name)->port;
        $driver = $name === Engine::MariaDB->name ? 'mysql:charset=utf8mb4;' : 'pgsql:';

        return "{$driver}host=127.0.0.1;port=$port;user=root;dbname=$database";
    }

    public static function connectAsAdministrator(string $name, ?int $port = null): PDO
    {
        return new PDO(self::getDsn($name, $name === Engine::MariaDB->name ? 'mysql' : 'postgres', $port));
    }

    /** As a crash does: the next start runs recovery. */
    public function stopProcess(): void
    {
        if ($this->process !== null) {
            proc_terminate($this->process, $this->name === Engine::PostgreSQL->name ? SIGQUIT : SIGKILL);
            proc_close($this->process);
            $this->process = null;
        }
    }

    public function startProcess(): void
    {
        $log = ['file', "$this->directory.log", 'a'];
        $this->process = proc_open([...self::WRAPPER, ...$this->buildCommand()], [1 => $log, $log], $pipes);
        $isReady = function (): bool {
            try {
                return (bool) @self::connectAsAdministrator($this->name, $this->port);
            } catch (PDOException) {
                usleep(30_000);

                return false;
            }
        };
        if (!Wait::until($isReady, 120)) {
            throw new RuntimeException("$this->name did not start: " . file_get_contents("$this->directory.log"));
        }
    }

    /** @return list<string> */
    private function buildCommand(): array
    {
        if ($this->name === Engine::PostgreSQL->name) {
            $options = ['-D', $this->directory, '-k', '', '-h', '127.0.0.1', '-p', "$this->port"];

            return [self::findPostgresProgram('postgres'), ...$options, ...($this->isDurable ? [] : ['-F'])];
        }
        if ($this->name === Engine::MariaDB->name) {
            return [
                getenv('MYSQLD') ?: '/usr/sbin/mariadbd', '--no-defaults', "--datadir=$this->directory",
                '--bind-address=127.0.0.1', "--port=$this->port", "--socket=$this->directory.sock",
                // MySQL does not listen on TCP without its grant tables.
                ...(getenv('MYSQLD') ? ['--mysqlx=OFF'] : ['--skip-grant-tables', '--skip-name-resolve']),
                '--innodb-flush-log-at-trx-commit=' . ($this->isDurable ? 1 : 2),
            ];
        }
        preg_match('/port=\d+/', self::getDsn(Engine::PostgreSQL->name, ''), $serverPort);
        // Round robin gives each transaction another server connection.
        file_put_contents("$this->directory/pgbouncer.ini", <<<INI
            [databases]
            * = host=127.0.0.1 $serverPort[0] user=root
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = $this->port
            unix_socket_dir =
            auth_type = any
            pool_mode = transaction
            server_round_robin = 1
            server_idle_timeout = 2
            server_login_retry = 1
            INI);

        return ['/usr/sbin/pgbouncer', "$this->directory/pgbouncer.ini"];
    }

    /** @param list<string> $command */
    private function runCommand(array $command): void
    {
        $commandLine = implode(' ', array_map(escapeshellarg(...), [...self::WRAPPER, ...$command]));
        exec("$commandLine 2>&1", $output, $exitCode);
        if ($exitCode !== 0) {
            throw new RuntimeException(implode("\n", $output));
        }
    }

    private static function findPostgresProgram(string $name): string
    {
        return glob((getenv('PG_BINDIR') ?: '/usr/lib/postgresql/*/bin') . "/$name")[0] ?? $name;
    }
}
