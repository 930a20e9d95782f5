//! The stored codes of a delivery's state. Queries spell them as literals, so that partial
//! indexes apply.

pub const PENDING: i64 = DeliveryStatus::Pending as i64;
pub const DELIVERED: i64 = DeliveryStatus::Delivered as i64;
pub const DEAD_LETTERED: i64 = DeliveryStatus::DeadLettered as i64;

/// How long delivered history, idempotency keys and a disabled endpoint's subscription last.
pub const RETENTION_MS: i64 = 30 * 86_400_000;

#[derive(Clone, Copy, PartialEq)]
pub enum DeliveryStatus {
    Pending = 0,
    Delivered = 1,
    DeadLettered = 2,
}

/// Why a delivery became a dead letter other than by its own attempt.
#[derive(Clone, Copy)]
pub enum DeadLetterReason {
    Unregistered = 1,
    Disabled = 2,
}

/// Why a worker disabled an endpoint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DisablingReason {
    Gone = 1,
    ProlongedFailure = 2,
}

impl DisablingReason {
    pub fn describe_code(code: i64) -> &'static str {
        if code == Self::Gone as i64 {
            "It responded with HTTP 410"
        } else {
            "At least 20 attempts failed over 5 days without a success"
        }
    }
}

impl DeliveryStatus {
    pub const ALL: [Self; 3] = [Self::Pending, Self::Delivered, Self::DeadLettered];

    pub fn from_code(code: i64) -> Option<Self> {
        Self::ALL.into_iter().find(|status| *status as i64 == code)
    }
}

impl DeadLetterReason {
    pub fn describe_code(code: i64) -> &'static str {
        if code == Self::Unregistered as i64 {
            "The endpoint was unregistered"
        } else {
            "The endpoint was disabled"
        }
    }
}
