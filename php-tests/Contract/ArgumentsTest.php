<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use ArgumentCountError;
use Closure;
use DateTime;
use DateTimeImmutable;
use Error;
use LogicException;
use NextPDF\Enterprise\Webhook\DeadLetterEntry;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Contract\Support\Thrown;
use NextPDF\Webhook\Tests\Contract\Support\WeakMode;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use Nyholm\Psr7\Factory\Psr17Factory;
use PHPUnit\Framework\TestCase;
use ReflectionParameter;
use ReflectionProperty;
use SensitiveParameterValue;
use stdClass;
use TypeError;

/** Arguments are named, defaulted, coerced and refused as for methods written in PHP. */
final class ArgumentsTest extends TestCase
{
    /** @dataProvider methods */
    public function testNamedAndSurplusArgumentsGiveTheSameResult(string $class, string $method, array $named): void
    {
        $expected = Samples::make($class)->$method(...array_values($named));

        self::assertEquals($expected, Samples::make($class)->$method(...array_reverse($named)));
        self::assertEquals($expected, Samples::make($class)->$method(...[...array_values($named), 'surplus']));
        Thrown::assert(
            Error::class,
            'Unknown named parameter $surplus',
            fn () => Samples::make($class)->$method(...$named, surplus: 1),
        );
    }

    public static function methods(): iterable
    {
        foreach (Samples::methods() as $class => $methods) {
            foreach ($methods as $method => $arguments) {
                yield "$class::$method" => [$class, $method, $arguments];
            }
        }
    }

    public function testDefaults(): void
    {
        $registration = new WebhookRegistration('r', 't', 'u', [], 's');
        $entry = new DeadLetterEntry('d', 'r', Make::payload(), 1, 'e', null, new DateTimeImmutable());

        self::assertSame([true, null, false], [$registration->active, $registration->description, $entry->replayed]);
        self::assertTrue((new WebhookRegistration('r', 't', 'u', [], 's', description: 'skips one'))->active);
        self::assertSame([5, 1, 9], array_values((array) new WebhookRetryPolicy(maxDelaySeconds: 9)));
    }

    public function testEachDeliveryGetsItsOwnDefaultPolicy(): void
    {
        $required = [new ScriptedClient(), new Psr17Factory(), new Psr17Factory()];
        $policy = new ReflectionProperty(WebhookDelivery::class, 'retryPolicy');
        $omitted = $policy->getValue(new WebhookDelivery(...$required));
        $skipped = $policy->getValue(new WebhookDelivery(...$required, logger: new RecordingLogger()));
        $reflected = (new ReflectionParameter([WebhookDelivery::class, '__construct'], 3))->getDefaultValue();

        self::assertEquals(array_fill(0, 3, new WebhookRetryPolicy()), [$omitted, $skipped, $reflected]);
        self::assertNotSame($omitted, $policy->getValue(new WebhookDelivery(...$required)));
    }

    public function testWeakModeCoercesScalarsAndStringables(): void
    {
        $stringable = new class () {
            public function __toString(): string
            {
                return 'text';
            }
        };
        $registration = WeakMode::construct(WebhookRegistration::class, 7, 1.5, $stringable, [], true, 0, 8);
        $policy = WeakMode::construct(WebhookRetryPolicy::class, '3', 2.0, true);

        self::assertSame(['7', '1.5', 'text', [], '1', false, '8'], array_values((array) $registration));
        self::assertSame([3, 2, 1], array_values((array) $policy));
    }

    public function testCoercionLeavesTheCallersVariableAlone(): void
    {
        $attempts = ['2', '3'];
        $alias = &$attempts[0];

        // A callback of a built-in function is always called in weak mode.
        self::assertSame([2, 4], array_map((new WebhookRetryPolicy())->delayForAttempt(...), $attempts));
        self::assertSame('2', $alias);
    }

