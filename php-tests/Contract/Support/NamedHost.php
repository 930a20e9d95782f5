<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract\Support;

use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Dns;
use NextPDF\Webhook\Tests\Support\Network\Records;

/** Host names for mock clients. Each is new, so that no cached answer carries over between tests. */
final class NamedHost
{
    /** The nth lookup of its host gets the nth answer. */
    public static function registration(Records ...$answers): WebhookRegistration
    {
        $name = 'h' . bin2hex(random_bytes(6)) . '.example.com';
        Dns::script($name, ...$answers);

        return Make::registration("https://$name/hook");
    }
}
