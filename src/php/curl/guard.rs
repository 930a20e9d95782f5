//! Overrides a handle's options for one transfer of an attempt, and restores them.

use std::time::{Duration, Instant};

use bstr::ByteSlice;
use url::{Host, Url};

use super::attempt::{
    ActiveAttempt, Attempt, Transfer, generate_id, has_active_attempt, with_attempt, with_attempts,
};
use super::handle::{CurlHandle, ResponsePart};
use super::limiter::ResponseLimiter;
use super::option_codes::{
    CONNECT_TO, CONNECTTIMEOUT_MS, DNS_CACHE_TIMEOUT, FOLLOWLOCATION, FORBID_REUSE, HTTPHEADER,
    INFO_EFFECTIVE_URL, RESOLVE, TIMEOUT_MS,
};
use super::pin::{DNS_CACHE_SECONDS, add_pin_options, add_refusal_options, is_proxied};
use super::record::{ClientOptions, get_transfer_id, set_transfer_id};
use super::redirect::{get_host, may_follow_redirect, parse_host};
use super::response::ResponseRecord;
use crate::egress::{Connector, Destination};
use crate::php::network::Network;
use crate::system::{CancellationToken, estimate_descriptor_count, get_descriptor_limit};
use crate::zend::{Array, Result, Str, Value, get_fiber_id, name, throw};

/// Guzzle sets a default connect timeout of at least this, which is not the user's choice.
const LIBRARY_CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
/// A socket, a file of CA certificates, and the pair with which curl wakes itself.
const DESCRIPTORS_PER_TRANSFER: usize = 4;
const RESPONSE_PARTS: [ResponsePart; 2] = [ResponsePart::Headers, ResponsePart::Body];

/// The request that a handle is about to send.
struct PendingRequest {
    url: Option<Url>,
    host: Option<String>,
    headers: Array,
}

enum Classification {
    Unrelated,
    Redirect,
    /// With the id of its attempt, and the time that the attempt's earlier transfers took.
    Delivery(i64, Attempt, Duration),
}

/// Prepares `handle` for a transfer that is about to start.
#[cold]
pub fn prepare_transfer(handle: &CurlHandle) -> Result<()> {
    restore_options(handle)?;
    if !has_active_attempt() {
        return Ok(());
    }
    let options = ClientOptions::from_handle(handle);
    let url = handle.get_info(INFO_EFFECTIVE_URL)?.to::<Str>();
    let url = url.and_then(|url| Url::parse(str::from_utf8(&url).ok()?).ok());
    let host = url.as_ref().and_then(get_host);
    let request = PendingRequest { url, host, headers: options.get_list(HTTPHEADER) };

    let (transfer_id, mut overrides) = (generate_id(), Array::with_capacity(8));
    let is_allowed = match with_attempts(|attempts| request.classify_request(attempts)) {
        Classification::Unrelated => return Ok(()),
        Classification::Redirect => false,
        Classification::Delivery(attempt_id, attempt, used_time) => {
            let builder = TransferBuilder {
                attempt_id,
                attempt,
                options: &options,
                overrides: &mut overrides,
            };
            let transfer = builder.build_transfer(transfer_id, request, used_time)?;
            transfer
                .and_then(|transfer| with_attempt(attempt_id, |it| it.transfers.push(transfer)))
                .is_some()
        }
    };
    drop(options);
    if is_allowed {
        for part in RESPONSE_PARTS {
            if let Some(limiter) = ResponseLimiter::wrap_sink(handle, part, transfer_id)? {
                overrides.set(part as i64, limiter);
            }
        }
    } else {
        add_refusal_options(&mut overrides);
    }
    set_transfer_id(handle, Some(transfer_id))?;
    match handle.override_options(overrides)? {
        true => Ok(()),
        false => Err(throw(name!("RuntimeException"), "curl rejected an option of the SSRF guard")),
    }
}

/// Sets each option that `prepare_transfer` may have overridden to the client's latest value.
pub fn restore_options(handle: &CurlHandle) -> Result<()> {
    if get_transfer_id(handle).is_none() {
        return Ok(());
    }
    let options = ClientOptions::from_handle(handle);
    let mut restored = Array::with_capacity(16);
    for sink in RESPONSE_PARTS.into_iter().filter_map(|part| handle.get_sink(part)) {
        restored.set(sink.option, sink.target);
    }
    for option in [CONNECT_TO, RESOLVE] {
        restored.set(option, options.get_list(option));
    }
    for option in [TIMEOUT_MS, CONNECTTIMEOUT_MS, FOLLOWLOCATION, FORBID_REUSE] {
        restored.set(option, options.get_integer(option).unwrap_or(0).max(0));
    }
    restored.set(
        DNS_CACHE_TIMEOUT,
        options.get_integer(DNS_CACHE_TIMEOUT).unwrap_or(DNS_CACHE_SECONDS),
    );
    drop(options);
    set_transfer_id(handle, None)?;
    handle.override_options(restored).map(drop)
}

