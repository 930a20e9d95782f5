<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension;

use DateTime;
use Error;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\SaaS\TenantContext;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Pro\Jobs\JobEvent as OtherEvent;
use NextPDF\Pro\Jobs\JobEventType as OtherType;
use NextPDF\Pro\Tenancy\TenantContext as OtherTenant;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Contract\Support\Thrown;
use NextPDF\Webhook\Tests\Support\Doubles\NumberedEnum;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;
use TypeError;

/**
 * NextPDF's namespaces and property names are guesses, and a wrong one must not break a deployment.
 *
 * @requires extension nextpdf_webhook
 */
final class NextPdfTypesTest extends TestCase
{
    public function testTypesFromOtherNamespacesWorkThroughout(): void
    {
        $tenant = new OtherTenant('gold', Make::TENANT);
        $event = new OtherEvent(Make::event()->timestamp, ['pages' => 3], OtherType::JOB_DONE, 'job-1');
        $manager = new WebhookManager($delivery = Make::delivery($client = new ScriptedClient(400)));
        foreach (['wanted' => OtherType::JOB_DONE, 'namesake' => JobEventType::Completed] as $id => $type) {
            $manager->register($tenant, Make::registration(ScriptedClient::URL, $id, [$type]));
        }
        $manager->dispatch($tenant, $event);
        [$entry] = unserialize(serialize($delivery->deadLetters()));

        self::assertSame(['completed'], $client->headers('X-NextPDF-Event'));
        self::assertSame([Make::payload(id: $entry->payload->deliveryId)->toJson()], $client->bodies);
        self::assertSame(['wanted', OtherType::JOB_DONE], [$entry->registrationId, $entry->payload->eventType]);
        self::assertTrue($manager->activeRegistrations($tenant)[0]->subscribesTo(OtherType::JOB_DONE));
        self::assertCount(1, $manager->deliveriesFor($tenant, $event));
        self::assertTrue($manager->unregister($tenant, 'wanted'));
    }

    /**
     * @testWith ["NextPDF", "TenantContext", "", true]
     *           ["nextpdf\\Lower", "tenantcontext", "", true]
     *           ["App", "Customer", "extends \\NextPDF\\Pro\\Tenancy\\TenantContext", true]
     *           ["App", "TenantContext", "", false]
     *           ["", "TenantContext", "", false]
     *           ["App\\NextPDF", "TenantContext", "", false]
     *           ["NextPDFPlus", "TenantContext", "", false]
     *           ["NextPDF\\Odd", "MyTenantContext", "", false]
     *           ["NextPDF\\TenantContext", "Builder", "", false]
     */
    public function testTheShortNameOfAClassOrAParentDecides(
        string $namespace,
        string $name,
        string $parent,
        bool $isAccepted,
    ): void {
        $members = $parent === '' ? 'function __construct($plan, public $tenantId) {}' : '';
        $tenant = eval("namespace $namespace { class $name $parent { $members } return new $name('gold', 'acme'); }");
        $list = fn (): array => Make::manager(Make::delivery(new ScriptedClient()), [''])->activeRegistrations($tenant);

        if ($isAccepted) {
            self::assertCount(1, $list());
        } else {
            Thrown::assert(TypeError::class, 'must be of type ' . TenantContext::class . ', ' . $tenant::class, $list);
        }
    }

    public function testOneOfTheTypesIsNotAnother(): void
    {
        $dispatch = Samples::make(WebhookManager::class)->dispatch(...);

        Thrown::assert(TypeError::class, '#2 ($event)', fn () => $dispatch(Make::tenant(), Make::tenant()));
        Thrown::assert(TypeError::class, '#2 ($event)', fn () => $dispatch(Make::tenant(), OtherType::JOB_DONE));
        Thrown::assert(TypeError::class, '#1', fn () => Make::registration('')->subscribesTo(NumberedEnum::One));
    }

    public function testMagicPropertiesAreRead(): void
    {
        $event = self::newClass('JobEvent', '
            public object $inner;
            function __isset($name) { return isset($this->inner->$name); }
            function __get($name) { return $this->inner->$name; }
        ');
        $event->inner = Make::event();

        self::assertEquals(Make::payload(), WebhookPayload::fromJobEvent($event, Make::TENANT, Make::DELIVERY_ID));
    }

    public function testAGetterAloneIsEnough(): void
    {
        $tenant = self::newClass('TenantContext', 'function __get($name) { return "acme"; }');

        self::assertCount(1, Make::manager(Make::delivery(new ScriptedClient()), [''])->activeRegistrations($tenant));
    }

    /**
     * @testWith ["jobId"]
     *           ["type"]
     *           ["data"]
     *           ["timestamp"]
     */
    public function testAnEventsMissingOrMistypedPropertyIsNamed(string $property): void
    {
        $event = self::newClass('JobEvent', 'public $jobId, $type, $data, $timestamp;');
        foreach (Make::event() as $name => $value) {
            $event->$name = $value;
        }
        $convert = fn () => WebhookPayload::fromJobEvent($event, 't', 'd');

        unset($event->$property);
        Thrown::assert(Error::class, $event::class . "::\$$property", $convert);
        $event->$property = new DateTime();
        Thrown::assert(TypeError::class, $event::class . "::\$$property", $convert);
    }

    /**
     * @testWith ["public $id = 'acme';"]
     *           ["private $tenantId = 'acme';"]
     *           ["public string $tenantId;"]
     */
    public function testATenantsMissingPropertyIsNamed(string $members): void
    {
        $tenant = self::newClass('TenantContext', $members);
        $manager = Samples::make(WebhookManager::class);

        Thrown::assert(Error::class, $tenant::class . '::$tenantId', fn () => $manager->activeRegistrations($tenant));
    }

    /** An instance of a new class, in a namespace of its own under NextPDF. */
    private static function newClass(string $name, string $members): object
    {
        return eval('namespace NextPDF\\' . uniqid('Variant') . "; class $name { $members } return new $name();");
    }
}
