<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Bench\Works;

use Closure;
use DateTimeImmutable;
use NextPDF\Accelerator\JobEventType;
use NextPDF\Enterprise\Webhook\DeadLetterEntry;
use NextPDF\Enterprise\Webhook\WebhookRetryPolicy;
use NextPDF\Webhook\Tests\Bench\Data;
use NextPDF\Webhook\Tests\Bench\Loop;
use NextPDF\Webhook\Tests\Bench\Rival;
use NextPDF\Webhook\Tests\Bench\Senders;
use NextPDF\Webhook\Tests\Bench\Servers;
use NextPDF\Webhook\Tests\Bench\Work;
use NextPDF\Webhook\Tests\Support\Make;

/** The methods that send nothing. */
final class Methods
{
    public const SIGN = 'WebhookPayload::fromJobEvent($event, "acme", "' . Make::DELIVERY_ID . '")->sign("whsec_k")';

    private const STATEMENTS = [
        'new WebhookRegistration' => [1.5, 'new WebhookRegistration("r1", "acme", "https://a.test", [], "k")'],
        'new WebhookPayload' => [1.5, 'new WebhookPayload("d1", "job-1", $type, [], $time, "acme")'],
        'new WebhookRetryPolicy' => [1.5, 'new WebhookRetryPolicy(3, 1, 60)'],
        'new DeadLetterEntry' => [1.5, 'new DeadLetterEntry("x", "r1", $payload, 3, "HTTP 503", 503, $time)'],
        'subscribesTo()' => [1, '$registration->subscribesTo($type)'],
        'deactivate()' => [1, '$registration->deactivate()'],
        'delayForAttempt()' => [1, '$policy->delayForAttempt(4)'],
        'shouldRetry()' => [1, '$policy->shouldRetry(4)'],
        'default()' => [1, 'WebhookRetryPolicy::default()'],
        'aggressive()' => [1, 'WebhookRetryPolicy::aggressive()'],
        'markReplayed()' => [1, '$letter->markReplayed()'],
        'fromJobEvent()' => [1, 'WebhookPayload::fromJobEvent($event, "acme", "d1")'],
        'toArray()' => [1, '$payload->toArray()'],
        'toJson(), 150 B' => [1, '$payload->toJson()'],
        'signedTimestamp()' => [1, '$payload->signedTimestamp()'],
        'deadLetters()' => [1, '$delivery->deadLetters()'],
        'clearDeadLetters()' => [1, '$delivery->clearDeadLetters()'],
        'new WebhookManager, register()' => [1, '(new WebhookManager($delivery))->register($tenant, $registration)'],
        'unregister() among 100' => [1, '$manager->unregister($tenant, "r50")'],
        'activeRegistrations() of 100' => [2, '$manager->activeRegistrations($tenant)'],
    ];

    /** @return iterable<Work> */
    public static function all(): iterable
    {
        foreach (self::STATEMENTS as $name => [$target, $statement]) {
            $prepare = static fn (): Closure => Loop::of($statement, self::objects());
            yield Work::againstReference($name, $target, $prepare);
        }
        foreach (['1 KB' => 1 << 10, '64 KB' => 64 << 10] as $size => $bytes) {
            $event = static fn (): array => ['event' => Make::event(Data::typical($bytes))];
            $hashOnly = static fn (): Closure => Loop::of('\openssl_digest($body, "sha256")', [
                'body' => Make::payload(Data::typical($bytes))->toJson(),
            ]);
            yield new Work("fromJobEvent(), sign(), $size", static fn (): Closure => Loop::of(self::SIGN, $event()), [
                new Rival('reference', 2),
                new Rival("limit: OpenSSL's SHA-256 alone", null, $hashOnly),
            ]);
        }
        $verify = 'WebhookSignature::verify($body, $time, $signature, "k") or exit(1)';
        $recipe = '\abs(\time() - (int) $time) <= 300'
            . ' && \hash_equals("sha256=" . \hash_hmac("sha256", "$time.$body", "k"), $signature) or exit(1)';
        yield new Work('verify(), 1 KB', static fn (): Closure => Loop::of($verify, self::received()), [
            new Rival('hash_hmac() recipe', PHP_VERSION_ID < 80400 ? 2 : 1, static function () use ($recipe): Closure {
                return Loop::of($recipe, self::received());
            }),
        ]);
    }

    /** @return array<string, object> */
    private static function objects(): array
    {
        $manager = Make::manager(Senders::mock(), Servers::urls(101));
        $manager->unregister(Make::tenant(), 'r50');

        return [
            'type' => JobEventType::Completed,
            'time' => $time = new DateTimeImmutable(),
            'tenant' => Make::tenant(),
            'event' => Make::event(),
            'payload' => $payload = Make::payload(),
            'registration' => Make::registration('https://a.test', events: array_slice(JobEventType::cases(), 0, 2)),
            'policy' => new WebhookRetryPolicy(),
            'letter' => new DeadLetterEntry('x', 'r1', $payload, 3, 'HTTP 503', 503, $time),
            'delivery' => Senders::mock(),
            'manager' => $manager,
        ];
    }

    /** @return array<string, string> */
    private static function received(): array
    {
        [$body, $time] = [Make::payload(Data::typical(1 << 10))->toJson(), (string) time()];

        return ['body' => $body, 'time' => $time, 'signature' => 'sha256=' . hash_hmac('sha256', "$time.$body", 'k')];
    }
}
