<?php

declare(strict_types=1);

namespace NextPDF\Webhook\Tests\Support\Network\Server;

use NextPDF\Webhook\Tests\Support\Network\Endpoint;
use NextPDF\Webhook\Tests\Support\Network\Listener;
use NextPDF\Webhook\Tests\Support\Network\Testbed;
use OpenSSLAsymmetricKey;
use OpenSSLCertificate;

/** Makes a certificate authority for one run, and the certificates that the listeners and clients present. */
final class Certificates
{
    public static function issueAll(): void
    {
        $domain = Endpoint::DOMAIN;
        $addresses = implode(', IP:', [Listener::ADDRESS, Listener::SECOND_ADDRESS, Listener::IPV6_ADDRESS]);
        file_put_contents(Testbed::path('certificates/openssl.cnf'), <<<CONFIG
            [req]
            distinguished_name = name
            [name]
            [authority]
            basicConstraints = critical, CA:true
            keyUsage = keyCertSign
            [receiver]
            extendedKeyUsage = serverAuth
            subjectAltName = DNS:*.$domain, IP:$addresses
            [stranger]
            extendedKeyUsage = serverAuth
            subjectAltName = DNS:stranger.example.com
            [client]
            extendedKeyUsage = clientAuth
            CONFIG);

        $authority = self::issue('ca', 'authority');
        self::issue('client', 'client', $authority);
        self::issue(Listener::Standard->name, 'receiver', $authority);
        self::issue(Listener::Rsa->name, 'receiver', $authority, keyType: OPENSSL_KEYTYPE_RSA);
        self::issue(Listener::Expired->name, 'receiver', $authority, days: 0);
        self::issue(Listener::SelfSigned->name, 'receiver');
        self::issue(Listener::WrongName->name, 'stranger', $authority);
    }

    /**
     * @param ?array{OpenSSLCertificate, OpenSSLAsymmetricKey} $issuer Null signs it with its own key.
     * @return array{OpenSSLCertificate, OpenSSLAsymmetricKey}
     */
    private static function issue(
        string $name,
        string $section,
        ?array $issuer = null,
        int $days = 7,
        int $keyType = OPENSSL_KEYTYPE_EC,
    ): array {
        $options = [
            'config' => Testbed::path('certificates/openssl.cnf'),
            'x509_extensions' => $section,
            'digest_alg' => 'sha256',
            'private_key_type' => $keyType,
            'private_key_bits' => 2048,
            'curve_name' => 'prime256v1',
        ];
        $key = openssl_pkey_new($options);
        $request = openssl_csr_new(['commonName' => "Webhook tests $name"], $key, $options);
        [$issuerCertificate, $issuerKey] = $issuer ?? [null, $key];
        $certificate = openssl_csr_sign($request, $issuerCertificate, $issuerKey, $days, $options, crc32($name));
        openssl_x509_export_to_file($certificate, Testbed::certificate($name));
        openssl_pkey_export_to_file($key, Testbed::key($name), null, $options);

        return [$certificate, $key];
    }
}
