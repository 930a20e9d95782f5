<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network\Server;

use NextPDF\Webhook\Tests\Support\Network\Dns;
use NextPDF\Webhook\Tests\Support\Network\DnsFault;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Listener;
use NextPDF\Webhook\Tests\Support\Network\Records;
use NextPDF\Webhook\Tests\Support\Network\Tally;
use NextPDF\Webhook\Tests\Support\Network\Testbed;
use RuntimeException;

/** The server that Dns scripts, on UDP and TCP. It knows A, AAAA and CNAME, and never asks another. */
final class DnsServer
{
    private const TYPES = [1 => 'A', 28 => 'AAAA'];
    private const CNAME = 5;
    private const HEADER_LENGTH = 12;
    private const LONGEST_DATAGRAM = 512;
    private const LONGEST_CHAIN = 8;
    /** A response, authoritative, with recursion desired and available. */
    private const RESPONSE = 0x8580;
    private const TRUNCATED = 0x0200;
    private const SERVFAIL = 2;
    private const NXDOMAIN = 3;

    public static function listen(int $port): void
    {
        $port = Connection::listen('127.0.0.1', $port, static function (Connection $connection): void {
            while ($query = $connection->read(unpack('n', $connection->read(2))[1])) {
                $response = self::respond($query, overTcp: true) ?? $connection->ignore();
                $connection->write(pack('n', strlen($response)) . $response);
            }
        });
        $udp = stream_socket_server("udp://127.0.0.1:$port", $code, $error, STREAM_SERVER_BIND)
            ?: throw new RuntimeException("Cannot listen on UDP port $port: $error");
        // A fan-out sends hundreds of queries in one burst.
        socket_set_option(socket_import_stream($udp), SOL_SOCKET, SO_RCVBUF, 4 << 20);
        Loop::spawn(static function () use ($udp): void {
            while (Loop::readable($udp)) {
                $response = self::respond(stream_socket_recvfrom($udp, 4096, 0, $peer), overTcp: false);
                if ($response !== null) {
                    stream_socket_sendto($udp, $response, 0, $peer);
                }
            }
        });
        file_put_contents(Testbed::path('ports/dns'), $port);
    }

    /** Null means silence. */
    private static function respond(string $query, bool $overTcp): ?string
    {
        $labels = [];
        for ($offset = self::HEADER_LENGTH; ($length = ord($query[$offset])) > 0; $offset += $length + 1) {
            $labels[] = substr($query, $offset + 1, $length);
        }
        $name = strtolower(implode('.', $labels));
        $type = unpack('n', $query, $offset + 1)[1];
        $family = self::TYPES[$type] ?? 'other';
        if (!$overTcp) {
            Tally::add(Dns::entry($name, $family));
        }

        $answers = [];
        $records = self::records($name, $family);
        $truncated = $records->truncated;
        while ($records->cname !== null && count($answers) < self::LONGEST_CHAIN) {
            $answers[] = self::encodeRecord($name, self::CNAME, $records->ttl, self::encodeName($records->cname));
            $name = $records->cname;
            $records = self::records($name, $family);
        }
        $addresses = ['A' => $records->a, 'AAAA' => $records->aaaa][$family] ?? [];
        if ($addresses === DnsFault::Silence) {
            return null;
        }
        foreach (is_array($addresses) ? $addresses : [] as $address) {
            $answers[] = self::encodeRecord($name, $type, $records->ttl, inet_pton($address));
        }

        $flags = self::RESPONSE | match ($addresses) {
            DnsFault::NxDomain => self::NXDOMAIN,
            DnsFault::ServFail => self::SERVFAIL,
            default => 0,
        };
        $question = substr($query, self::HEADER_LENGTH, $offset + 5 - self::HEADER_LENGTH);
        $size = self::HEADER_LENGTH + strlen($question . implode($answers));
        if (!$overTcp && ($truncated || $size > self::LONGEST_DATAGRAM)) {
            [$flags, $answers] = [$flags | self::TRUNCATED, []];
        }

        return substr($query, 0, 2) . pack('n5', $flags, 1, count($answers), 0, 0) . $question . implode($answers);
    }

    private static function records(string $name, string $family): Records
    {
        $file = Testbed::path(Dns::entry($name, 'script'));
        if (is_file($file)) {
            $script = unserialize(file_get_contents($file));

            return $script[max(1, min(Dns::queries($name, $family), count($script))) - 1];
        }

        return match (true) {
            str_ends_with($name, '.' . Endpoint::DOMAIN) => new Records([Listener::ADDRESS], ttl: 30),
            in_array($name, Dns::PUBLIC_NAMES, true) => new Records([Dns::PUBLIC_ADDRESS], ttl: 30),
            default => new Records(DnsFault::NxDomain, DnsFault::NxDomain),
        };
    }

    private static function encodeRecord(string $name, int $type, int $ttl, string $data): string
    {
        return self::encodeName($name) . pack('nnNn', $type, 1, $ttl, strlen($data)) . $data;
    }

    private static function encodeName(string $name): string
    {
        $labels = array_map(static fn (string $label): string => chr(strlen($label)) . $label, explode('.', $name));

        return implode($labels) . "\0";
    }
}
