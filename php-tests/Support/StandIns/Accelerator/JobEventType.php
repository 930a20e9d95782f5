<?php

declare(strict_types=1);

namespace NextPDF\Accelerator;

enum JobEventType: string
{
    case Progress = 'progress';
    case Completed = 'completed';
    case Failed = 'failed';
    case Cancelled = 'cancelled';
}
