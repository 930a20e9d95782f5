<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

/** A request as the receiver saw it. It is recorded before the answer goes out. */
final class Request
{
    /**
     * @param string $target The path and query, byte for byte.
     * @param array<string, string> $headers By lower-case name.
     * @param ?int $status What the receiver answers; null when a Fault withholds the status.
     * @param int $connection The same for requests that shared a connection.
     * @param string $address The receiver's IP address that the client connected to.
     * @param int $inFlight The endpoint's unanswered requests on arrival, this one included.
     * @param float $time microtime(true) on arrival.
     */
    public function __construct(
        public readonly string $method,
        public readonly string $target,
        public readonly array $headers,
        public readonly string $body,
        public readonly ?int $status,
        public readonly int $connection,
        public readonly string $address,
        public readonly int $inFlight,
        public readonly float $time,
    ) {
    }

    public function header(string $name): ?string
    {
        return $this->headers[strtolower($name)] ?? null;
    }

    public function deliveryId(): ?string
    {
        return $this->header('X-NextPDF-Delivery-Id');
    }

    /** The documented check, over the raw bytes and independent of the extension. */
    public function isSignedWith(string $secret): bool
    {
        $expected = hash_hmac('sha256', "{$this->header('X-NextPDF-Timestamp')}.$this->body", $secret);

        return hash_equals("sha256=$expected", (string) $this->header('X-NextPDF-Signature'));
    }
}
