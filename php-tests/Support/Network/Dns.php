<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

/**
 * Scripts and observes the DNS server. Unless scripted, names under Endpoint::DOMAIN point at the
 * receiver, PUBLIC_NAMES at PUBLIC_ADDRESS, both for 30 s, and no other name exists.
 */
final class Dns
{
    /** These pass the gate, and are for mock clients only. */
    public const PUBLIC_NAMES = ['hooks.example.com', 'xn--bcher-kva.example.com', 'my_hook.example.com'];
    public const PUBLIC_ADDRESS = '93.184.216.34';

    /** The nth query for a family gets the nth answer, and the last repeats. Restarts queries(). */
    public static function script(string $name, Records ...$answers): void
    {
        $file = Testbed::path(self::entry($name, 'script'));
        file_put_contents("$file.new", serialize($answers));
        rename("$file.new", $file);
        Tally::reset(self::entry($name, 'A'));
        Tally::reset(self::entry($name, 'AAAA'));
    }

    /** How many queries of type "A" or "AAAA" have come for the name. A repeat over TCP is not counted. */
    public static function queries(string $name, string $type = 'A'): int
    {
        return Tally::read(self::entry($name, $type));
    }

    /** Where the testbed's directory keeps one fact about a name. */
    public static function entry(string $name, string $fact): string
    {
        return 'dns/' . md5(strtolower($name)) . ".$fact";
    }
}
