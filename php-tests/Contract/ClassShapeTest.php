<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use Closure;
use Error;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Contract\Support\Thrown;
use NextPDF\Webhook\Tests\Support\Doubles\RecordingLogger;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;
use ReflectionClass;
use stdClass;
use WeakReference;

/** The six classes behave as classes written in PHP do. */
final class ClassShapeTest extends TestCase
{
    /** @dataProvider \NextPDF\Webhook\Tests\Contract\Support\Samples::eachClass */
    public function testEveryParameterIsAPromotedReadonlyProperty(string $class, array $arguments): void
    {
        $reflection = new ReflectionClass($class);
        $isValue = isset(Samples::values()[$class]);
        $object = new $class(...array_values($arguments));
        $parameters = $reflection->getConstructor()->getParameters();

        self::assertTrue($reflection->isFinal());
        self::assertSame($isValue, $reflection->isReadOnly());
        self::assertSame(array_keys($arguments), array_column($parameters, 'name'));
        foreach ($parameters as $parameter) {
            $property = $reflection->getProperty($parameter->name);
            self::assertTrue($parameter->isPromoted() && $property->isPromoted() && $property->isReadOnly());
            self::assertSame([$isValue, !$isValue], [$property->isPublic(), $property->isPrivate()]);
            self::assertSame((string) $parameter->getType(), (string) $property->getType());
            self::assertSame($arguments[$parameter->name], $property->getValue($object));
        }
    }

    /** @dataProvider \NextPDF\Webhook\Tests\Contract\Support\Samples::eachValueClass */
    public function testAValueCannotBeChanged(string $class, array $arguments): void
    {
        $value = new $class(...$arguments);
        foreach ($arguments as $name => $given) {
            Thrown::assert(Error::class, "modify readonly property $class::\$$name", fn () => $value->$name = $given);
            Thrown::assert(Error::class, 'Cannot unset readonly property', function () use ($value, $name): void {
                unset($value->$name);
            });
        }
        Thrown::assert(Error::class, "Cannot create dynamic property $class::\$extra", fn () => $value->extra = 1);
        self::assertSame($arguments, get_object_vars($value));
    }

    public function testAnArrayPropertyCannotBeChangedInPlaceOrThroughItsSource(): void
    {
        $events = [JobEventType::Failed];
        $registration = Make::registration(ScriptedClient::URL, events: $events);
        $events[] = JobEventType::Completed;

        Thrown::assert(Error::class, 'readonly property', fn () => $registration->events[] = JobEventType::Progress);
        self::assertSame([JobEventType::Failed], $registration->events);
    }

    /** @dataProvider \NextPDF\Webhook\Tests\Contract\Support\Samples::eachClass */
    public function testTheConstructorRunsOnlyOnce(string $class, array $arguments): void
    {
        $object = new $class(...$arguments);
        $message = "Cannot modify readonly property $class::$" . array_key_first($arguments);

        Thrown::assert(Error::class, $message, fn () => $object->__construct(...$arguments));
    }

    public function testCollaboratorsArePrivate(): void
    {
        $delivery = Samples::make(WebhookDelivery::class);

        Thrown::assert(Error::class, 'Cannot access private property', fn () => $delivery->httpClient);
        self::assertSame('[{},{}]', json_encode([$delivery, Samples::make(WebhookManager::class)]));
    }

    /** @dataProvider \NextPDF\Webhook\Tests\Contract\Support\Samples::eachClass */
    public function testACloneAndAnUnserializedCopyAreEqual(string $class, array $arguments): void
    {
        $object = new $class(...$arguments);

        self::assertNotSame($object, clone $object);
        self::assertTrue($object == clone $object);
        self::assertTrue($object == unserialize(serialize($object)));
    }

