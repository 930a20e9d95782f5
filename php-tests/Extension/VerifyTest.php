<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Extension;

use NextPDF\Enterprise\Webhook\WebhookSignature;
use NextPDF\Webhook\Tests\Contract\Support\RandomData;
use NextPDF\Webhook\Tests\Contract\Support\Thrown;
use NextPDF\Webhook\Tests\Contract\Support\Vectors;
use NextPDF\Webhook\Tests\Contract\Support\WeakMode;
use PHPUnit\Framework\TestCase;
use SensitiveParameterValue;
use TypeError;
use ValueError;

/** @requires extension nextpdf_webhook */
final class VerifyTest extends TestCase
{
    public function testTheSignatureVectors(): void
    {
        foreach (Vectors::jsonLines('signatures.jsonl') as $vector) {
            // HMAC pads a key with zeros, so this stands for the empty secret, which verify() refuses.
            $secret = hex2bin($vector['secret_hex'] ?: '00');
            $headers = [(string) $vector['signed_timestamp'], "sha256={$vector['signature']}"];

            self::assertTrue(WebhookSignature::verify($vector['body'], ...[...$headers, $secret, PHP_INT_MAX]));
        }
    }

    public function testRandomBodiesAndSecretsVerifyUntilOneByteChanges(): void
    {
        $data = new RandomData(5);
        $now = (string) time();
        foreach (range(1, 200) as $round) {
            [$body, $secret] = [$data->bytes(300), 'k' . $data->bytes(150)];
            $signature = self::sign($now, $body, $secret);
            $forged = $signature;
            $forged[7 + $round % 64] = $signature[7 + $round % 64] === '0' ? '1' : '0';

            self::assertTrue(WebhookSignature::verify($body, $now, $signature, $secret));
            self::assertFalse(WebhookSignature::verify($body, $now, $forged, $secret));
            self::assertFalse(WebhookSignature::verify("$body\n", $now, $signature, $secret));
            self::assertFalse(WebhookSignature::verify($body, $now, $signature, "$secret "));
            self::assertFalse(WebhookSignature::verify($body, (string) ($now - 1), $signature, $secret));
        }
    }

    /**
     * @testWith [-270, [], true]
     *           [300, [], true]
     *           [-302, [], false]
     *           [330, [], false]
     *           [-900, [1000], true]
     *           [-2, [0], false]
     *           [60, [10], false]
     */
    public function testTheWindowHasTwoSides(int $offset, array $tolerance, bool $expected): void
    {
        $timestamp = (string) (int) (microtime(true) + $offset);
        $signature = self::sign($timestamp);

        self::assertSame($expected, WebhookSignature::verify('body', $timestamp, $signature, 'key', ...$tolerance));
    }

    public function testAnySecretOfAListIsAccepted(): void
    {
        $key = 'key';

        self::assertTrue(self::verifyWith(['key', 'old']));
        self::assertTrue(self::verifyWith(['new' => 'other', 'old' => &$key]));
        self::assertFalse(self::verifyWith(['other', 'old']));
    }

    public function testWhitespaceAndHexCaseAreIgnored(): void
    {
        $now = (string) time();
        $upperCase = 'sha256=' . strtoupper(substr(self::sign($now), 7));

        self::assertTrue(WebhookSignature::verify('body', " $now\r\n", "\t$upperCase ", 'key'));
    }

    public function testAMalformedSignatureIsFalse(): void
    {
        $now = (string) time();
        $hex = substr(self::sign($now), 7);
        $malformed = [
            '', 'sha256=', $hex, "sha1=$hex", "sha256= $hex", "sha256=0x$hex", "sha256={$hex}00", "sha256=$hex\0",
            'sha256=' . substr($hex, 0, 62), 'sha256=0x' . substr($hex, 2), 'sha256=' . str_repeat("\xff", 64),
        ];
        foreach ($malformed as $signature) {
            self::assertFalse(WebhookSignature::verify('body', $now, $signature, 'key'), $signature);
        }
    }

    public function testAMalformedTimestampIsFalseEvenIfSigned(): void
    {
        $now = time();
        foreach (['', 'now', "+$now", "-$now", "$now.0", "{$now}e0", "$now,$now", "$now\0", "\xff"] as $time) {
            self::assertFalse(WebhookSignature::verify('body', $time, self::sign($time), 'key', PHP_INT_MAX), $time);
        }
        $huge = str_repeat('9', 40);
        self::assertFalse(WebhookSignature::verify('body', $huge, self::sign($huge), 'key'));
    }

    public function testAMissingSecretIsAnErrorWhateverTheHeaders(): void
    {
        foreach (['', [], [''], ['key', '']] as $secrets) {
            Thrown::assert(ValueError::class, '#4 ($secrets)', fn () => self::verifyWith($secrets));
            Thrown::assert(ValueError::class, '#4 ($secrets)', fn () => WebhookSignature::verify('', '', '', $secrets));
        }
        foreach ([null, false, ['key', false], [7], [['key']]] as $secrets) {
            Thrown::assert(TypeError::class, '#4 ($secrets)', fn () => self::verifyWith($secrets));
        }
        // In weak mode, the false that getenv() gives for a missing variable becomes an empty string.
        $weakCall = fn () => WeakMode::call(WebhookSignature::verify(...), '', '', '', false);
        Thrown::assert(ValueError::class, '#4 ($secrets)', $weakCall);
    }

    public function testANegativeToleranceIsAnErrorWhoseTraceHidesTheSecrets(): void
    {
        $this->iniSet('zend.exception_ignore_args', '0');
        $thrown = Thrown::by(fn () => WebhookSignature::verify('', '', '', ['key'], -1));

        self::assertInstanceOf(ValueError::class, $thrown);
        self::assertStringContainsString('#5 ($toleranceSeconds)', $thrown->getMessage());
        self::assertInstanceOf(SensitiveParameterValue::class, $thrown->getTrace()[0]['args'][3]);
    }

    private static function verifyWith(mixed $secrets): bool
    {
        return WebhookSignature::verify('body', $now = (string) time(), self::sign($now), $secrets);
    }

    private static function sign(string $timestamp, string $body = 'body', string $secret = 'key'): string
    {
        return 'sha256=' . hash_hmac('sha256', "$timestamp.$body", $secret);
    }
}
