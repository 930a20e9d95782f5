//! The limits on one attempt, which every transport applies.

use std::time::Duration;

/// The most of a response's headers, and of its body, that a transport reads.
pub const MAX_RESPONSE_BYTES: usize = 64 * 1024;
pub const HEADERS_TOO_LONG: &str = "The response's headers are longer than 64 KiB";

/// The most of a response's body that the outbox stores.
pub const MAX_CAPTURED_BYTES: usize = 4096;

/// Counted from the status, which alone decides the outcome.
pub const RESPONSE_BODY_TIMEOUT: Duration = Duration::from_millis(500);

/// A timeout that a user may set: from 0.001 to 86400 seconds.
pub fn validate_timeout(seconds: f64) -> Option<Duration> {
    (0.001..=86_400.0).contains(&seconds).then(|| Duration::from_secs_f64(seconds))
}

#[derive(Clone, Copy)]
pub struct Timeouts {
    /// For a whole attempt, connecting included.
    pub total: Duration,
    pub connect: Duration,
    /// The longest time without progress. Only a replaced client sets it.
    pub idle: Option<Duration>,
}