impl PendingRequest {
    fn classify_request(&self, attempts: &[ActiveAttempt]) -> Classification {
        let fiber_id = get_fiber_id();
        // The signature identifies the delivery in any Fiber, even if middleware has changed its URL.
        let candidates = attempts.iter().rev().filter_map(|active| {
            let has_signature = self.has_signature(&active.attempt);
            (has_signature || active.fiber_id == fiber_id).then_some((active, has_signature))
        });
        let mut matches = Vec::new();
        for (active, has_signature) in candidates {
            if active.transfers.iter().any(|transfer| self.may_follow_transfer(transfer)) {
                return Classification::Redirect;
            }
            if has_signature || self.has_url(&active.attempt) {
                matches.push(active);
            }
        }
        // Attempts with one payload and one secret have the same signature.
        let exact =
            matches.iter().find(|active| matches.len() == 1 || self.has_url(&active.attempt));
        exact.or(matches.first()).map_or(Classification::Unrelated, |active| {
            let used_time = active.get_transfer_time(Instant::now());
            Classification::Delivery(active.id, active.attempt.clone(), used_time)
        })
    }

    fn has_signature(&self, attempt: &Attempt) -> bool {
        let [_, signature, ..] = attempt.message.get_header_values(&attempt.signature);
        self.headers.values().filter_map(Value::to::<Str>).any(|line| line.ends_with_str(signature))
    }

    /// Compares the host and the path, since middleware may add to the query.
    fn has_url(&self, attempt: &Attempt) -> bool {
        let Ok(destination) = Destination::parse(&attempt.message.url) else { return false };
        let get_path =
            |url: &Url| percent_encoding::percent_decode_str(url.path()).collect::<Vec<_>>();
        self.host == parse_host(destination.url.as_bytes())
            && self.url.as_ref().map(get_path)
                == Url::parse(&destination.url).ok().as_ref().map(get_path)
    }

    fn may_follow_transfer(&self, transfer: &Transfer) -> bool {
        matches!(transfer.response.status, Some(300..=399))
            && may_follow_redirect(
                &transfer.response.head,
                transfer.host.as_deref(),
                self.host.as_deref(),
            )
    }
}

struct TransferBuilder<'a> {
    attempt_id: i64,
    attempt: Attempt,
    options: &'a ClientOptions,
    overrides: &'a mut Array,
}

impl TransferBuilder<'_> {
    /// `None` if the transfer must be refused.
    fn build_transfer(
        mut self,
        id: i64,
        request: PendingRequest,
        used_time: Duration,
    ) -> Result<Option<Transfer>> {
        let Some(timeout) = self.add_timeout_options(used_time) else { return Ok(None) };
        self.overrides.set(FOLLOWLOCATION, false);
        // Symfony keeps a connection to each host that it has ever used.
        let (descriptor_count, descriptor_limit) =
            (estimate_descriptor_count(), get_descriptor_limit());
        if descriptor_count > descriptor_limit / 2 {
            self.overrides.set(FORBID_REUSE, true);
        }

        let mut host_alias = None;
        let destination =
            Destination::parse(&self.attempt.message.url).expect("the gate passed the URL");
        // Another host is the choice of the user's middleware.
        if let Host::Domain(name) = &destination.host
            && let name = name.trim_end_matches('.')
            && request.host.as_ref().is_none_or(|host| host == name)
        {
            let addresses = match &self.attempt.addresses {
                Some(addresses) => Some(addresses.clone()),
                None if is_proxied(self.options, name) => None,
                None => {
                    let (gate, token) = (Network::get_current().gate, CancellationToken::default());
                    match gate.validate_url(&self.attempt.message.url, Connector::Pinned, &token) {
                        Ok(target) => Some(target.addresses),
                        Err(error) => {
                            with_attempt(self.attempt_id, |it| {
                                it.gate_failure = Some(error.into())
                            });
                            return Ok(None);
                        }
                    }
                }
            };
            if let Some(addresses) = addresses {
                let port = request
                    .url
                    .as_ref()
                    .and_then(Url::port_or_known_default)
                    .unwrap_or(destination.port);
                host_alias = add_pin_options(
                    self.overrides,
                    self.options,
                    &addresses,
                    port,
                    self.attempt.number,
                )?;
            }
        }
        Ok(Some(Transfer {
            id,
            host: request.host,
            host_alias,
            started_at: Instant::now(),
            timeout,
            lacks_descriptors: descriptor_limit.saturating_sub(descriptor_count)
                < DESCRIPTORS_PER_TRANSFER,
            last_activity_at: None,
            response: ResponseRecord::default(),
            returned_body: None,
            error_code: None,
        }))
    }

    /// Returns the transfer's total timeout, or `None` if the attempt has no time left.
    fn add_timeout_options(&mut self, used_time: Duration) -> Option<Duration> {
        let timeouts = self.attempt.timeouts;
        let get_timeout = |option| {
            let milliseconds = self.options.get_integer(option).filter(|value| *value > 0)?;
            Some(Duration::from_millis(milliseconds as u64))
        };
        if get_timeout(CONNECTTIMEOUT_MS).is_none_or(|timeout| timeout >= LIBRARY_CONNECT_TIMEOUT) {
            self.overrides.set(CONNECTTIMEOUT_MS, timeouts.connect.as_millis().max(1) as i64);
        }
        // An equal value is the one that the adapter has passed to the client.
        let is_clients_own =
            |timeout: &Duration| timeout.abs_diff(timeouts.total) > Duration::from_millis(1);
        get_timeout(TIMEOUT_MS).filter(is_clients_own).or_else(|| {
            let remaining =
                timeouts.total.checked_sub(used_time).filter(|time| time.as_millis() > 0)?;
            self.overrides.set(TIMEOUT_MS, remaining.as_millis() as i64);
            Some(remaining)
        })
    }
}
