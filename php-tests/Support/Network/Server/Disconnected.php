<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network\Server;

use RuntimeException;

/** Ends the task that serves a connection, once the client has gone or has been waited for long enough. */
final class Disconnected extends RuntimeException
{
}
