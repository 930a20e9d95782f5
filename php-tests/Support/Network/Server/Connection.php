<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network\Server;

use RuntimeException;
use Socket;

/** An accepted TCP connection, with calls that read as blocking but yield to the Loop. */
final class Connection
{
    /** Seconds that a client may keep us waiting. */
    public const PATIENCE = 60;
    /** stream_select() takes descriptors below 1024, so past this many, idle connections are closed. */
    private const CROWDED = 700;
    private const FULL = 950;

    private static int $open = 0;
    private string $buffer = '';
    private readonly Socket $socket;

    /** @param resource $stream */
    private function __construct(private $stream)
    {
        // PHP does not give out the socket once TLS has begun.
        $this->socket = socket_import_stream($stream);
        socket_set_option($this->socket, SOL_TCP, TCP_NODELAY, 1);
        stream_set_blocking($stream, false);
    }

    /**
     * Serves each connection to this address in a task of its own.
     *
     * @param callable(self): void $serve
     * @param array<string, mixed> $tls Options of the "ssl" stream context.
     * @return int The port.
     */
    public static function listen(string $address, int $port, callable $serve, array $tls = []): int
    {
        $context = stream_context_create(['socket' => ['backlog' => 1024], 'ssl' => $tls]);
        $server = @stream_socket_server("tcp://$address:$port", $code, $error, context: $context)
            ?: throw new RuntimeException("Cannot listen on $address:$port: $error");
        Loop::spawn(static function () use ($server, $serve): void {
            while (Loop::readable($server)) {
                while (self::$open < self::FULL && ($stream = @stream_socket_accept($server, 0))) {
                    Loop::spawn(static fn () => (new self($stream))->run($serve));
                }
            }
        });

        return parse_url('tcp://' . stream_socket_get_name($server, false), PHP_URL_PORT);
    }

    public function id(): int
    {
        return get_resource_id($this->stream);
    }

    public function localAddress(): string
    {
        socket_getsockname($this->socket, $address);

        return $address;
    }

    public function startTls(int $method): void
    {
        do {
            $this->await();
            $started = @stream_socket_enable_crypto($this->stream, true, $method);
        } while ($started === 0);
        if (!$started) {
            throw new Disconnected();
        }
    }

    /** Reads up to the delimiter, and drops that. */
    public function readUntil(string $delimiter): string
    {
        while (($length = strpos($this->buffer, $delimiter)) === false) {
            $this->fill();
        }

        return substr($this->read($length + strlen($delimiter)), 0, $length);
    }

    public function read(int $length): string
    {
        while (strlen($this->buffer) < $length) {
            $this->fill();
        }
        [$bytes, $this->buffer] = [substr($this->buffer, 0, $length), substr($this->buffer, $length)];

        return $bytes;
    }

    public function write(string $bytes): void
    {
        for ($sent = 0; $sent < strlen($bytes); $sent += $written) {
            error_clear_last();
            $written = (int) @fwrite($this->stream, substr($bytes, $sent, 16384));
            if ($written > 0) {
                continue;
            }
            // Only the warning tells a broken TLS stream from a full one.
            if (error_get_last() !== null || feof($this->stream) || !Loop::writable($this->stream, self::PATIENCE)) {
                throw new Disconnected();
            }
        }
    }

    /** Discards whatever comes until the client leaves. */
    public function ignore(): never
    {
        $this->read(PHP_INT_MAX);

        throw new Disconnected();
    }

    /** Closes with a TCP reset. */
    public function reset(): never
    {
        socket_set_option($this->socket, SOL_SOCKET, SO_LINGER, ['l_onoff' => 1, 'l_linger' => 0]);

        throw new Disconnected();
    }

    private function run(callable $serve): void
    {
        self::$open++;
        try {
            $serve($this);
        } catch (Disconnected) {
            // The ordinary end of a connection.
        }
        self::$open--;
        @fclose($this->stream);
    }

    private function fill(): void
    {
        while (($bytes = (string) @fread($this->stream, 65536)) === '') {
            if (feof($this->stream)) {
                throw new Disconnected();
            }
            $this->await();
        }
        $this->buffer .= $bytes;
    }

    private function await(): void
    {
        for ($waited = 1; !Loop::readable($this->stream, 1); $waited++) {
            if ($waited >= self::PATIENCE || self::$open > self::CROWDED) {
                throw new Disconnected();
            }
        }
    }
}
