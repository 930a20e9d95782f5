<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use InvalidArgumentException;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Contract\Support\Thrown;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;

final class RegistryTest extends TestCase
{
    private ScriptedClient $client;
    private WebhookManager $manager;

    protected function setUp(): void
    {
        $this->client = new ScriptedClient();
        $this->manager = new WebhookManager(Make::delivery($this->client));
    }

    public function testItListsTheActiveRegistrationsInOrder(): void
    {
        self::assertSame([], $this->manager->activeRegistrations(Make::tenant()));
        $this->register('inactive', active: false);
        $active = [$this->register('b'), $this->register('a')];

        self::assertSame($active, $this->manager->activeRegistrations(Make::tenant()));
        self::assertSame([], Samples::make(WebhookManager::class)->activeRegistrations(Make::tenant()));
    }

    public function testAReturnedListIsACopy(): void
    {
        $first = $this->register('a');
        $before = $this->manager->activeRegistrations(Make::tenant());
        $changed = $this->manager->activeRegistrations(Make::tenant());
        $changed[0] = null;
        $second = $this->register('b');

        self::assertSame([$first], $before);
        self::assertSame([$first, $second], $this->manager->activeRegistrations(Make::tenant()));
    }

    public function testUnregisterSwapsInAnInactiveCopy(): void
    {
        [$removed, $kept] = [$this->register('1000'), $this->register('1e3')];

        self::assertFalse($this->manager->unregister(Make::tenant(), 'unknown'));
        self::assertTrue($this->manager->unregister(Make::tenant(), '1000'));
        self::assertSame([$kept], $this->manager->activeRegistrations(Make::tenant()));
        self::assertTrue($removed->active);
    }

    public function testRegistrationsMayShareAnId(): void
    {
        $this->register('twin');
        $this->register('twin');

        self::assertSame(2, $this->dispatch());
        self::assertTrue($this->manager->unregister(Make::tenant(), 'twin'));
        self::assertSame(0, $this->dispatch());
        self::assertTrue($this->manager->unregister(Make::tenant(), 'twin'));
        $this->register('twin');
        self::assertSame(1, $this->dispatch());
    }

    /**
     * @testWith ["acme", "other"]
     *           ["1000", "1e3"]
     *           ["1", "01"]
     *           ["0", ""]
     *           ["0", "-0"]
     *           ["acme", "ACME"]
     *           ["a\u0000b", "a\u0000c"]
     */
    public function testTenantsAreSeparateByteForByte(string $owner, string $other): void
    {
        $registration = $this->register('r', tenantId: $owner);
        $stranger = Make::tenant($other);

        $refusal = Thrown::by(fn () => $this->manager->register($stranger, $registration));
        self::assertSame(InvalidArgumentException::class, $refusal::class);
        self::assertSame([], $this->manager->activeRegistrations($stranger));
        self::assertFalse($this->manager->unregister($stranger, 'r'));
        self::assertSame(0, $this->manager->dispatch($stranger, Make::event()));
        self::assertSame([$registration], $this->manager->activeRegistrations(Make::tenant($owner)));
        self::assertSame(1, $this->manager->dispatch(Make::tenant($owner), Make::event()));
        self::assertSame($owner, json_decode($this->client->bodies[0])->tenant_id);
    }

    public function testDispatchServesActiveSubscribersOnly(): void
    {
        $this->register('all', events: []);
        $this->register('other', events: [JobEventType::Failed]);
        $this->register('inactive', active: false);
        $this->register('listed', events: [JobEventType::Completed]);

        self::assertSame(2, $this->dispatch());
        self::assertSame(['all', 'listed'], array_map('basename', $this->client->urls()));
    }

    public function testDispatchFinishesOneRegistrationBeforeTheNextAndCountsSuccesses(): void
    {
        $delivery = Make::delivery($client = new ScriptedClient(503, 200, 404, 200, 500), 2);
        $urls = array_map(fn (string $name): string => ScriptedClient::URL . "/$name", ['a', 'b', 'c', 'd']);

        self::assertSame(2, Make::manager($delivery, $urls)->dispatch(Make::tenant(), Make::event()));
        self::assertSame(['a', 'a', 'b', 'c', 'd', 'd'], array_map('basename', $client->urls()));
        self::assertSame(['r1', 'r3'], array_column($delivery->deadLetters(), 'registrationId'));
        $payloads = array_column($delivery->deadLetters(), 'payload');
        self::assertSame([$client->bodies[2], $client->bodies[5]], [$payloads[0]->toJson(), $payloads[1]->toJson()]);
    }

    public function testEveryDeliveryGetsAFreshIdWhateverTheSeed(): void
    {
        array_map($this->register(...), range('a', 'z'));
        foreach ([1, 1] as $seed) {
            mt_srand($seed);
            $this->dispatch();
        }
        mt_srand();

        $ids = $this->client->headers('X-NextPDF-Delivery-Id');
        self::assertCount(52, array_unique(preg_grep('/^[0-9a-f]{32}$/D', $ids)));
    }

    public function testBadDataWithoutASubscriberIsNoError(): void
    {
        $this->register('other', events: [JobEventType::Failed]);

        self::assertSame(0, $this->manager->dispatch(Make::tenant(), Make::event([NAN])));
    }

    private function register(string $id, mixed ...$changes): WebhookRegistration
    {
        $changes += ['id' => $id, 'url' => ScriptedClient::URL . "/$id"];
        $registration = Samples::make(WebhookRegistration::class, ...$changes);
        $this->manager->register(Make::tenant($registration->tenantId), $registration);

        return $registration;
    }

    private function dispatch(): int
    {
        return $this->manager->dispatch(Make::tenant(), Make::event());
    }
}
