<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension;

use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Support\Make;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\PhpProcess;
use PHPUnit\Framework\TestCase;
use ReflectionExtension;

/** @requires extension nextpdf_webhook */
final class LoadingTest extends TestCase
{
    public function testItDeliversWithNoLibraryLoaded(): void
    {
        $endpoint = Endpoint::replying(200);
        $child = PhpProcess::run(__DIR__ . '/scripts/no-packages.php', [$endpoint->url()]);

        self::assertSame(["delivered\nrefused a logger that is none\n", ''], [$child->output(), $child->errors()]);
        self::assertTrue($endpoint->requests()[0]->isSignedWith('secret'));
    }

    public function testANativeDeliveryCanBeClonedAndSerialized(): void
    {
        $endpoint = Endpoint::replying(503);
        $original = WebhookDelivery::native(retryPolicy: new WebhookRetryPolicy(2, 0, 0));
        foreach ([clone $original, unserialize(serialize($original))] as $copy) {
            self::assertTrue($copy == $original);
            self::assertFalse($copy->deliver(Make::registration($endpoint->url()), Make::payload()));
        }

        self::assertSame([4, []], [$endpoint->count(), $original->deadLetters()]);
    }

    public function testItDeclaresNothingOutsideItsNamespace(): void
    {
        $extension = new ReflectionExtension('nextpdf_webhook');
        $foreign = preg_grep('/^NextPDF.Enterprise.Webhook./', $extension->getClassNames(), PREG_GREP_INVERT);

        self::assertSame([[], [], []], [$foreign, $extension->getFunctions(), $extension->getConstants()]);
    }
}
