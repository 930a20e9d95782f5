<?php

declare(strict_types=1);

namespace NextPDF\Pro\Jobs;

/** The same values as the best guess has, under other case names. */
enum JobEventType: string
{
    case JOB_PROGRESS = 'progress';
    case JOB_DONE = 'completed';
    case JOB_FAILED = 'failed';
    case JOB_CANCELLED = 'cancelled';
}
