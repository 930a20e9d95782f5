//! What outlives a request: the DNS cache, idle connections and worker threads.

use std::cell::Cell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;

use super::runtime::{PhpRuntime, create_signal_token};
use super::settings::{
    ALLOWED_NETWORKS, CA_FILE, CLIENT_CERT, CLIENT_KEY, DNS_SERVERS, PROXY, PROXY_DNS,
    parse_proxy_dns,
};
use crate::egress::{AllowedNetworks, DnsServers, Gate, InvalidSetting, ProxyDns, Resolver};
use crate::http::{Client, NativeTransport, PemFile, Proxy, RequestOptions, TlsFiles};
use crate::system::is_address_space_limited;
use crate::zend::{Name, Str, disable_thread_arenas, read_ini_value};

static OPENSSL_CAFILE: Name = Name::new("openssl.cafile");
static CURL_CAINFO: Name = Name::new("curl.cainfo");

static SETTINGS: [&Name; 9] = [
    &ALLOWED_NETWORKS.name,
    &DNS_SERVERS.name,
    &CA_FILE.name,
    &PROXY.name,
    &PROXY_DNS.name,
    &CLIENT_CERT.name,
    &CLIENT_KEY.name,
    &OPENSSL_CAFILE,
    &CURL_CAINFO,
];

/// One for each combination of system settings, which a server may vary by virtual host.
static NETWORKS: Mutex<Vec<&'static Network>> = Mutex::new(Vec::new());

thread_local! {
    /// System settings do not change during a request.
    static REQUEST_NETWORK: Cell<Option<&'static Network>> = const { Cell::new(None) };
}

pub struct Network {
    pub gate: &'static Gate,
    pub client: Client,
    pub process_id: u32,
    setting_values: [Vec<u8>; SETTINGS.len()],
}

impl Network {
    pub fn get_current() -> &'static Self {
        let process_id = std::process::id();
        let cached = REQUEST_NETWORK.get().filter(|network| network.process_id == process_id);
        let network = cached.unwrap_or_else(|| Self::find_or_create(process_id));
        REQUEST_NETWORK.set(Some(network));
        network
    }

    /// Also returns the runtime, which ends the run in a forked child.
    pub fn create_transport(
        &'static self,
        options: RequestOptions,
        concurrency: usize,
    ) -> (NativeTransport, PhpRuntime) {
        if concurrency > 1 && is_address_space_limited() {
            disable_thread_arenas();
        }
        let token = create_signal_token(self.process_id);
        (
            NativeTransport::new(&self.client, options, concurrency, token),
            PhpRuntime::new(Some(self.process_id)),
        )
    }

    pub fn reset_request_cache() {
        REQUEST_NETWORK.set(None);
    }

    fn find_or_create(process_id: u32) -> &'static Self {
        let values = SETTINGS.map(read_ini_value);
        let mut networks = NETWORKS.lock().expect("network list lock");
        // A forked child must neither use nor close what it inherited, so that is leaked.
        networks.retain(|network| network.process_id == process_id);
        // `memcmp` on an empty vector's dangling pointer is slow on some processors.
        let is_equal = |(known, value): (&Vec<u8>, &Str)| {
            if known.is_empty() { value.is_empty() } else { **known == **value }
        };
        let is_current =
            |network: &&&Self| network.setting_values.iter().zip(&values).all(is_equal);
        if let Some(network) = networks.iter().find(is_current) {
            return network;
        }
        let network = Box::leak(Box::new(Self::new(process_id, values.map(|it| it.to_vec()))));
        networks.push(network);
        network
    }

    fn new(process_id: u32, setting_values: [Vec<u8>; SETTINGS.len()]) -> Self {
        let dns_servers = parse_setting(&DNS_SERVERS.name, DnsServers::parse);
        let gate = Box::leak(Box::new(Gate {
            allowed_networks: AllowedNetworks::parse(&ALLOWED_NETWORKS.value()).unwrap_or_default(),
            resolver: Resolver::new(dns_servers, std::env::var("RES_OPTIONS").unwrap_or_default()),
            proxy_dns: parse_proxy_dns(&PROXY_DNS.value()).unwrap_or(ProxyDns::Local),
        }));
        // ext-curl has this precedence.
        let has_cafile = !read_ini_value(&OPENSSL_CAFILE).is_empty();
        let tls_files = TlsFiles {
            exclusive_roots: get_pem_file(&CA_FILE.name),
            additional_roots: get_pem_file(if has_cafile { &OPENSSL_CAFILE } else { &CURL_CAINFO }),
            certificate: get_pem_file(&CLIENT_CERT.name),
            key: get_pem_file(&CLIENT_KEY.name),
        };
        let client = Client::new(gate, parse_setting(&PROXY.name, Proxy::parse), tls_files);
        Self { gate, client, process_id, setting_values }
    }
}

fn parse_setting<T>(
    name: &Name,
    parse: fn(&[u8]) -> Result<T, &'static str>,
) -> Result<T, InvalidSetting> {
    parse(&read_ini_value(name)).map_err(|expected| InvalidSetting { name: name.text, expected })
}

fn get_pem_file(name: &Name) -> PemFile {
    PemFile {
        setting: name.text,
        path: OsStr::from_bytes(read_ini_value(name).trim_ascii()).into(),
    }
}
