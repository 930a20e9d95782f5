<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

/** What the DNS server says about a name: `new Records(a: [Listener::ADDRESS], aaaa: DnsFault::ServFail)`. */
final class Records
{
    /**
     * @param list<string>|DnsFault $a
     * @param list<string>|DnsFault $aaaa
     * @param ?string $cname Makes the name an alias; the answer carries the whole chain.
     * @param bool $truncated Answers only over TCP, as happens anyway beyond 512 bytes.
     */
    public function __construct(
        public readonly array|DnsFault $a = [],
        public readonly array|DnsFault $aaaa = [],
        public readonly int $ttl = 0,
        public readonly ?string $cname = null,
        public readonly bool $truncated = false,
    ) {
    }
}
