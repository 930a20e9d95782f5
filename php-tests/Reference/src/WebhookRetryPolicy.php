<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\Webhook;

final readonly class WebhookRetryPolicy
{
    public function __construct(
        public int $maxRetries = 5,
        public int $baseDelaySeconds = 1,
        public int $maxDelaySeconds = 300,
    ) {
    }

    public function delayForAttempt(int $attempt): int
    {
        // An overflow makes this a float, which then lies beyond the cap or below every integer.
        $delay = $this->baseDelaySeconds * 2 ** ($attempt < 1 ? 0 : ($attempt > 64 ? 63 : $attempt - 1));
        if ($delay >= $this->maxDelaySeconds) {
            return $this->maxDelaySeconds;
        }

        return $delay <= \PHP_INT_MIN ? \PHP_INT_MIN : (int) $delay;
    }

    public function shouldRetry(int $currentAttempt): bool
    {
        return $currentAttempt < $this->maxRetries;
    }

    public static function default(): self
    {
        return new self();
    }

    public static function aggressive(): self
    {
        return new self(10, 2, 600);
    }
}
