<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;

final class ValuesTest extends TestCase
{
    public function testConstructorsCheckOnlyTypes(): void
    {
        $arguments = ['', "\0", 'not a URL', ['key' => 'not an enum'], "\xff", false, ''];

        self::assertSame($arguments, array_values((array) new WebhookRegistration(...$arguments)));
        self::assertSame([-1, -2, -3], array_values((array) new WebhookRetryPolicy(-1, -2, -3)));
    }

    /** @dataProvider subscriptions */
    public function testSubscribesTo(array $events, bool $expected): void
    {
        self::assertSame($expected, Make::registration('', events: $events)->subscribesTo(JobEventType::Failed));
    }

    public static function subscriptions(): iterable
    {
        $failed = JobEventType::Failed;
        yield 'everything' => [[], true];
        yield 'listed' => [[JobEventType::Progress, $failed], true];
        yield 'under a key' => [['key' => $failed], true];
        yield 'by reference' => [[&$failed], true];
        yield 'not listed' => [[JobEventType::Progress], false];
        yield 'lookalikes' => [['failed', 'Failed', true, null, [$failed]], false];
    }

    /**
     * @testWith ["NextPDF\\Enterprise\\Webhook\\WebhookRegistration", "deactivate", "active", false]
     *           ["NextPDF\\Enterprise\\Webhook\\DeadLetterEntry", "markReplayed", "replayed", true]
     */
    public function testAChangeMakesACopy(string $class, string $method, string $property, bool $changed): void
    {
        $original = Samples::make($class);
        $copy = $original->$method();

        self::assertSame(!$changed, $original->$property);
        self::assertSame(array_replace((array) $original, [$property => $changed]), (array) $copy);
        self::assertNotSame($copy, $copy->$method());
        self::assertEquals($copy, $copy->$method());
    }

    public function testTheNamedPolicies(): void
    {
        self::assertSame([5, 1, 300], array_values((array) WebhookRetryPolicy::default()));
        self::assertSame([10, 2, 600], array_values((array) WebhookRetryPolicy::aggressive()));
        self::assertNotSame(WebhookRetryPolicy::default(), WebhookRetryPolicy::default());
    }

    public function testDelaysDoubleUpToTheCap(): void
    {
        $delays = array_map(WebhookRetryPolicy::aggressive()->delayForAttempt(...), range(1, 11));

        self::assertSame([2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600], $delays);
    }

    /** @dataProvider extremeDelays */
    public function testDelaysNeverOverflow(int $base, int $cap, int $attempt, int $expected): void
    {
        self::assertSame($expected, (new WebhookRetryPolicy(5, $base, $cap))->delayForAttempt($attempt));
    }

    public static function extremeDelays(): array
    {
        return [
            [3, 300, 0, 3],
            [3, 300, PHP_INT_MIN, 3],
            [3, 300, 64, 300],
            [3, 300, 65, 300],
            [3, 300, PHP_INT_MAX, 300],
            [0, 300, PHP_INT_MAX, 0],
            [500, 300, 1, 300],
            [1, PHP_INT_MAX, 63, 2 ** 62],
            [1, PHP_INT_MAX, 64, PHP_INT_MAX],
            [PHP_INT_MAX, PHP_INT_MAX, 2, PHP_INT_MAX],
            [-1, 300, 3, -4],
        ];
    }

    public function testMaxRetriesCountsTheFirstAttempt(): void
    {
        $answers = array_map((new WebhookRetryPolicy(3))->shouldRetry(...), [-1, 0, 2, 3, 4]);

        self::assertSame([true, true, true, false, false], $answers);
    }
}
