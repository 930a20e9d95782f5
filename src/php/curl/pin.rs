//! The options that confine a transfer to validated addresses.

use std::net::IpAddr;

use sha2::{Digest, Sha256};

use super::option_codes::{
    CONNECT_TO, DNS_CACHE_TIMEOUT, IPRESOLVE, IPRESOLVE_V4, IPRESOLVE_V6, NOPROXY, PRE_PROXY,
    PROXY, RESOLVE,
};
use super::record::ClientOptions;
use crate::zend::{Array, Result, Str, Value};

/// The variables that curl reads for an HTTPS URL, in order.
pub const PROXY_VARIABLES: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
/// ext-curl's default.
pub const DNS_CACHE_SECONDS: i64 = 120;

/// Adds the pin to `overrides`, and returns the host alias if it uses one.
///
/// `CURLOPT_CONNECT_TO` applies to a proxy's CONNECT too, but takes one host. For failover, that
/// host is an alias that only curl's DNS cache resolves, and so not an option with a proxy.
pub fn add_pin_options(
    overrides: &mut Array,
    options: &ClientOptions,
    addresses: &[IpAddr],
    port: u16,
    attempt_number: i64,
) -> Result<Option<String>> {
    let family = options.get_integer(IPRESOLVE);
    let excluded_family =
        |address: &IpAddr| if address.is_ipv4() { IPRESOLVE_V6 } else { IPRESOLVE_V4 };
    let mut usable: Vec<_> =
        addresses.iter().filter(|it| family != Some(excluded_family(it))).collect();
    if usable.is_empty() {
        usable.extend(addresses);
    }
    let first_index = (attempt_number - 1) as usize % usable.len();
    usable.rotate_left(first_index);
    let mut hosts: Vec<_> = usable.into_iter().map(format_address).collect();
    if hosts.len() == 1 || has_proxy(options) {
        overrides.set(CONNECT_TO, Array::list([Str::new(format!("::{}:", hosts[0]))]));
        return Ok(None);
    }

    let address_list = hosts.join(",");
    // curl reuses a connection to the same alias, so it must stand for one set of addresses.
    hosts.sort_unstable();
    let alias = format!("{}.invalid", const_hex::encode(&Sha256::digest(hosts.join(","))[..16]));
    let mut entries = options.get_list(RESOLVE);
    // With the plus sign, the entry expires like the result of a lookup.
    entries.push(Str::new(format!("+{alias}:{port}:{address_list}")))?;
    overrides.set(RESOLVE, entries);
    overrides.set(CONNECT_TO, Array::list([Str::new(format!("::{alias}:"))]));
    if options.get_value(DNS_CACHE_TIMEOUT).is_some() {
        overrides.set(DNS_CACHE_TIMEOUT, DNS_CACHE_SECONDS);
    }
    Ok(Some(alias))
}

/// Makes curl fail the transfer before it resolves or connects. An exception instead would leave
/// Guzzle's multi handler waiting for ever.
pub fn add_refusal_options(overrides: &mut Array) {
    overrides.set(CONNECT_TO, Array::list([Str::new("::refused.invalid:65536")]));
}

/// Whether every version of curl sends a transfer to `host` through a proxy.
pub fn is_proxied(options: &ClientOptions, host: &str) -> bool {
    let exemptions = read_option(options, NOPROXY, &["no_proxy", "NO_PROXY"]).to_ascii_lowercase();
    let is_exempt = exemptions
        .split([',', ' ', '\t'])
        .filter(|pattern| !pattern.is_empty())
        .any(|pattern| host.ends_with(pattern.trim_matches(['.', '*'])));
    !is_exempt && !read_option(options, PROXY, &PROXY_VARIABLES).is_empty()
}

fn has_proxy(options: &ClientOptions) -> bool {
    options.get_value(PRE_PROXY).is_some()
        || !read_option(options, PROXY, &PROXY_VARIABLES).is_empty()
}

/// A string option, or else the first of `variables` that is set, as curl reads them.
fn read_option(options: &ClientOptions, option: i64, variables: &[&str]) -> String {
    if let Some(value) = options.get_value(option).and_then(Value::to::<Str>) {
        return String::from_utf8_lossy(&value).into_owned();
    }
    let value = variables.iter().filter_map(std::env::var_os).find(|value| !value.is_empty());
    value.unwrap_or_default().to_string_lossy().into_owned()
}

fn format_address(address: &IpAddr) -> String {
    if address.is_ipv6() { format!("[{address}]") } else { address.to_string() }
}
