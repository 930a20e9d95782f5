//! The attempts whose client is running on this thread, and the transfers that it has started.

use std::cell::{Cell, RefCell};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::option_codes::{ERROR_NONE, ERROR_TIMED_OUT, ERRORS_BEFORE_SENDING};
use super::response::ResponseRecord;
use crate::system::ShortageError;
use crate::webhook::{FailureKind, HEADERS_TOO_LONG, Message, Outcome, SignatureHeaders, Timeouts};
use crate::zend::get_fiber_id;

/// Guzzle's message when the user's `on_headers` callback rejects a response.
const CALLBACK_REJECTION: &[u8] = b"An error was encountered during the on_headers event";

thread_local! {
    /// Nested calls and suspended Fibers make several. No PHP code runs while it is borrowed.
    static ATTEMPTS: RefCell<Vec<ActiveAttempt>> = const { RefCell::new(Vec::new()) };
    static LAST_ID: Cell<i64> = const { Cell::new(0) };
}

#[derive(Clone)]
pub struct Attempt {
    pub message: Arc<Message>,
    pub signature: SignatureHeaders,
    pub number: i64,
    pub timeouts: Timeouts,
    /// `None` if the gate has left the lookup to a proxy.
    pub addresses: Option<Arc<[IpAddr]>>,
}

pub struct ActiveAttempt {
    pub id: i64,
    pub fiber_id: usize,
    pub attempt: Attempt,
    /// A client's own retries make several.
    pub transfers: Vec<Transfer>,
    /// Set if a transfer avoided the proxy and then failed the gate.
    pub gate_failure: Option<Outcome>,
}

pub struct Transfer {
    pub id: i64,
    pub host: Option<String>,
    /// The name under which curl knows the validated addresses.
    pub host_alias: Option<String>,
    pub started_at: Instant,
    pub timeout: Duration,
    pub lacks_descriptors: bool,
    pub last_activity_at: Option<Instant>,
    pub response: ResponseRecord,
    /// What `CURLOPT_RETURNTRANSFER` would have stored.
    pub returned_body: Option<Vec<u8>>,
    /// curl's result, once the client has read it.
    pub error_code: Option<i64>,
}

/// Guards the attempt's transfers for as long as it exists.
pub struct AttemptScope(i64);

impl AttemptScope {
    pub fn new(attempt: Attempt) -> Self {
        let (id, fiber_id) = (generate_id(), get_fiber_id());
        let active =
            ActiveAttempt { id, fiber_id, attempt, transfers: Vec::new(), gate_failure: None };
        with_attempts(|attempts| attempts.push(active));
        Self(id)
    }

    /// Combines the client's outcome, or the message of its `Throwable`, with what curl did.
    /// Also returns whether the client started a transfer.
    pub fn resolve_outcome(self, result: Result<Outcome, Vec<u8>>) -> (Outcome, bool) {
        let take_state = |it: &mut ActiveAttempt| (it.gate_failure.take(), it.transfers.pop());
        match with_attempt(self.0, take_state).unwrap_or_default() {
            (Some(failure), _) => (failure, true),
            (None, Some(transfer)) => (transfer.resolve_outcome(result), true),
            (None, None) => {
                let to_failure = |message| Outcome::from_throwable(FailureKind::Transport, message);
                (result.unwrap_or_else(to_failure), false)
            }
        }
    }
}

impl Drop for AttemptScope {
    fn drop(&mut self) {
        with_attempts(|attempts| attempts.retain(|attempt| attempt.id != self.0));
    }
}

impl ActiveAttempt {
    /// The time spent in transfers, which excludes middleware's sleeps between them.
    pub fn get_transfer_time(&self, now: Instant) -> Duration {
        let next_starts = self.transfers.iter().skip(1).map(|next| next.started_at).chain([now]);
        let get_duration = |(transfer, next_start): (&Transfer, Instant)| {
            transfer.last_activity_at.unwrap_or(next_start) - transfer.started_at
        };
        self.transfers.iter().zip(next_starts).map(get_duration).sum()
    }
}

impl Transfer {
    fn resolve_outcome(self, result: Result<Outcome, Vec<u8>>) -> Outcome {
        let has_failed = self.error_code.is_some_and(|code| code != ERROR_NONE);
        if let Some(status) = self.response.status {
            let outcome = Outcome::from_response(status, self.response.get_retry_after());
            return match result {
                Ok(own_outcome) if !has_failed => own_outcome,
                // The user's code has rejected a response that it could read.
                Err(message)
                    if outcome.is_success()
                        && (self.error_code == Some(ERROR_NONE)
                            || message.starts_with(CALLBACK_REJECTION)) =>
                {
                    Outcome::from_throwable(FailureKind::Transport, message)
                }
                _ => outcome,
            };
        }
        if self.response.has_oversized_headers() {
            return Outcome::from_throwable(FailureKind::Transport, HEADERS_TOO_LONG.into());
        }
        result.unwrap_or_else(|mut message| {
            if let Some((alias, host)) = self.host_alias.zip(self.host) {
                message = message.replace(alias, host);
            }
            match self.error_code {
                Some(code) if self.lacks_descriptors && ERRORS_BEFORE_SENDING.contains(&code) => {
                    Outcome::from_error(FailureKind::Shortage, ShortageError::DESCRIPTORS)
                }
                Some(ERROR_TIMED_OUT) => Outcome::from_throwable(FailureKind::Timeout, message),
                _ => Outcome::from_throwable(FailureKind::Transport, message),
            }
        })
    }
}

pub fn generate_id() -> i64 {
    LAST_ID.replace(LAST_ID.get() + 1) + 1
}

#[inline(always)]
pub fn has_active_attempt() -> bool {
    with_attempts(|attempts| !attempts.is_empty())
}

#[inline]
pub fn with_attempts<R>(access: impl FnOnce(&mut Vec<ActiveAttempt>) -> R) -> R {
    ATTEMPTS.with_borrow_mut(access)
}

pub fn with_attempt<R>(id: i64, access: impl FnOnce(&mut ActiveAttempt) -> R) -> Option<R> {
    with_attempts(|attempts| attempts.iter_mut().rfind(|attempt| attempt.id == id).map(access))
}

/// `None` once the transfer's attempt has ended.
pub fn with_transfer<R>(id: i64, access: impl FnOnce(&mut Transfer) -> R) -> Option<R> {
    with_attempts(|attempts| {
        let mut transfers = attempts.iter_mut().flat_map(|attempt| &mut attempt.transfers);
        transfers.rfind(|transfer| transfer.id == id).map(access)
    })
}

/// A fatal error does not unwind suspended Fibers, so their attempts remain.
pub fn clear_attempts() {
    with_attempts(Vec::clear);
}
