<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Lifecycle;

use NextPDF\Webhook\Tests\Lifecycle\Support\Soak;
use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Reply;
use NextPDF\Webhook\Tests\Support\PhpProcess;

final class ForkTest extends LifecycleTestCase
{
    /**
     * @testWith ["nothing"]
     *           ["one delivery"]
     *           ["a fan-out"]
     */
    public function testParentAndChildrenGoOnDeliveringAfter(string $warmUp): void
    {
        $children = Soak::size(4, 32);
        [$good, $refusing] = [Endpoint::replying(200), Endpoint::replying(410)];

        $script = PhpProcess::run(self::SCRIPTS . '/fork.php', [$warmUp, $children, $good->url(), $refusing->url()]);

        // The parent reports twice.
        $reports = self::reports($script);
        self::assertSame(array_fill(0, $children + 2, [1, 3, 1, 3]), array_column($reports, 'delivered'));

        $requests = [...$good->requests(), ...$refusing->requests()];
        $ids = array_merge(self::deliveryIds($requests), ...array_column($reports, 'letters'));
        self::assertSame($ids, array_unique($ids), 'An id was repeated');

        $senders = [];
        foreach ($requests as $request) {
            $senders[$request->connection][json_decode($request->body)->data->pid] = true;
        }
        self::assertSame(1, max(array_map(count(...), $senders)), 'Two processes shared a connection');
    }

    public function testAChildForkedInALoggerLeavesTheFanOutToItsParent(): void
    {
        // The child's own two deliveries release the replies, so these three are in flight at the fork.
        $held = Endpoint::replying(new Reply(200, afterRequests: 5));
        $flaky = Endpoint::replying(503, 200);

        $urls = [$held->url(), $flaky->url(), $held->url(), $held->url(), $held->url()];
        [$child, $parent] = self::reports(PhpProcess::run(self::SCRIPTS . '/fork-in-logger.php', $urls));

        self::assertSame(['delivered' => 4, 'errors' => [], 'childStatus' => 0], $parent);
        self::assertSame([0, 2], [$child['delivered'], $child['afterwards']]);
        self::assertCount(4, preg_grep('/interrupted/', $child['errors']));
        self::assertSame([2, 5], [$flaky->count(), $held->count()], 'Something was sent twice');
    }
}
