//! The delivery rules, free of PHP and I/O. The time and random numbers are parameters.
//!
//! ```text
//! Message ──attempt──▶ Outcome ──classify_outcome──▶ Delivered
//!    ▲                                   ├─────────▶ DeadLetter
//!    └───────────── delay ◀── Retry ◀────┘
//! ```

mod body;
pub mod headers;
mod limits;
mod message;
mod outcome;
mod policy;
mod redact;
mod retry_after;
mod retry_rules;
pub mod signature;
pub mod standard;

pub use body::{Body, BodyInterner};
pub use limits::{
    HEADERS_TOO_LONG, MAX_CAPTURED_BYTES, MAX_RESPONSE_BYTES, RESPONSE_BODY_TIMEOUT, Timeouts,
    validate_timeout,
};
pub use message::{Message, MessageOptions, SignatureHeaders, SigningTime};
pub use outcome::{FailureKind, Outcome};
pub use policy::RetryPolicy;
pub use retry_rules::{RetryDecision, RetryProfile, RetryRules};
