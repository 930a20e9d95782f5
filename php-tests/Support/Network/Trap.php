<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

/** A listener on a forbidden loopback address, at the standard receiver's port, that nothing may reach. */
final class Trap
{
    public const ADDRESS = '127.0.0.2';
    public const TALLY = 'trap.count';

    public static function url(): string
    {
        return 'https://' . self::ADDRESS . ':' . Listener::Standard->port() . '/internal';
    }

    /** TCP connections since the run began: compare before and after. */
    public static function connections(): int
    {
        return Tally::read(self::TALLY);
    }
}
