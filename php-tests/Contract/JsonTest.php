<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Contract;

use ArrayObject;
use Closure;
use DateTimeImmutable;
use JsonException;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\WebhookManager;
use NextPDF\Enterprise\Webhook\WebhookPayload;
use NextPDF\Enterprise\Webhook\WebhookRegistration;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Contract\Support\RandomData;
use NextPDF\Webhook\Tests\Contract\Support\Thrown;
use NextPDF\Webhook\Tests\Support\Doubles\CallbackJson;
use NextPDF\Webhook\Tests\Support\Doubles\NumberedEnum;
use NextPDF\Webhook\Tests\Support\Doubles\PureEnum;
use NextPDF\Webhook\Tests\Support\Doubles\ScriptedClient;
use NextPDF\Webhook\Tests\Support\Doubles\SelfSerializingEnum;
use NextPDF\Webhook\Tests\Support\Make;
use PHPUnit\Framework\TestCase;
use stdClass;

/** The body is what `json_encode()` makes of it: the same bytes, or the same exception. */
final class JsonTest extends TestCase
{
    /**
     * @testWith [false]
     *           [true]
     */
    public function testRandomData(bool $withObjects): void
    {
        foreach (range(1, 500) as $seed) {
            self::assertEncodesAlike(Make::payload((new RandomData($seed))->array(4, $withObjects)), "Seed $seed");
        }
    }

    public function testRandomFloats(): void
    {
        $data = new RandomData(3);
        foreach (range(1, 1000) as $round) {
            self::assertEncodesAlike(Make::payload(array_map(fn (): float => $data->float(), range(1, 20))));
        }
    }

    public function testPowersOfTwoAndTenAndTheirNeighbours(): void
    {
        $powers = [
            ...array_map(fn (int $exponent): float => 2.0 ** $exponent, range(-1074, 1023)),
            ...array_map(fn (int $exponent): float => (float) "1e$exponent", range(-323, 308)),
        ];
        foreach ($powers as $power) {
            $bits = unpack('q', pack('d', $power))[1];
            $neighbours = unpack('d2', pack('q2', $bits - 1, $bits + 1));
            self::assertEncodesAlike(Make::payload([$power, -$power, ...$neighbours]));
        }
    }

    public function testEveryCharacterOfTheBasicPlane(): void
    {
        foreach (array_chunk([...range(0, 0xd7ff), ...range(0xe000, 0x100ff), 0x10ffff], 256) as $codePoints) {
            $text = mb_convert_encoding(pack('N*', ...$codePoints), 'UTF-8', 'UTF-32BE');
            self::assertEncodesAlike(Make::payload([$text => $text]));
        }
    }

