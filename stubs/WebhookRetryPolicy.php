<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\Webhook;

/** How often to try, and how long to wait in between. */
final readonly class WebhookRetryPolicy
{
    /**
     * @param int $maxRetries Attempts in total, the first included.
     * @param int $baseDelaySeconds The first wait, which then doubles. 0 or less means no wait.
     * @param int $maxDelaySeconds The longest wait.
     */
    public function __construct(
        public int $maxRetries = 5,
        public int $baseDelaySeconds = 1,
        public int $maxDelaySeconds = 300,
    ) {
    }

    /** The seconds to wait after this attempt, counted from 1: `min(base * 2 ** (attempt - 1), cap)`. */
    public function delayForAttempt(int $attempt): int
    {
    }

    /** Whether another attempt may follow this one. */
    public function shouldRetry(int $currentAttempt): bool
    {
    }

    /** 5 attempts, with waits from 1 s up to 300 s. */
    public static function default(): self
    {
    }

    /** 10 attempts, with waits from 2 s up to 600 s. */
    public static function aggressive(): self
    {
    }
}
