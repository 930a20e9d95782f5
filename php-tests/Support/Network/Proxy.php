<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

use RuntimeException;

/** A tinyproxy, on a loopback address that the gate forbids to receivers. It runs until the object goes. */
final class Proxy
{
    public readonly int $port;
    private readonly string $log;
    /** @var resource */
    private $process;

    /** @param ?string $password Demanded of the user "tenant". */
    public function __construct(?string $password = null)
    {
        $probe = stream_socket_server('tcp://127.0.0.1:0');
        $this->port = parse_url('tcp://' . stream_socket_get_name($probe, false), PHP_URL_PORT);
        fclose($probe);

        $this->log = tempnam(Testbed::path(''), 'proxy');
        $credentials = $password === null ? '' : "BasicAuth tenant $password\n";
        file_put_contents("$this->log.conf", "Listen 127.0.0.1\nPort $this->port\nLogLevel Info\n$credentials");
        $output = ['file', $this->log, 'a'];
        $this->process = proc_open(['tinyproxy', '-d', '-c', "$this->log.conf"], [1 => $output, $output], $pipes);
        if (!Wait::until(fn (): bool => str_contains(file_get_contents($this->log), 'Accepting connections'))) {
            throw new RuntimeException('tinyproxy did not start: ' . file_get_contents($this->log));
        }
    }

    public function __destruct()
    {
        proc_terminate($this->process, SIGKILL);
        proc_close($this->process);
    }

    /** @param string $userinfo With its "@". */
    public function url(string $userinfo = ''): string
    {
        return "http://{$userinfo}127.0.0.1:$this->port";
    }

    /** @return list<string> The host:port of each CONNECT so far. */
    public function tunnels(): array
    {
        preg_match_all('~: CONNECT (\S+) HTTP/~', file_get_contents($this->log), $matches);

        return $matches[1];
    }
}
