//! The durable outbox: its tables, and the scheduler's store over them. Free of PHP.
//!
//! The application writes `endpoints`, `events`, `deliveries` and `wakeups`. Workers own
//! `endpoint_states` and `workers`, so neither side waits for the other's row locks.

mod attempts;
mod bulk;
mod database;
mod dead_letters;
mod dialect;
mod encryption;
mod endpoint_row;
mod endpoints;
mod enqueue;
mod error;
mod event_body;
mod history;
mod monitoring;
mod options;
mod registration;
mod schema;
mod search;
mod session;
mod status;
mod wakeups;
mod worker;

pub use attempts::{Attempt, FailureReason, find_attempts};
pub use bulk::{
    BulkOperation, DeadLetterPruning, Reencryption, Replay, TenantErasure, resend_delivery,
};
pub use database::{Cell, Database, DatabaseError, DatabaseErrorKind, Parameter, Row, Statement};
pub use dialect::Dialect;
pub use encryption::{Keyring, MIN_KEY_BYTES, RowIdentity};
pub use endpoints::{
    create_unknown_error, find_registration, list_active_registrations, register_endpoint,
    rotate_secret, set_endpoint_active,
};
pub use enqueue::{NewEvent, enqueue_event};
pub use error::{OutboxError, OutboxResult};
pub use event_body::StoredEvent;
pub use history::{DeliveryRecord, count_deliveries, find_deliveries};
pub use monitoring::{EndpointState, EndpointStatus, Statistics, list_endpoints, query_statistics};
pub use options::EndpointOptions;
pub use registration::{EventType, MAX_PREVIOUS_SECRETS, Registration};
pub use schema::{check_schema, migrate_schema};
pub use search::{Cursor, DeliveryFilter};
pub use session::{Session, is_valid_table_prefix};
pub use status::DeliveryStatus;
pub use worker::{
    AttemptReport, DEFAULT_RETRY_POLICY, EndpointName, OutboxStore, WorkerEvent, WorkerHost,
};
