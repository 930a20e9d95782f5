//! The php.ini settings: their names, defaults and valid values.

use std::ffi::CStr;
use std::time::Duration;

use crate::egress::{AllowedNetworks, DnsServers, ProxyDns};
use crate::http::Proxy;
use crate::webhook::{Timeouts, validate_timeout};
use crate::zend::{Ini, Name};

type Parsed<T> = Result<T, &'static str>;

pub static TRANSPORT: Ini = per_request("nextpdf_webhook.transport", c"auto", |value| {
    parse_transport_mode(value).map(drop)
});
pub static TIMEOUT: Ini =
    per_request("nextpdf_webhook.timeout", c"30", |value| parse_seconds(value).map(drop));
pub static CONNECT_TIMEOUT: Ini =
    per_request("nextpdf_webhook.connect_timeout", c"5", |value| parse_seconds(value).map(drop));
pub static CONCURRENCY: Ini =
    per_request("nextpdf_webhook.concurrency", c"512", |value| parse_concurrency(value).map(drop));
pub static ALLOWED_NETWORKS: Ini =
    system("nextpdf_webhook.allowed_networks", |value| AllowedNetworks::parse(value).map(drop));
pub static DNS_SERVERS: Ini =
    system("nextpdf_webhook.dns_servers", |value| DnsServers::parse(value).map(drop));
pub static CA_FILE: Ini = system("nextpdf_webhook.ca_file", any_path);
pub static PROXY: Ini = Ini {
    name: Name::new("nextpdf_webhook.proxy"),
    default: c"",
    per_request: false,
    check: |value| Proxy::parse(value).map(drop),
    show: |value| match Proxy::parse(value.as_bytes()) {
        Ok(Some(proxy)) => format!("http://{}:{}", proxy.host, proxy.port),
        Ok(None) => "no value".to_owned(),
        Err(_) => "invalid".to_owned(),
    },
};
pub static PROXY_DNS: Ini = Ini {
    name: Name::new("nextpdf_webhook.proxy_dns"),
    default: c"local",
    per_request: false,
    check: |value| parse_proxy_dns(value).map(drop),
    show: str::to_owned,
};
pub static CLIENT_CERT: Ini = system("nextpdf_webhook.client_cert", any_path);
pub static CLIENT_KEY: Ini = system("nextpdf_webhook.client_key", any_path);

pub static ALL: [&Ini; 11] = [
    &TRANSPORT,
    &TIMEOUT,
    &CONNECT_TIMEOUT,
    &CONCURRENCY,
    &ALLOWED_NETWORKS,
    &DNS_SERVERS,
    &CA_FILE,
    &PROXY,
    &PROXY_DNS,
    &CLIENT_CERT,
    &CLIENT_KEY,
];

#[derive(Clone, Copy, PartialEq)]
pub enum TransportMode {
    Auto,
    Native,
    Injected,
}

/// The per-request settings, read once for each call.
pub struct Config {
    pub transport_mode: TransportMode,
    pub timeouts: Timeouts,
    pub concurrency: usize,
}

impl Config {
    pub fn read() -> Self {
        Self {
            transport_mode: current(&TRANSPORT, parse_transport_mode),
            timeouts: Timeouts {
                total: current(&TIMEOUT, parse_seconds),
                connect: current(&CONNECT_TIMEOUT, parse_seconds),
                idle: None,
            },
            concurrency: current(&CONCURRENCY, parse_concurrency),
        }
    }
}

const fn per_request(
    name: &'static str,
    default: &'static CStr,
    check: fn(&[u8]) -> Parsed<()>,
) -> Ini {
    Ini { name: Name::new(name), default, per_request: true, check, show: str::to_owned }
}

const fn system(name: &'static str, check: fn(&[u8]) -> Parsed<()>) -> Ini {
    Ini { name: Name::new(name), default: c"", per_request: false, check, show: str::to_owned }
}

fn current<T>(setting: &Ini, parse: fn(&[u8]) -> Parsed<T>) -> T {
    parse(&setting.value()).expect("the engine keeps only values that passed the check")
}

/// A file is checked when it is first needed, by the user that PHP then runs as.
fn any_path(_: &[u8]) -> Parsed<()> {
    Ok(())
}

fn parse_transport_mode(value: &[u8]) -> Parsed<TransportMode> {
    use TransportMode::{Auto, Injected, Native};
    parse_keyword(value, [("auto", Auto), ("native", Native), ("injected", Injected)])
        .ok_or("auto, native or injected")
}

pub fn parse_proxy_dns(value: &[u8]) -> Parsed<ProxyDns> {
    parse_keyword(value, [("local", ProxyDns::Local), ("remote", ProxyDns::Remote)])
        .ok_or("local or remote")
}

fn parse_keyword<T, const N: usize>(value: &[u8], keywords: [(&str, T); N]) -> Option<T> {
    let is_match = |keyword: &str| value.trim_ascii().eq_ignore_ascii_case(keyword.as_bytes());
    keywords.into_iter().find_map(|(keyword, parsed)| is_match(keyword).then_some(parsed))
}

fn parse_seconds(value: &[u8]) -> Parsed<Duration> {
    number(value).and_then(validate_timeout).ok_or("a number of seconds from 0.001 to 86400")
}

fn parse_concurrency(value: &[u8]) -> Parsed<usize> {
    number(value).filter(|count| (1..=1024).contains(count)).ok_or("a whole number from 1 to 1024")
}

fn number<T: std::str::FromStr>(value: &[u8]) -> Option<T> {
    str::from_utf8(value).ok()?.trim().parse().ok()
}
