<?php

declare(strict_types=1);

namespace NextPDF\Pro\Tenancy;

class TenantContext
{
    public function __construct(public readonly string $plan, public readonly string $tenantId)
    {
    }
}
