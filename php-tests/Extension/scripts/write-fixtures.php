<?php

/** Writes the serialized fixtures of the loaded extension's version, unless they exist. */

declare(strict_types=1);

use NextPDF\Webhook\Tests\Extension\Support\SerializedSamples;

require __DIR__ . '/../../autoload.php';

$directory = SerializedSamples::DIRECTORY . '/' . (new ReflectionExtension('nextpdf_webhook'))->getVersion();
mkdir($directory, recursive: true) || exit(1);
foreach (SerializedSamples::all() as $name => $object) {
    file_put_contents("$directory/$name.txt", serialize($object));
}
