<?php

declare(strict_types=1);

namespace NextPDF\Enterprise\SaaS;

class TenantContext
{
    public function __construct(public readonly string $tenantId)
    {
    }
}
