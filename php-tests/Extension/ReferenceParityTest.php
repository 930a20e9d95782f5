<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension;

use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Webhook\Tests\Extension\Support\Behaviour;
use NextPDF\Webhook\Tests\Extension\Support\Description;
use NextPDF\Webhook\Tests\Extension\Support\WithoutExtension;
use PHPUnit\Framework\TestCase;
use ReflectionMethod;

/**
 * Compares the extension with the reference, which runs in a child process.
 *
 * @requires extension nextpdf_webhook
 */
final class ReferenceParityTest extends TestCase
{
    private const ADDED_METHODS = [
        WebhookDelivery::class => ['attempt', 'attemptAll', 'native'],
        WebhookManager::class => ['deliveriesFor'],
    ];

    /** @dataProvider \NextPDF\Webhook\Tests\Contract\Support\Samples::eachClass */
    public function testReflectionSeesTheSameClass(string $class): void
    {
        $expected = WithoutExtension::call([Description::class, 'of'], $class);
        $isPublic = fn (array $method): bool => ($method['getModifiers'] & ReflectionMethod::IS_PUBLIC) !== 0;
        $expected['methods'] = array_filter($expected['methods'], $isPublic);
        $actual = Description::of($class);
        $actual['methods'] = array_diff_key($actual['methods'], array_flip(self::ADDED_METHODS[$class] ?? []));

        self::assertSame($expected, $actual);
    }

    /** @dataProvider \NextPDF\Webhook\Tests\Contract\Support\Samples::eachClass */
    public function testResultsNoticesErrorsAndSerializedFormsAreTheSame(string $class): void
    {
        $expected = WithoutExtension::call([Behaviour::class, 'of'], $class);
        $actual = Behaviour::of($class);

        self::assertSame(array_diff_assoc($expected, $actual), array_diff_assoc($actual, $expected));
        self::assertNotEmpty(preg_grep('/^TypeError: /', $actual));
    }
}