    public function testLosingAFractionIsDeprecated(): void
    {
        set_error_handler(fn (int $level, string $message) => throw new LogicException($message), E_DEPRECATED);
        try {
            Thrown::assert(
                LogicException::class,
                'Implicit conversion from float 1.5 to int loses precision',
                fn () => WeakMode::construct(WebhookRetryPolicy::class, 1.5),
            );
        } finally {
            restore_error_handler();
        }
    }

    /** @dataProvider refusals */
    public function testErrorTexts(Closure $call, string $class, string $format): void
    {
        $thrown = Thrown::by($call);
        $message = str_replace('NextPDF\Enterprise\Webhook\\', '', $thrown->getMessage());

        self::assertSame($class, $thrown::class);
        self::assertStringMatchesFormat($format, $message);
    }

    public static function refusals(): iterable
    {
        $policy = new WebhookRetryPolicy();
        $called = 'given, called in %s.php on line %d';
        yield 'strict mode' => [
            fn () => new WebhookRetryPolicy(1, '2'),
            TypeError::class,
            "WebhookRetryPolicy::__construct(): Argument #2 (\$baseDelaySeconds) must be of type int, string $called",
        ];
        yield 'not a number' => [
            fn () => WeakMode::call($policy->shouldRetry(...), 'two'),
            TypeError::class,
            "WebhookRetryPolicy::shouldRetry(): Argument #1 (\$currentAttempt) must be of type int, string $called",
        ];
        yield 'null, which a built-in function would take' => [
            fn () => WeakMode::call(Make::payload()->sign(...), null),
            TypeError::class,
            "WebhookPayload::sign(): Argument #1 (\$secret) must be of type string, null $called",
        ];
        yield 'a nullable interface' => [
            fn () => Samples::make(WebhookManager::class, logger: new stdClass()),
            TypeError::class,
            'WebhookManager::__construct(): Argument #2 ($logger) must be of type ?Psr\Log\LoggerInterface, '
                . "stdClass $called",
        ];
        yield 'a mutable date' => [
            fn () => Samples::make(DeadLetterEntry::class, failedAt: new DateTime()),
            TypeError::class,
            "DeadLetterEntry::%s Argument #7 (\$failedAt) must be of type DateTimeImmutable, DateTime $called",
        ];
        yield "an enum's value" => [
            fn () => Make::registration('')->subscribesTo('failed'),
            TypeError::class,
            '%s Argument #1 ($eventType) must be of type NextPDF\Accelerator\JobEventType, string ' . $called,
        ];
        yield 'too few' => [
            fn () => $policy->delayForAttempt(),
            ArgumentCountError::class,
            'Too few arguments to function WebhookRetryPolicy::delayForAttempt(), 0 passed in %s on line %d '
                . 'and exactly 1 expected',
        ];
        yield 'too few, with optional ones' => [
            fn () => new WebhookRegistration('r'),
            ArgumentCountError::class,
            'Too few arguments to function WebhookRegistration::__construct(), 1 passed in %s and at least 5 expected',
        ];
        yield 'skipped by name' => [
            fn () => new WebhookManager(logger: null),
            ArgumentCountError::class,
            'WebhookManager::__construct(): Argument #1 ($delivery) not passed',
        ];
    }

    public function testStackTracesHideSecretsAndUrls(): void
    {
        $this->iniSet('zend.exception_ignore_args', '0');
        $hidden = fn (Closure $call): array => array_map(
            fn (mixed $argument): bool => $argument instanceof SensitiveParameterValue,
            current(array_filter(
                Thrown::by($call)->getTrace(),
                fn (array $frame): bool => in_array($frame['function'], ['__construct', 'sign'], true),
            ))['args'],
        );

        self::assertSame(
            [false, false, true, false, true, false],
            $hidden(fn () => new WebhookRegistration('r', 't', 'url', [], 'secret', 'not a bool')),
        );
        self::assertSame([true], $hidden(fn () => Make::payload([NAN])->sign('secret')));
    }
}
