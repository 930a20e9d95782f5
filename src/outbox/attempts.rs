//! What is kept of an attempt.

use std::time::Duration;

use super::database::Row;
use super::error::OutboxResult;
use super::search::find_delivery;
use super::session::Session;
use crate::webhook::{FailureKind, MAX_CAPTURED_BYTES, Message, Outcome};

#[derive(Clone, Copy)]
pub enum FailureReason {
    Dns,
    Gate,
    Connect,
    Tls,
    Timeout,
    Status,
    Protocol,
    Local,
}

#[derive(Clone)]
pub struct Attempt {
    /// Counted from 1, across replays.
    pub number: i64,
    pub started_at: i64,
    pub duration: Duration,
    pub status: Option<i64>,
    pub failure_reason: Option<FailureReason>,
    pub error: Option<Vec<u8>>,
    /// Empty without a response.
    pub response_body: Vec<u8>,
}

impl FailureReason {
    pub fn get_stored_value(self) -> &'static [u8] {
        match self {
            Self::Dns => b"dns",
            Self::Gate => b"gate",
            Self::Connect => b"connect",
            Self::Tls => b"tls",
            Self::Timeout => b"timeout",
            Self::Status => b"status",
            Self::Protocol => b"protocol",
            Self::Local => b"local",
        }
    }

    fn parse_stored_value(value: &[u8]) -> Option<Self> {
        use FailureReason::*;
        [Dns, Gate, Connect, Tls, Timeout, Status, Protocol, Local]
            .into_iter()
            .find(|reason| reason.get_stored_value() == value)
    }
}

impl Attempt {
    pub fn new(
        number: i64,
        outcome: Outcome,
        message: &Message,
        duration: Duration,
        ended_at: i64,
    ) -> Self {
        let truncate = |mut bytes: Vec<u8>| {
            bytes.truncate(MAX_CAPTURED_BYTES);
            bytes
        };
        Self {
            number,
            started_at: ended_at - duration.as_millis() as i64,
            duration,
            status: outcome.get_status(),
            failure_reason: classify_failure(&outcome),
            error: outcome.format_error(message).map(truncate),
            response_body: match outcome {
                Outcome::Response { body, .. } => truncate(message.redact_response(body)),
                Outcome::Failure { .. } => Vec::new(),
            },
        }
    }
}

/// Oldest first. Empty for an unknown id.
pub fn find_attempts(
    session: &mut Session,
    tenant_id: &[u8],
    delivery_id: &[u8],
) -> OutboxResult<Vec<Attempt>> {
    let Some(delivery) = find_delivery(session, tenant_id, delivery_id)? else {
        return Ok(Vec::new());
    };
    let sql = format!(
        "SELECT attempt_number, attempted_at, duration_us, http_status, failure_reason, error, response_body \
         FROM {}attempts WHERE delivery_id = {} ORDER BY attempt_number",
        session.prefix, delivery.row_id,
    );
    let parse_row = |mut row: Row| {
        let failure_reason = FailureReason::parse_stored_value(&row.take_bytes(4));
        Attempt {
            number: row.get_integer(0),
            started_at: row.get_integer(1),
            duration: Duration::from_micros(row.get_integer(2) as u64),
            status: row.get_optional_integer(3),
            failure_reason,
            error: failure_reason.map(|_| row.take_bytes(5)),
            response_body: row.take_bytes(6),
        }
    };
    Ok(session.query_rows(sql, Vec::new())?.into_iter().map(parse_row).collect())
}

fn classify_failure(outcome: &Outcome) -> Option<FailureReason> {
    (!outcome.is_success()).then(|| match outcome.get_failure_kind() {
        None => FailureReason::Status,
        Some(FailureKind::TemporaryDns | FailureKind::UnknownHost) => FailureReason::Dns,
        Some(FailureKind::Rejected) => FailureReason::Gate,
        Some(FailureKind::Connect) => FailureReason::Connect,
        Some(FailureKind::Tls) => FailureReason::Tls,
        Some(FailureKind::Timeout) => FailureReason::Timeout,
        Some(FailureKind::Transport) => FailureReason::Protocol,
        Some(FailureKind::Shortage | FailureKind::LocalConfig | FailureKind::Interrupted) => {
            FailureReason::Local
        }
    })
}