    public function testRandomBytesInEveryPlaceForAString(): void
    {
        $data = new RandomData(4);
        $malformed = ["\xc0\x80", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xe2\x82"];
        foreach ([...$malformed, ...array_map(fn (): string => $data->bytes(3), range(1, 200))] as $bytes) {
            $text = $data->text() . $bytes;
            self::assertEncodesAlike(Make::payload([$text]));
            self::assertEncodesAlike(Make::payload([$text => 1]));
            self::assertEncodesAlike(Make::payload(id: $text));
            self::assertEncodesAlike(WebhookPayload::fromJobEvent(Make::event(), $text, 'd'));
            $event = Make::event();
            self::assertEncodesAlike(new WebhookPayload('d', $text, $event->type, [], $event->timestamp, 't'));
        }
    }

    /** @dataProvider oddData */
    public function testOddData(Closure $data): void
    {
        self::assertEncodesAlike(Make::payload($data()));
    }

    public static function oddData(): iterable
    {
        yield 'zeros and whole floats' => [fn () => [0.0, -0.0, 10.0, 1e15, 1e16, 1e17, 1e-4, 1e-5, PHP_FLOAT_MAX]];
        yield 'infinity' => [fn () => [-INF]];
        yield 'two errors' => [fn () => [NAN, "\xff"]];
        yield 'a resource' => [fn () => [STDIN]];
        yield 'keys' => [fn () => [[1 => 'a'], [1 => 'a', 0 => 'b'], [-1 => 1], ['' => 1, "\0a" => 2, '01' => 3]]];
        yield 'hidden keys of an object' => [fn () => [(object) ["\0a" => 1, '' => 2, 0 => 3], (object) ["\0" => 1]]];
        yield 'an object with the keys of a list' => [fn () => [(object) ['a', 'b']]];
        yield 'built-in objects' => [fn () => [new ArrayObject([1]), new DateTimeImmutable('@0'), fn () => 1]];
        yield 'our own objects' => [fn () => [Make::payload(), new WebhookRetryPolicy()]];
        yield 'enums' => [fn () => [JobEventType::Failed, NumberedEnum::One, SelfSerializingEnum::Only]];
        yield 'an enum without values' => [fn () => [PureEnum::Only]];
        yield 'a subclass of stdClass' => [fn () => [new class () extends stdClass {
            public int $shown = 1;
            public int $unset;
            protected int $hidden = 2;
        }]];
        yield 'one object twice' => [fn () => array_fill(0, 2, (object) ['a' => [1]])];
        yield 'encoding within encoding' => [fn () => [1, new CallbackJson(Make::payload(['é'])->toJson(...)), 2]];
        yield 'a long string' => [fn () => [str_repeat("plain text/\"é\n", 20000)]];
        yield 'a recursive array' => [function (): array {
            $array = [1];
            $array[] = &$array;
            $array[] = &$array;
            return $array;
        }];
        yield 'a recursive object' => [function (): array {
            $object = new stdClass();
            $object->left = $object->right = $object;
            return [$object];
        }];
    }

    /**
     * @testWith [510]
     *           [511]
     *           [512]
     *           [513]
     */
    public function testTheDepthLimit(int $depth): void
    {
        foreach ([[], [1], new stdClass(), (object) ['a' => 1]] as $data) {
            for ($level = 1; $level < $depth; $level++) {
                $data = [$data];
            }
            self::assertEncodesAlike(Make::payload($data));
        }
    }

    /**
     * @testWith ["17"]
     *           ["5"]
     *           ["0"]
     */
    public function testAnotherSerializePrecision(string $precision): void
    {
        $payload = Make::payload([0.1, 1 / 3, 1e25, 123456.0]);
        $shortest = $payload->toJson();
        $this->iniSet('serialize_precision', $precision);

        self::assertEncodesAlike($payload);
        self::assertNotSame($shortest, $payload->toJson());
    }

    public function testJsonLastErrorIsLeftAlone(): void
    {
        json_decode('{');
        Make::payload()->toJson();
        Make::payload([new CallbackJson(fn () => 1)])->toJson();
        Thrown::by(Make::payload([NAN])->toJson(...));

        self::assertSame(JSON_ERROR_SYNTAX, json_last_error());
    }

    public function testDispatchSendsEachEndpointItsOwnEncodingAndSignature(): void
    {
        foreach (range(1, 60) as $seed) {
            $event = Make::event((new RandomData($seed))->array(3, $seed % 2 === 0));
            $client = new ScriptedClient();
            $manager = new WebhookManager(Make::delivery($client));
            foreach ($secrets = ['first', '', "\xff\0"] as $secret) {
                $registration = new WebhookRegistration('r', Make::TENANT, ScriptedClient::URL, [], $secret);
                $manager->register(Make::tenant(), $registration);
            }

            self::assertSame(3, $manager->dispatch(Make::tenant(), $event));
            foreach ($client->headers('X-NextPDF-Delivery-Id') as $index => $id) {
                $body = self::jsonEncode(WebhookPayload::fromJobEvent($event, Make::TENANT, $id));
                self::assertSame($body, $client->bodies[$index], "Seed $seed");
                self::assertSame(
                    'sha256=' . hash_hmac('sha256', "1772366400.$body", $secrets[$index]),
                    $client->headers('X-NextPDF-Signature')[$index],
                );
            }
        }
    }

    public function testDispatchAsksAnObjectToSerializeItselfOncePerEndpoint(): void
    {
        $calls = 0;
        $counter = new CallbackJson(function () use (&$calls): int {
            return ++$calls;
        });
        $client = new ScriptedClient(503, 200);
        Make::manager(Make::delivery($client), [ScriptedClient::URL, ScriptedClient::URL])
            ->dispatch(Make::tenant(), Make::event([$counter]));

        self::assertSame([[1], [1], [2]], array_column(array_map('json_decode', $client->bodies), 'data'));
    }

    private static function assertEncodesAlike(WebhookPayload $payload, string $message = ''): void
    {
        $outcome = static function (Closure $encode): string {
            try {
                return $encode();
            } catch (JsonException $failure) {
                return "JsonException {$failure->getCode()}: {$failure->getMessage()}";
            }
        };

        self::assertSame($outcome(fn () => self::jsonEncode($payload)), $outcome($payload->toJson(...)), $message);
    }

    private static function jsonEncode(WebhookPayload $payload): string
    {
        return json_encode($payload->toArray(), JSON_THROW_ON_ERROR | JSON_UNESCAPED_SLASHES);
    }
}
