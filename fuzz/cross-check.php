<?php

/**
 * Usage: cross-check.php FILE, which holds the fuzzer's lines of host, port and passed-on URL.
 * Fails if one of PHP's parsers reads another host or port. Refusing a URL is safe, and only counted.
 */

declare(strict_types=1);

use Psr\Http\Message\UriInterface;

require __DIR__ . '/../php-tests/autoload.php';

const MAX_SHOWN = 20;

/** @return array{?string, ?int} */
function hostAndPort(UriInterface $uri): array
{
    // Symfony and curl parse the library's own rendering again, so that must agree too.
    $parts = parse_url((string) $uri) ?: throw new InvalidArgumentException();

    return ($parts['host'] ?? null) === $uri->getHost() ? [$uri->getHost(), $uri->getPort()] : [null, null];
}

$parsers = [
    'parse_url' => static function (string $url): array {
        $parts = parse_url($url) ?: throw new InvalidArgumentException();

        return [$parts['host'] ?? null, $parts['port'] ?? null];
    },
    'Guzzle' => static fn (string $url): array => hostAndPort(new GuzzleHttp\Psr7\Uri($url)),
    'Nyholm' => static fn (string $url): array => hostAndPort(new Nyholm\Psr7\Uri($url)),
];

$lines = file($argv[1], FILE_IGNORE_NEW_LINES);
$hasFailed = false;
foreach ($parsers as $name => $parse) {
    $agreed = $refused = $misread = 0;
    foreach ($lines as $line) {
        [$host, $port, $url] = explode("\t", $line, 3);
        try {
            $read = $parse($url);
        } catch (InvalidArgumentException) {
            $refused++;
            continue;
        }
        if ([strtolower($read[0] ?? ''), $read[1] ?? 443] === [$host, (int) $port]) {
            $agreed++;
        } elseif (++$misread <= MAX_SHOWN) {
            printf("%s reads %s, not %s:%s, from %s\n", $name, json_encode($read), $host, $port, $url);
        }
    }
    echo "$name: $agreed agreed, $refused refused, $misread misread\n";
    $hasFailed = $hasFailed || $misread > 0 || $agreed === 0;
}
exit((int) $hasFailed);