    public function testValuesCompareByTheirProperties(): void
    {
        self::assertTrue(Make::payload(['a' => 1]) == Make::payload(['a' => 1]));
        self::assertFalse(Make::payload(['a' => 1]) == Make::payload(['a' => 2]));
        self::assertTrue(new WebhookRetryPolicy(2, 9) < new WebhookRetryPolicy(3, 1));
    }

    /** @dataProvider \NextPDF\Webhook\Tests\Contract\Support\Samples::eachValueClass */
    public function testCastsAndLoopsSeeThePropertiesInOrder(string $class, array $arguments): void
    {
        $value = new $class(...array_reverse($arguments));
        $seen = [];
        foreach ($value as $name => $property) {
            $seen[$name] = $property;
        }

        self::assertSame($arguments, $seen);
        self::assertSame($arguments, (array) $value);
        $flags = JSON_INVALID_UTF8_SUBSTITUTE | JSON_THROW_ON_ERROR;
        self::assertSame(json_encode($arguments, $flags), json_encode($value, $flags));
        Thrown::assert(Error::class, 'could not be converted to string', fn () => (string) $value);
    }

    public function testTheTextFormsOfAValue(): void
    {
        $class = WebhookRetryPolicy::class;
        $policy = new WebhookRetryPolicy();

        self::assertSame(
            "O:45:\"$class\":3:" . '{s:10:"maxRetries";i:5;s:16:"baseDelaySeconds";i:1;s:15:"maxDelaySeconds";i:300;}',
            serialize($policy),
        );
        self::assertSame(
            "\\$class::__set_state(array(\n   'maxRetries' => 5,\n   'baseDelaySeconds' => 1,\n"
                . "   'maxDelaySeconds' => 300,\n))",
            var_export($policy, true),
        );
    }

    public function testACloneHasItsOwnRegistryAndDeadLetters(): void
    {
        $delivery = Make::delivery(new ScriptedClient(400));
        $manager = Make::manager($delivery, [ScriptedClient::URL]);
        $manager->dispatch(Make::tenant(), Make::event());
        [$otherDelivery, $otherManager] = [clone $delivery, clone $manager];

        $otherDelivery->deliver(Make::registration(ScriptedClient::URL), Make::payload());
        $otherManager->unregister(Make::tenant(), 'r0');

        self::assertSame([1, 2], [count($delivery->deadLetters()), count($otherDelivery->deadLetters())]);
        self::assertCount(1, $manager->activeRegistrations(Make::tenant()));
        self::assertCount(0, $otherManager->activeRegistrations(Make::tenant()));
    }

    public function testAnUnserializedManagerKeepsItsRegistry(): void
    {
        $manager = unserialize(serialize(Make::manager(Make::delivery(new ScriptedClient()), [ScriptedClient::URL])));
        $manager->register(Make::tenant(), Make::registration(ScriptedClient::URL));

        self::assertSame(2, $manager->dispatch(Make::tenant(), Make::event()));
    }

    /** @dataProvider cycles */
    public function testACycleIsCollected(Closure $holding): void
    {
        $link = new stdClass();
        $link->back = $holding($link);
        $watched = WeakReference::create($link);
        unset($link);

        self::assertNotNull($watched->get());
        gc_collect_cycles();
        self::assertNull($watched->get());
    }

    public static function cycles(): iterable
    {
        yield 'a payload' => [fn (object $link) => Make::payload([$link])];
        yield 'a logger' => [fn (object $link) => Make::delivery(
            new ScriptedClient(),
            logger: new RecordingLogger(fn () => $link),
        )];
        yield 'the registry' => [function (object $link): WebhookManager {
            $manager = Samples::make(WebhookManager::class);
            $manager->register(Make::tenant(), Make::registration(ScriptedClient::URL, events: [$link]));
            return $manager;
        }];
        yield 'the dead letters' => [function (object $link): WebhookDelivery {
            $delivery = Make::delivery(new ScriptedClient(400));
            $delivery->deliver(Make::registration(ScriptedClient::URL), Make::payload([$link]));
            return $delivery;
        }];
    }
}
