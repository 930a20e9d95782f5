<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\FastCgi;

use NextPDF\Webhook\Tests\Support\Network\Wait;
use NextPDF\Webhook\Tests\Support\PhpProcess;
use RuntimeException;

/**
 * One FastCGI worker of the running PHP, which stops when the object goes. It is php-fpm where this
 * PHP has one, and php-cgi otherwise. Requests need cgi-fcgi, from Debian's libfcgi-bin.
 *
 *     $pool = Pool::start(['nextpdf_webhook.transport' => 'native']);
 *     $body = $pool->request(__DIR__ . '/page.php', ['url' => $url]);
 */
final class Pool
{
    private function __construct(private readonly PhpProcess $server, private readonly string $directory)
    {
    }

    public function __destruct()
    {
        // Killing php-fpm outright would orphan its worker.
        $this->server->signal(SIGTERM);
        Wait::until(fn (): bool => !$this->server->isRunning());
        array_map(unlink(...), glob("$this->directory/*"));
        rmdir($this->directory);
    }

    /**
     * @param array<string, string|int|float> $ini On top of what PHP_INI_SCAN_DIR gives.
     * @param bool $extension False leaves out the extension that php-tests/run loads.
     */
    public static function start(array $ini = [], bool $extension = true): self
    {
        $directory = sys_get_temp_dir() . '/webhook-pool-' . bin2hex(random_bytes(6));
        $command = self::command($directory);
        foreach ($ini + ['html_errors' => 0] as $name => $value) {
            array_push($command, '-d', "$name=\"$value\"");
        }
        mkdir($directory);
        file_put_contents("$directory/fpm.conf", self::fpmConfiguration($directory));
        $server = PhpProcess::start(
            '-r',
            ['pcntl_exec($argv[1], array_slice($argv, 2));', '--', ...$command],
            env: ['PHP_FCGI_MAX_REQUESTS' => '0'],
            extension: $extension,
        );
        $pool = new self($server, $directory);
        Wait::until(static fn (): bool => file_exists("$directory/socket") || !$server->isRunning(), 30);

        return file_exists("$directory/socket") ? $pool : throw new RuntimeException("No pool: {$pool->log()}");
    }

    /** The php-fpm that PHP_FPM names, or else the one installed with the running PHP. */
    public static function fpm(): ?string
    {
        return getenv('PHP_FPM') ?: self::sibling('sbin/php-fpm');
    }

    /** False for a PHP that was built with neither php-fpm nor php-cgi. */
    public static function isAvailable(): bool
    {
        return (self::fpm() ?? self::sibling('bin/php-cgi')) !== null;
    }

    /**
     * Runs a script and returns its output, without the headers.
     *
     * @param array<string, mixed> $query The script's $_GET.
     * @param array<string, string> $parameters More FastCGI parameters, such as php-fpm's PHP_VALUE.
     */
    public function request(string $script, array $query = [], array $parameters = [], int $deadline = 120): string
    {
        $parameters += [
            'SCRIPT_FILENAME' => realpath($script),
            'QUERY_STRING' => http_build_query($query),
            'REQUEST_METHOD' => 'GET',
            'REDIRECT_STATUS' => '200',
            'PATH' => getenv('PATH'),
        ];
        $client = proc_open(
            ['timeout', (string) $deadline, 'cgi-fcgi', '-bind', '-connect', $this->socket()],
            [['file', '/dev/null', 'r'], ['pipe', 'w'], ['file', "$this->directory/log", 'a']],
            $pipes,
            env_vars: $parameters,
        );
        $response = stream_get_contents($pipes[1]);
        proc_close($client);

        return explode("\r\n\r\n", $response, 2)[1] ?? throw new RuntimeException("No response: {$this->log()}");
    }

    public function socket(): string
    {
        return "$this->directory/socket";
    }

    /** Asks php-fpm for a graceful reload, and returns at once. */
    public function reload(): void
    {
        $this->server->signal(SIGUSR2);
    }

    /** What the server and its scripts have written to standard error. */
    public function log(): string
    {
        $file = "$this->directory/log";

        return $this->server->output() . $this->server->errors() . (is_file($file) ? file_get_contents($file) : '');
    }

    /** @return list<string> */
    private static function command(string $directory): array
    {
        if (self::fpm() !== null) {
            return [self::fpm(), '--nodaemonize', '--allow-to-run-as-root', '--fpm-config', "$directory/fpm.conf"];
        }
        $cgi = self::sibling('bin/php-cgi') ?? throw new RuntimeException('This PHP has no php-fpm or php-cgi');

        return [$cgi, '-b', "$directory/socket"];
    }

    private static function fpmConfiguration(string $directory): string
    {
        return <<<INI
            error_log = $directory/log
            process_control_timeout = 30
            [test]
            listen = $directory/socket
            pm = static
            pm.max_children = 1
            clear_env = no
            catch_workers_output = yes
            INI;
    }

    /** Debian puts the version after each name: bin/php8.2, sbin/php-fpm8.2. */
    private static function sibling(string $program): ?string
    {
        $path = dirname(PHP_BINARY, 2) . "/$program" . substr(basename(PHP_BINARY), strlen('php'));

        return is_executable($path) ? $path : null;
    }
}
