<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use DateTimeImmutable;
use Error;
use NextPDF\Accelerator\JobEvent;
use NextPDF\Enterprise\SaaS\TenantContext;
use NextPDF\Enterprise\Webhook\DeadLetterEntry;
use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Contract\Support\Thrown;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;
use ReflectionClass;
use ReflectionProperty;
use TypeError;

/** Objects that no constructor made: a mocking library's, or those of a damaged queue message. */
final class OddObjectsTest extends TestCase
{
    private const UNINITIALIZED = 'must not be accessed before initialization';

    /** @dataProvider methodsThatNeedProperties */
    public function testAnObjectWithoutItsConstructorThrows(string $class, string $method): void
    {
        $arguments = Samples::methods()[$class][$method];

        Thrown::assert(Error::class, self::UNINITIALIZED, fn () => self::blank($class)->$method(...$arguments));
    }

    public static function methodsThatNeedProperties(): array
    {
        return [
            [WebhookRegistration::class, 'subscribesTo'],
            [WebhookRegistration::class, 'deactivate'],
            [WebhookPayload::class, 'toJson'],
            [WebhookPayload::class, 'toArray'],
            [WebhookPayload::class, 'signedTimestamp'],
            [WebhookPayload::class, 'sign'],
            [WebhookRetryPolicy::class, 'delayForAttempt'],
            [WebhookRetryPolicy::class, 'shouldRetry'],
            [DeadLetterEntry::class, 'markReplayed'],
            [WebhookDelivery::class, 'deliver'],
            [WebhookManager::class, 'register'],
        ];
    }

    public function testAnArgumentWithoutItsConstructorThrows(): void
    {
        $delivery = Make::delivery($client = new ScriptedClient());
        $registration = Make::registration(ScriptedClient::URL);
        $manager = Make::manager($delivery, [ScriptedClient::URL]);
        $blankPolicy = Samples::make(WebhookDelivery::class, retryPolicy: self::blank(WebhookRetryPolicy::class));
        $calls = [
            fn () => $delivery->deliver(self::blank(WebhookRegistration::class), Make::payload()),
            fn () => $delivery->deliver($registration, self::blank(WebhookPayload::class)),
            fn () => $blankPolicy->deliver($registration, Make::payload()),
            fn () => $manager->register(Make::tenant(), self::blank(WebhookRegistration::class)),
            fn () => $manager->dispatch(self::blank(TenantContext::class), Make::event()),
            fn () => $manager->dispatch(Make::tenant(), self::blank(JobEvent::class)),
            fn () => $manager->dispatch(Make::tenant(), Make::event(timestamp: self::blank(DateTimeImmutable::class))),
        ];
        foreach ($calls as $call) {
            self::assertInstanceOf(Error::class, Thrown::by($call));
        }

        self::assertSame([], $client->requests);
    }

    /** @dataProvider \NextPDF\Webhook\Tests\Contract\Support\Samples::eachClass */
    public function testAHydratorCanFillABlankObject(string $class, array $arguments): void
    {
        [$hydrated, $constructed] = [self::blank($class), self::blank($class)];
        foreach ($arguments as $name => $value) {
            (new ReflectionProperty($class, $name))->setValue($hydrated, $value);
        }
        $constructed->__construct(...$arguments);

        self::assertTrue($hydrated == new $class(...$arguments));
        self::assertTrue($hydrated == $constructed);
    }

    public function testAlteredTextIsRefused(): void
    {
        $text = serialize(new WebhookRetryPolicy());
        $open = fn (array $changes): object => unserialize(strtr($text, $changes));
        $incomplete = $open([':3:{' => ':2:{', 's:10:"maxRetries";i:5;' => '']);

        Thrown::assert(TypeError::class, 'Cannot assign string', fn () => $open(['i:5;' => 's:1:"5";']));
        Thrown::assert(Error::class, 'Cannot create dynamic property', fn () => $open(['maxRetries' => 'maxRetrieZ']));
        Thrown::assert(Error::class, '$maxRetries ' . self::UNINITIALIZED, fn () => $incomplete->shouldRetry(1));
    }

    public function testPropertiesThatAreReferencesAreRead(): void
    {
        $policy = unserialize(strtr(serialize(new WebhookRetryPolicy()), ['i:1;' => 'R:2;']));
        $text = serialize(new WebhookRegistration('id', 'acme', ScriptedClient::URL, [], 'key'));
        $registration = unserialize(strtr($text, ['s:4:"acme";' => 'R:2;', 's:3:"key";' => 'R:2;']));
        $text = serialize(WebhookPayload::fromJobEvent(Make::event(), 'tenant', 'id'));
        $payload = unserialize(strtr($text, ['s:5:"job-1";' => 'R:2;', 's:6:"tenant";' => 'R:2;']));
        $client = new ScriptedClient();

        self::assertSame(10, $policy->delayForAttempt(2));
        self::assertSame(['id', 'id'], [$registration->deactivate()->tenantId, $payload->toArray()['job_id']]);
        self::assertTrue(Make::delivery($client)->deliver($registration, $payload));
        self::assertStringStartsWith('{"delivery_id":"id","job_id":"id",', $client->bodies[0]);
        self::assertSame(['sha256=' . $payload->sign('id')], $client->headers('X-NextPDF-Signature'));
    }

    public function testADeadLetterListThatIsAReferenceStillGrows(): void
    {
        // Value 1 is the outer array, 2 the delivery, and 3 its first property.
        $text = serialize([Make::delivery(new ScriptedClient(400)), 'alias']);
        [$delivery, $alias] = $opened = unserialize(strtr($text, ['s:5:"alias";' => 'R:3;']));
        $delivery->deliver(Make::registration(ScriptedClient::URL), Make::payload());

        self::assertCount(1, $delivery->deadLetters());
        self::assertSame([[], $delivery->deadLetters()], [$alias, $opened[1]]);
    }

    /**
     * @testWith [[7]]
     *           [["text"]]
     *           [[[]]]
     *           [[null]]
     */
    public function testARegistryOfOtherThingsSendsNothing(array $entries): void
    {
        $manager = new WebhookManager(Make::delivery($client = new ScriptedClient()));
        (new ReflectionProperty($manager, 'registrations'))->setValue($manager, [Make::TENANT => $entries]);

        // PHP code only warns of a property read from something that is no object.
        set_error_handler(fn (int $level, string $message) => throw new Error($message), E_WARNING);
        try {
            $thrown = Thrown::by(fn () => $manager->dispatch(Make::tenant(), Make::event()));
        } finally {
            restore_error_handler();
        }
        self::assertInstanceOf(Error::class, $thrown);
        self::assertSame([], $client->requests);
    }

    private static function blank(string $class): object
    {
        return (new ReflectionClass($class))->newInstanceWithoutConstructor();
    }
}
