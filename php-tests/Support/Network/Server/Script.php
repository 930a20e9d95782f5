<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network\Server;

use NextPDF\Webhook\Tests\Support\Network\Reply;
use Random\Engine\Mt19937;
use Random\Randomizer;

/** An Endpoint's answers, and how far the receiver has got in them. */
final class Script
{
    public int $requests = 0;
    public int $inFlight = 0;
    private readonly ?Randomizer $randomizer;
    /** @var array<string, int> */
    private array $positions = [];

    /** @param list<int|Reply> $replies */
    public function __construct(
        private readonly array $replies,
        private readonly bool $perDelivery = false,
        public readonly bool $recorded = true,
        ?int $seed = null,
    ) {
        $this->randomizer = $seed === null ? null : new Randomizer(new Mt19937($seed));
    }

    public function next(string $deliveryId): Reply
    {
        $last = count($this->replies) - 1;
        $key = $this->perDelivery ? $deliveryId : '';
        $this->positions[$key] ??= 0;
        $reply = $this->replies[$this->randomizer?->getInt(0, $last) ?? min($this->positions[$key]++, $last)];

        return is_int($reply) ? new Reply($reply) : $reply;
    }
}
