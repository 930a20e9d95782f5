<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

/** Ways for a receiver to misbehave. Those that last go on until the client leaves, or for a minute. */
enum Fault
{
    /** Reads the request and never answers. */
    case Silence;
    /** Reads the request and closes the connection. */
    case HangUp;
    case NotHttp;
    /** The status line and headers come a byte at a time, and never finish. */
    case DrippedHead;
    case EndlessHeaders;
    /** Resets the connection in the middle of the status line. */
    case ResetInHead;

    // With those below, the status reaches the client.
    case DrippedBody;
    case EndlessBody;
    /** Announces a body of a gibibyte, and sends an endless one. */
    case HugeContentLength;
    case ResetInBody;
    /** About 256 KiB of gzip that inflate to 256 MiB. */
    case GzipBomb;
    /** A 102 and a 103 come first. */
    case InformationalFirst;
    /** Answers on seeing the headers, and never reads the body. */
    case AnswerEarly;
    /** Answers as if keeping the connection alive, then closes it. */
    case CloseAfterwards;

    public function withholdsStatus(): bool
    {
        return match ($this) {
            self::Silence, self::HangUp, self::NotHttp => true,
            self::DrippedHead, self::EndlessHeaders, self::ResetInHead => true,
            default => false,
        };
    }
}
