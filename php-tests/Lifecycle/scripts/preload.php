<?php

/** Preloads NextPDF's types, and a class whose signatures name the extension's. */

declare(strict_types=1);

foreach (glob(__DIR__ . '/../../Support/StandIns/{*,*/*}/*.php', GLOB_BRACE) as $file) {
    opcache_compile_file($file);
}
opcache_compile_file(__DIR__ . '/../../Support/Make.php');
