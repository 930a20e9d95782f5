<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use DateTimeImmutable;
use DateTimeZone;
use JsonException;
use LogicException;
use NextPDF\Accelerator\JobEvent;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Webhook\Tests\Contract\Support\RandomData;
use NextPDF\Webhook\Tests\Contract\Support\Samples;
use NextPDF\Webhook\Tests\Contract\Support\Thrown;
use NextPDF\Webhook\Tests\Contract\Support\Vectors;
use NextPDF\Webhook\Tests\Support\Doubles\CallbackDate;
use NextPDF\Webhook\Tests\Support\Doubles\CallbackJson;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;
use stdClass;

final class PayloadTest extends TestCase
{
    /**
     * @testWith ["progress"]
     *           ["completed"]
     *           ["failed"]
     *           ["cancelled"]
     */
    public function testTheFieldsAndTheirOrder(string $type): void
    {
        $event = Make::event(['object' => new stdClass()], JobEventType::from($type));
        $payload = WebhookPayload::fromJobEvent($event, 'tenant', 'delivery');

        self::assertSame(
            ['delivery', 'job-1', $event->type, $event->data, $event->timestamp, 'tenant'],
            array_values((array) $payload),
        );
        self::assertSame([
            'delivery_id' => 'delivery',
            'job_id' => 'job-1',
            'event_type' => $type,
            'data' => $event->data,
            'timestamp' => '2026-03-01T12:00:00.000+00:00',
            'tenant_id' => 'tenant',
        ], $payload->toArray());
    }

    /** @dataProvider signatureVectors */
    public function testSignatureVectors(array $vector): void
    {
        $fields = json_decode($vector['body'], true);
        $event = Make::event($fields['data'], timestamp: new DateTimeImmutable($fields['timestamp']));
        $payload = WebhookPayload::fromJobEvent($event, $fields['tenant_id'], $fields['delivery_id']);

        self::assertSame($vector['body'], $payload->toJson());
        self::assertSame($vector['signed_timestamp'], $payload->signedTimestamp());
        self::assertSame($vector['signature'], $payload->sign(hex2bin($vector['secret_hex'])));
    }

    public static function signatureVectors(): iterable
    {
        foreach (Vectors::jsonLines('signatures.jsonl') as $vector) {
            yield $vector['case'] => [$vector];
        }
    }

    public function testRandomSecretsAndLengthsSignAsHashHmacDoes(): void
    {
        $data = new RandomData(1);
        // Both lengths cross SHA-256's 64-byte blocks.
        foreach (range(0, 200) as $length) {
            $payload = Make::payload([str_repeat('x', $length)]);
            $secret = substr($data->random->getBytes(200), 0, $length);

            self::assertSame(hash_hmac('sha256', '1772366400.' . $payload->toJson(), $secret), $payload->sign($secret));
        }
    }

    public function testAnEmptyObjectIsNotAnEmptyArray(): void
    {
        $payload = Make::payload(['a' => new stdClass(), 'b' => []]);

        self::assertStringContainsString('"data":{"a":{},"b":[]},', $payload->toJson());
    }

    public function testTheBodyFollowsDataThatChanges(): void
    {
        [$object, $number] = [(object) ['n' => 1], 1];
        $payloads = [Make::payload([$object]), Make::payload([['n' => &$number]])];
        foreach ([1, 2] as $number) {
            $object->n = $number;
            foreach ($payloads as $payload) {
                self::assertStringContainsString("[{\"n\":$number}]", $payload->toJson());
            }
        }
    }

    /** @dataProvider dates */
    public function testDatesAreWrittenAsPhpWritesThem(DateTimeImmutable $date): void
    {
        $payload = Samples::make(WebhookPayload::class, timestamp: $date);
        $expected = $date->format(DATE_RFC3339_EXTENDED);

        self::assertSame($expected, $payload->toArray()['timestamp']);
        self::assertStringContainsString("\"timestamp\":\"$expected\"", $payload->toJson());
        self::assertSame(max(0, $date->getTimestamp()), $payload->signedTimestamp());
    }

