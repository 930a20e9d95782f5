<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Doubles;

use JsonSerializable;

enum SelfSerializingEnum: string implements JsonSerializable
{
    case Only = 'value';

    public function jsonSerialize(): string
    {
        return 'not the value';
    }
}
