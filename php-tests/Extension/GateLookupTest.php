<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension;

use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Webhook\Tests\Contract\Support\NamedHost;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Dns;
use NextPDF\Webhook\Tests\Support\Network\DnsFault;
use NextPDF\Webhook\Tests\Support\Network\Records;
use PHPUnit\Framework\TestCase;

/**
 * How the gate uses DNS for a client that resolves names for itself.
 *
 * @requires extension nextpdf_webhook
 */
final class GateLookupTest extends TestCase
{
    /**
     * @testWith [0, 3]
     *           [30, 1]
     */
    public function testAnAttemptMakesOneLookupUnlessTheAnswerIsCached(int $ttl, int $lookups): void
    {
        $registration = NamedHost::registration(new Records([Dns::PUBLIC_ADDRESS], ttl: $ttl));
        $name = parse_url($registration->url, PHP_URL_HOST);

        self::assertTrue(Make::delivery(new ScriptedClient(503, 503, 200))->deliver($registration, Make::payload()));
        self::assertSame([$lookups, $lookups], [Dns::queries($name, 'A'), Dns::queries($name, 'AAAA')]);
    }

    public function testACachedAnswerExpires(): void
    {
        $registration = NamedHost::registration(new Records([Dns::PUBLIC_ADDRESS], ttl: 1), new Records(['10.0.0.1']));

        self::assertNull(self::errorOf($registration));
        usleep(1_100_000);
        self::assertStringContainsString('non-public address', self::errorOf($registration));
    }

    public function testACachedPrivateAnswerIsStillRefusedAndNeverShown(): void
    {
        $registration = NamedHost::registration(new Records(['10.9.8.7'], ttl: 30));
        $error = self::errorOf($registration);

        self::assertStringStartsWith('Blocked SSRF destination:', $error);
        self::assertStringNotContainsString('10.9.8.7', $error);
        self::assertSame($error, self::errorOf($registration));
    }

    public function testAFamilyThatFailedCouldHideAPrivateAddress(): void
    {
        $failed = DnsFault::ServFail;
        foreach ([new Records([Dns::PUBLIC_ADDRESS], $failed), new Records($failed, ['2606::1'])] as $answer) {
            self::assertStringStartsWith('Blocked SSRF destination:', self::errorOf(NamedHost::registration($answer)));
        }
    }

    public function testATemporaryFailureHasItsOwnReason(): void
    {
        $reason = fn (DnsFault $fault): string =>
            strstr(self::errorOf(NamedHost::registration(new Records($fault, $fault))), '.example.com');

        self::assertNotSame($reason(DnsFault::NxDomain), $reason(DnsFault::ServFail));
    }

    private static function errorOf(WebhookRegistration $registration): ?string
    {
        $delivery = Make::delivery(new ScriptedClient());

        return $delivery->deliver($registration, Make::payload()) ? null : $delivery->deadLetters()[0]->lastError;
    }
}
