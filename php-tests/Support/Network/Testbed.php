<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network;

use NextPDF\Webhook\Tests\Support\PhpProcess;
use RuntimeException;

/**
 * The running servers, and the directory through which any process scripts and observes them.
 * Tests rarely need this class: see Endpoint, Dns and Trap.
 */
final class Testbed
{
    /** Receivers live here. The rest of loopback stays forbidden. */
    public const ALLOWED_NETWORK = '127.0.1.0/24';
    private const VARIABLE = 'WEBHOOK_TESTBED';
    private const SUBDIRECTORIES = ['certificates', 'dns', 'endpoints', 'extension', 'ports', 'settings'];

    /** @var list<PhpProcess> */
    private array $servers = [];

    private function __construct(private readonly string $directory)
    {
    }

    /** Starts the servers, which run until this object goes. A port of 0 means any free one. */
    public static function start(int $dnsPort = 0, int $httpsPort = 0): self
    {
        $testbed = new self(sys_get_temp_dir() . '/webhook-testbed-' . bin2hex(random_bytes(6)));
        putenv(self::VARIABLE . "=$testbed->directory");
        foreach (self::SUBDIRECTORIES as $name) {
            mkdir(self::path($name), recursive: true);
        }
        foreach (['dns' => $dnsPort, 'https' => $httpsPort] as $kind => $port) {
            $testbed->servers[] = PhpProcess::start(
                __DIR__ . '/Server/serve.php',
                [$kind, $port],
                ['memory_limit' => -1, 'error_reporting' => E_ALL & ~E_DEPRECATED],
                extension: false,
            );
        }
        foreach ($testbed->servers as $server) {
            $server->waitForOutput('ready');
        }

        return $testbed;
    }

    public function __destruct()
    {
        foreach ($this->servers as $server) {
            fwrite(STDERR, $server->errors());
            $server->signal(SIGKILL);
            $server->wait();
        }
        exec('rm -rf ' . escapeshellarg($this->directory));
    }

    /** Makes every PHP that this process starts use the servers, and load the extension if one is named. */
    public function configureChildren(string $extension): void
    {
        $authority = self::certificate('ca');
        $settings = [
            'nextpdf_webhook.dns_servers' => '127.0.0.1:' . self::port('dns'),
            'nextpdf_webhook.allowed_networks' => self::ALLOWED_NETWORK,
            'nextpdf_webhook.ca_file' => $authority,
            'curl.cainfo' => $authority,
            'openssl.cafile' => $authority,
            'include_path' => get_include_path() . PATH_SEPARATOR . '/usr/share/php',
            'error_reporting' => E_ALL & ~E_DEPRECATED,
            'display_errors' => 'stderr',
            'log_errors' => 0,
        ];
        foreach ($settings as $name => $value) {
            file_put_contents(self::path('settings/testbed.ini'), "$name=\"$value\"\n", FILE_APPEND);
        }
        if ($extension !== '') {
            $file = realpath($extension) ?: throw new RuntimeException("There is no extension at $extension");
            file_put_contents(self::path('extension/testbed.ini'), "extension=\"$file\"\n");
        }
        // An empty first entry stands for PHP's own directory.
        $directories = [(string) getenv('PHP_INI_SCAN_DIR'), self::path('settings'), self::path('extension')];
        putenv('PHP_INI_SCAN_DIR=' . implode(':', $directories));
    }

    /**
     * @param array<string, string> $environment
     * @return array<string, string> The same, but a PHP started with it does not load the extension.
     */
    public static function withoutExtension(array $environment): array
    {
        if (isset($environment['PHP_INI_SCAN_DIR'])) {
            $entry = ':' . self::path('extension');
            $environment['PHP_INI_SCAN_DIR'] = str_replace($entry, '', $environment['PHP_INI_SCAN_DIR']);
        }

        return $environment;
    }

    /** A path in the directory, which is removed after the run and so suits scratch files too. */
    public static function path(string $name): string
    {
        $directory = getenv(self::VARIABLE) ?: throw new RuntimeException('Run this through php-tests/run');

        return "$directory/$name";
    }

    /** The PEM file of a certificate: "ca", or "client" for Listener::MutualTls. */
    public static function certificate(string $name): string
    {
        return self::path("certificates/$name.pem");
    }

    /** The PEM file of that certificate's private key. */
    public static function key(string $name): string
    {
        return self::path("certificates/$name.key");
    }

    /** The port of "dns", or of a Listener by its name. */
    public static function port(string $server): int
    {
        return (int) file_get_contents(self::path("ports/$server"));
    }
}
