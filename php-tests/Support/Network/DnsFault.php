<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

/** What the DNS server does in place of giving one family's addresses. */
enum DnsFault
{
    case NxDomain;
    case ServFail;
    case Silence;
}
