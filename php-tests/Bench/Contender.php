<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Bench;

use NextPDF\Webhook\Tests\Support\Network\Testbed;
use RuntimeException;

/** A PHP process that has prepared one piece of work, and does it on demand. */
final class Contender
{
    private const ROUND_SECONDS = 0.04;

    /** @var resource */
    private $process;
    /** @var array<int, resource> */
    private array $pipes = [];
    private int $repeats = 1;

    /** @param int $rival An index into the work's rivals, or -1 for the extension. */
    public function __construct(Work $work, int $rival)
    {
        $command = [PHP_BINARY];
        foreach ($work->ini as $name => $value) {
            array_push($command, '-d', "$name=$value");
        }
        $hasExtension = $work->rivals[$rival]->extension ?? true;
        $this->process = proc_open(
            [...$command, __DIR__ . '/worker.php', $work->name, (string) $rival],
            [['pipe', 'r'], ['pipe', 'w']],
            $this->pipes,
            env_vars: $hasExtension ? getenv() : Testbed::withoutExtension(getenv()),
        );
    }

    public function __destruct()
    {
        fclose($this->pipes[0]);
        proc_close($this->process);
    }

    /** Warms up, and finds how many repeats fill a round. */
    public function calibrate(): void
    {
        $this->round();
        for ($step = 0; $step < 12; $step++) {
            $start = microtime(true);
            $this->round();
            $seconds = microtime(true) - $start;
            if ($seconds > self::ROUND_SECONDS / 2) {
                return;
            }
            $this->repeats *= min(10, (int) ceil(self::ROUND_SECONDS / $seconds));
        }
    }

    /** The cost of doing the work once. */
    public function round(): float
    {
        fwrite($this->pipes[0], "$this->repeats\n");
        $total = trim((string) fgets($this->pipes[1]));

        return is_numeric($total) ? $total / $this->repeats : throw new RuntimeException("A contender failed: $total");
    }
}
