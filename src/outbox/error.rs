//! The outbox's errors.

use super::database::DatabaseError;
use crate::egress::UrlError;

pub const MAX_ID_BYTES: usize = 255;

pub type OutboxResult<T> = Result<T, OutboxError>;

#[derive(Debug, thiserror::Error)]
pub enum OutboxError {
    #[error(transparent)]
    Database(#[from] DatabaseError),
    #[error("The outbox's tables do not exist: call WebhookOutbox::migrate()")]
    MissingSchema,
    #[error(
        "The outbox's schema has version {found}, and this extension supports {supported}: \
         upgrade the extension"
    )]
    NewerSchema { found: i64, supported: i64 },
    #[error("No encryption key decrypts the endpoint {0}: add the key that it was registered with")]
    Decryption(String),
    #[error("The event {0} has been deleted, but still has a pending delivery: delete that too")]
    MissingEvent(String),
    #[error("{0} cannot run inside a transaction")]
    OpenTransaction(&'static str),
    #[error(
        "Another connection has deleted rows that this transaction's snapshot still shows: call \
         eraseTenant() in a new transaction"
    )]
    StaleSnapshot,
    #[error("{subject} must not exceed {limit}")]
    TooLong { subject: &'static str, limit: &'static str },
    #[error("The idempotency key must not be empty")]
    EmptyIdempotencyKey,
    #[error("The idempotency key was used for another job id or event type")]
    IdempotencyConflict,
    #[error("The registration's URL is not allowed: {0}")]
    InvalidUrl(#[from] UrlError),
    #[error("The registration's secret must not be empty")]
    EmptySecret,
    #[error("With standardWebhooks, the secret must be whsec_ followed by base64")]
    InvalidStandardSecret,
    #[error("The tenant has no endpoint \"{}\"", .0.escape_ascii())]
    UnknownEndpoint(Vec<u8>),
    #[error("The endpoint \"{}\" gets no deliveries until it is enabled: {reason}", .id.escape_ascii())]
    EndpointNotEnabled { id: Vec<u8>, reason: &'static str },
    #[error("The cursor is not one that findDeliveries() returned")]
    InvalidCursor,
    #[error(
        "The registration's events must be enum cases, or the strings progress, completed, failed \
         or cancelled"
    )]
    InvalidEventType,
}

pub fn validate_id(subject: &'static str, id: &[u8]) -> OutboxResult<()> {
    if id.len() > MAX_ID_BYTES {
        Err(OutboxError::TooLong { subject, limit: "255 bytes" })
    } else {
        Ok(())
    }
}
