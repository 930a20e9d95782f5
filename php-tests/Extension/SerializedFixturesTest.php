<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension;

use NextPDF\Enterprise\Webhook\WebhookDelivery;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Extension\Support\SerializedSamples;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use PHPUnit\Framework\TestCase;

/**
 * What an earlier version put in a queue must still open.
 *
 * @requires extension nextpdf_webhook
 */
final class SerializedFixturesTest extends TestCase
{
    /** @dataProvider versions */
    public function testEveryObjectOpensWhole(string $directory): void
    {
        foreach (SerializedSamples::all() as $name => $expected) {
            $opened = self::open($directory, $name);

            self::assertEquals($expected, $opened);
            self::assertSame(array_keys((array) $expected), array_keys((array) $opened));
        }
    }

    /** @dataProvider versions */
    public function testOpenedObjectsDeliver(string $directory): void
    {
        $client = new ScriptedClient();
        $policy = self::open($directory, 'policy');
        $delivery = Samples::make(WebhookDelivery::class, httpClient: $client, retryPolicy: $policy);
        $payloads = [
            self::open($directory, 'payload'),
            self::open($directory, 'dead-letter')->payload,
            self::open($directory, 'attempt')->deadLetter->payload,
        ];
        $body = '{"delivery_id":"delivery-1","job_id":"job-1","event_type":"failed","data":{"file":'
            . '"a/\u00e9\ud83d\ude00","sizes":[1,2.5,null],"options":{}},'
            . '"timestamp":"2026-03-01T19:00:00.123+07:00","tenant_id":"acme"}';
        $signature = 'sha256=' . hash_hmac('sha256', "1772366400.$body", 'k');

        foreach ($payloads as $index => $payload) {
            self::assertTrue($delivery->deliver(self::open($directory, 'registration'), $payload));
            self::assertSame($body, $client->bodies[$index]);
            self::assertSame($signature, $client->headers('X-NextPDF-Signature')[$index]);
        }
    }

    public function testTodaysFormsAreAmongTheFixtures(): void
    {
        foreach (SerializedSamples::all() as $name => $object) {
            $committed = array_map('file_get_contents', glob(SerializedSamples::DIRECTORY . "/*/$name.txt"));

            self::assertContains(serialize($object), $committed, 'Run scripts/write-fixtures.php for a new version');
        }
    }

    public static function versions(): iterable
    {
        foreach (glob(SerializedSamples::DIRECTORY . '/*') as $directory) {
            yield 'version ' . basename($directory) => [$directory];
        }
    }

    private static function open(string $directory, string $name): object
    {
        return unserialize(file_get_contents("$directory/$name.txt"));
    }
}
