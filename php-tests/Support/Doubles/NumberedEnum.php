<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Doubles;

enum NumberedEnum: int
{
    case One = 1;
}