    public static function dates(): iterable
    {
        $texts = [
            '2026-03-01T12:00:00.999999Z', '2024-02-29T23:59:59.0005-03:30', '2026-03-01 12:00 EDT', '@0', '@-0.5',
            '2026-10-25 02:30 Europe/Berlin', '2026-07-01 12:00 Asia/Kathmandu', '1900-01-01 Europe/Amsterdam',
            '1960-01-01 Africa/Monrovia', '2026-03-01 12:00 -00:30', '2026-03-01 12:00 +23:59', '0001-01-01 UTC',
            '0000-01-01 UTC', '-0044-03-15 UTC', '9999-12-31T23:59:59Z', '@253402300800', '@99999999999999',
        ];
        foreach ($texts as $text) {
            yield $text => [new DateTimeImmutable($text)];
        }
        $date = new DateTimeImmutable('2026-01-31 12:00 America/New_York');
        yield 'an offset with seconds' => [$date->setTimezone(new DateTimeZone('-00:00:30'))];
        yield 'modified' => [$date->modify('last day of +5 months')];
        yield 'an overflowing day' => [$date->setDate(2026, 14, 35)->setTime(25, 61, 61, 1999)];
        yield 'unserialized' => [unserialize(serialize($date))];
        yield 'from a format' => [DateTimeImmutable::createFromFormat('!Y z', '2024 365')];
    }

    public function testRandomDatesInRandomZones(): void
    {
        $random = (new RandomData(2))->random;
        $zones = DateTimeZone::listIdentifiers();
        for ($round = 0; $round < 300; $round++) {
            $date = new DateTimeImmutable(sprintf('@%d.%06d', $random->getInt(-2 ** 32, 2 ** 33), $round * 3333));
            $date = $date->setTimezone(new DateTimeZone($zones[$random->getInt(0, count($zones) - 1)]));
            $body = json_decode(WebhookPayload::fromJobEvent(Make::event(timestamp: $date), 't', 'd')->toJson());

            self::assertSame($date->format(DATE_RFC3339_EXTENDED), $body->timestamp);
        }
    }

    public function testASubclassFormatsItself(): void
    {
        $date = new CallbackDate(fn (string $format): string => "\"é/$format");
        $payload = Samples::make(WebhookPayload::class, timestamp: $date);

        self::assertSame('"é/' . DATE_RFC3339_EXTENDED, $payload->toArray()['timestamp']);
        self::assertSame(json_encode($payload->toArray(), JSON_UNESCAPED_SLASHES), $payload->toJson());
        self::assertSame(1772366400, $payload->signedTimestamp());
    }

    public function testASubclassTellsItsOwnTime(): void
    {
        $date = new class () extends DateTimeImmutable {
            public function getTimestamp(): int
            {
                return 42;
            }
        };
        $payload = Samples::make(WebhookPayload::class, timestamp: $date);

        self::assertSame(42, $payload->signedTimestamp());
        self::assertSame(hash_hmac('sha256', '42.' . $payload->toJson(), 'k'), $payload->sign('k'));
    }

    /** @dataProvider unencodableEvents */
    public function testAnEncodingFailurePropagatesBeforeAnythingIsSent(JobEvent $event, string $class): void
    {
        $delivery = Make::delivery($client = new ScriptedClient());
        $manager = Make::manager($delivery, [ScriptedClient::URL, ScriptedClient::URL]);
        $payload = WebhookPayload::fromJobEvent($event, Make::TENANT, Make::DELIVERY_ID);
        $calls = [
            $payload->toJson(...),
            fn () => $payload->sign('k'),
            fn () => $delivery->deliver(Make::registration(ScriptedClient::URL), $payload),
            fn () => $delivery->deliver(Make::registration('http://10.0.0.1/'), $payload),
            fn () => $manager->dispatch(Make::tenant(), $event),
        ];
        foreach ($calls as $call) {
            self::assertInstanceOf($class, Thrown::by($call));
        }

        self::assertSame([[], []], [$client->requests, $delivery->deadLetters()]);
    }

    public static function unencodableEvents(): iterable
    {
        $fail = fn () => throw new LogicException();
        yield 'bad data' => [Make::event(["\xff"]), JsonException::class];
        yield 'jsonSerialize()' => [Make::event([new CallbackJson($fail)]), LogicException::class];
        yield 'format()' => [Make::event(timestamp: new CallbackDate($fail)), LogicException::class];
    }
}
