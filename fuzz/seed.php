<?php

/** Usage: seed.php DIRECTORY. Writes the fuzzer's first inputs, one to a file. */

declare(strict_types=1);

$vectors = file(__DIR__ . '/../php-tests/fixtures/vectors/egress-urls.jsonl');
$urls = array_map(static fn (string $line): string => json_decode($line, flags: JSON_THROW_ON_ERROR)->url, $vectors);

// Parsers part ways where the pieces of an authority meet, and coverage of our rules cannot lead there.
foreach (['', '@', 'user:8@'] as $userinfo) {
    foreach (['hooks.example.com', 'bücher.example', '192.0.2.1', '[2001:db8::10]'] as $host) {
        foreach (['', ':', ':8443'] as $port) {
            foreach (['', '/a:1', '?a@b:1', '#https://[::1]'] as $rest) {
                $urls[] = "https://$userinfo$host$port$rest";
            }
        }
    }
}
foreach ($urls as $url) {
    file_put_contents("$argv[1]/" . sha1($url), $url);
}
