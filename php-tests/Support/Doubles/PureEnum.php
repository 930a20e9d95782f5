<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Doubles;

enum PureEnum
{
    case Only;
}
