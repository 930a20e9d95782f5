//! Stores an event and its deliveries. It only inserts, and reads without locks.

use sha2::{Digest, Sha256};

use super::database::{Parameter, Statement};
use super::dialect::Dialect;
use super::error::{OutboxError, OutboxResult, validate_id};
use super::event_body::{ID_MEMBER_BYTES, MAX_QUERY_BYTES};
use super::registration::is_subscribed;
use super::session::{Session, join_values};
use super::status::{DEAD_LETTERED, DeadLetterReason, PENDING, RETENTION_MS};
use super::wakeups::build_wakeup_statement;
use crate::system::get_unix_milliseconds;
use crate::system::random::{self, Id};

const MAX_BODY_BYTES: usize = 16 << 20;
const MAX_ROWS_PER_INSERT: usize = 200;
/// A delivery id starts with this much of its event's id, by which an index finds it.
pub const SHARED_ID_DIGITS: usize = 16;

pub struct NewEvent<'a> {
    pub tenant_id: &'a [u8],
    pub job_id: &'a [u8],
    pub event_type: &'a [u8],
    /// The body without its delivery id.
    pub json: &'a [u8],
    pub idempotency_key: Option<&'a [u8]>,
}

struct Subscriber {
    endpoint_id: i64,
    is_disabled: bool,
}

/// Returns the event's id.
pub fn enqueue_event(session: &mut Session, event: &NewEvent) -> OutboxResult<Vec<u8>> {
    event.validate_limits()?;
    let id = generate_event_id();
    // Without a savepoint, a failure can leave an event without deliveries, which is never seen.
    let needs_savepoint = event.idempotency_key.is_some() || event.json.len() > MAX_QUERY_BYTES;
    let store = |session: &mut Session, is_atomic| {
        if let Some(key) = event.idempotency_key
            && let Some(first_id) = claim_idempotency_key(session, event, key, &id)?
        {
            return Ok(first_id);
        }
        insert_rows(session, event, &id, is_atomic).map(|()| id.to_vec())
    };
    if !needs_savepoint && session.database.is_in_transaction()? {
        store(session, false)
    } else {
        session.run_atomically(|session| store(session, true))
    }
}

impl NewEvent<'_> {
    fn validate_limits(&self) -> OutboxResult<()> {
        validate_id("The tenant id", self.tenant_id)?;
        validate_id("The job id", self.job_id)?;
        validate_id("The event type", self.event_type)?;
        match self.idempotency_key {
            Some([]) => return Err(OutboxError::EmptyIdempotencyKey),
            Some(key) => validate_id("The idempotency key", key)?,
            None => {}
        }
        if self.get_body_size() > MAX_BODY_BYTES {
            return Err(OutboxError::TooLong { subject: "The event's body", limit: "16 MiB" });
        }
        Ok(())
    }

    fn get_body_size(&self) -> usize {
        self.json.len() + ID_MEMBER_BYTES
    }
}

/// 48 bits of time keep inserts at the end of each index. The other 80 are random.
fn generate_event_id() -> Id {
    let mut id = random::generate_id();
    const_hex::encode_to_slice(&get_unix_milliseconds().to_be_bytes()[2..], &mut id[..12])
        .expect("a valid length");
    id
}

/// As unpredictable as the event's id, without another system call.
fn derive_delivery_id(event_id: &Id, endpoint_id: i64) -> Id {
    let digest =
        Sha256::new_with_prefix(event_id).chain_update(endpoint_id.to_be_bytes()).finalize();
    let mut id = *event_id;
    let own_digits = &mut id[SHARED_ID_DIGITS..];
    const_hex::encode_to_slice(&digest[..own_digits.len() / 2], own_digits)
        .expect("a valid length");
    id
}

/// Returns the first event's id if `key` has been used.
fn claim_idempotency_key(
    session: &mut Session,
    event: &NewEvent,
    key: &[u8],
    id: &Id,
) -> OutboxResult<Option<Vec<u8>>> {
    let (prefix, dialect) = (session.prefix, session.dialect);
    let mut parameters =
        [event.tenant_id, key, event.job_id, event.event_type].map(Parameter::from_binary).to_vec();
    parameters.push(Parameter::from_text(id));
    let sql = format!(
        "INSERT INTO {prefix}idempotency_keys (tenant_id, idempotency_key, job_id, event_type, \
         event_id) VALUES (?, ?, ?, ?, ?) {}",
        dialect.format_conflict_clause("event_id"),
    );
    let mut statement =
        Statement { sql: dialect.allow_newer_rows(sql), parameters, is_reused: true };
    // MySQL may count an existing row too, depending on a connection flag.
    if session.database.count_changed_rows(&statement)? == 1 && dialect != Dialect::Mysql {
        return Ok(None);
    }
    // MySQL's snapshot may be older than the row, which only a locking read then sees.
    let lock = if dialect == Dialect::Mysql { "FOR UPDATE" } else { "" };
    statement.sql = dialect.allow_newer_rows(format!(
        "SELECT event_id, job_id, event_type FROM {prefix}idempotency_keys WHERE tenant_id = ? \
         AND idempotency_key = ? {lock}"
    ));
    statement.parameters.truncate(2);
    // No row means that it has just been pruned.
    let Some(mut row) = session.database.query_rows(&statement)?.pop() else { return Ok(None) };
    if row.take_bytes(1) != event.job_id || row.take_bytes(2) != event.event_type {
        return Err(OutboxError::IdempotencyConflict);
    }
    Ok(Some(row.take_bytes(0)).filter(|first_id| first_id != id))
}

fn insert_rows(
    session: &mut Session,
    event: &NewEvent,
    id: &Id,
    is_atomic: bool,
) -> OutboxResult<()> {
    let mut rows =
        RowBuilder { prefix: session.prefix, event, event_id: id, now: get_unix_milliseconds() };
    let is_sqlite = session.dialect == Dialect::Sqlite;
    // Writing first lets SQLite wait for its lock.
    if is_sqlite {
        execute_statements(session, rows.build_event_statements(usize::MAX))?;
    }
    let subscribers = find_subscribers(session, event, &mut rows.now)?;
    let mut statements = match session.dialect {
        Dialect::Sqlite => Vec::with_capacity(2),
        Dialect::Postgresql => rows.build_event_statements(usize::MAX),
        // An escaped body of 16 MiB would exceed MariaDB's default `max_allowed_packet`.
        Dialect::Mysql => rows.build_event_statements(MAX_QUERY_BYTES),
    };
    let enabled_ids = || subscribers.iter().filter(|it| !it.is_disabled).map(|it| it.endpoint_id);
    if enabled_ids().next().is_some() {
        statements.push(build_wakeup_statement(session.prefix, enabled_ids()));
    }
    let groups = subscribers.chunk_by(|first, second| first.is_disabled == second.is_disabled);
    let chunks = groups.flat_map(|group| group.chunks(MAX_ROWS_PER_INSERT));
    let needs_savepoint = !is_atomic && chunks.clone().nth(1).is_some();
    statements.extend(chunks.map(|chunk| rows.build_delivery_statement(chunk, session.dialect)));
    match needs_savepoint {
        true => session.run_atomically(|session| execute_statements(session, statements)),
        false => execute_statements(session, statements),
    }
}

/// If there are any, also sets `now` to the server's time.
fn find_subscribers(
    session: &mut Session,
    event: &NewEvent,
    now: &mut i64,
) -> OutboxResult<Vec<Subscriber>> {
    // SQLite's clock is this process's.
    let time = if session.dialect == Dialect::Sqlite {
        "NULL"
    } else {
        session.dialect.get_now_expression()
    };
    let sql = [
        "SELECT id, event_types, disabled_at, ",
        time,
        " FROM ",
        session.prefix,
        "endpoints WHERE tenant_id = ? AND is_active = 1",
    ]
    .concat();
    let statement = Statement {
        sql,
        parameters: vec![Parameter::from_binary(event.tenant_id)],
        is_reused: true,
    };
    let mut subscribers = Vec::new();
    for mut row in session.database.query_rows(&statement)? {
        *now = row.get_optional_integer(3).unwrap_or(*now);
        let disabled_at = row.get_optional_integer(2);
        if disabled_at.is_none_or(|time| time > *now - RETENTION_MS)
            && is_subscribed(&row.take_bytes(1), event.event_type)
        {
            subscribers.push(Subscriber {
                endpoint_id: row.get_integer(0),
                is_disabled: disabled_at.is_some(),
            });
        }
    }
    subscribers.sort_unstable_by_key(|subscriber| (subscriber.is_disabled, subscriber.endpoint_id));
    Ok(subscribers)
}

struct RowBuilder<'a> {
    prefix: &'a str,
    event: &'a NewEvent<'a>,
    event_id: &'a Id,
    now: i64,
}

impl<'a> RowBuilder<'a> {
    fn build_event_statements(&self, max_part_bytes: usize) -> Vec<Statement<'a>> {
        const INSERT: &str = "events (id, tenant_id, job_id, event_type, idempotency_key, body, \
         created_at, prune_at) \
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let Self { prefix, event, event_id, now } = *self;
        let mut parts = event.json.chunks(max_part_bytes);
        let insert = Statement {
            sql: ["INSERT INTO ", prefix, INSERT].concat(),
            parameters: vec![
                Parameter::from_text(event_id),
                Parameter::from_binary(event.tenant_id),
                Parameter::from_binary(event.job_id),
                Parameter::from_binary(event.event_type),
                event.idempotency_key.map_or(Parameter::Null, Parameter::from_binary),
                Parameter::from_text(parts.next().unwrap_or_default()),
                Parameter::Integer(now),
                Parameter::Integer(now + RETENTION_MS),
            ],
            // A prepared statement keeps its last values in memory.
            is_reused: event.json.len() <= MAX_QUERY_BYTES,
        };
        let append_part = |part| Statement {
            sql: format!("UPDATE {prefix}events SET body = CONCAT(body, ?) WHERE id = ?"),
            parameters: vec![Parameter::from_binary(part), Parameter::from_text(event_id)],
            is_reused: false,
        };
        std::iter::once(insert).chain(parts.map(append_part)).collect()
    }

    /// `subscribers` are all enabled, or all disabled.
    fn build_delivery_statement(
        &self,
        subscribers: &[Subscriber],
        dialect: Dialect,
    ) -> Statement<'a> {
        const INSERT: &str = "deliveries (status, dead_letter_reason, finished_at, event_id, \
         tenant_id, body_size, \
            created_at, due_at, endpoint_id, public_id) ";
        let Self { prefix, event, event_id, now } = *self;
        let mut shared = Vec::with_capacity(8);
        let state = if subscribers[0].is_disabled {
            shared.push(Parameter::Integer(now));
            format!("{DEAD_LETTERED}, {}, ?", DeadLetterReason::Disabled as i64)
        } else {
            format!("{PENDING}, NULL, 0")
        };
        shared.extend([Parameter::from_text(event_id), Parameter::from_binary(event.tenant_id)]);
        shared.extend([event.get_body_size() as i64, now, now].map(Parameter::Integer));
        let own_values = subscribers.iter().map(|Subscriber { endpoint_id, .. }| {
            [
                Parameter::Integer(*endpoint_id),
                Parameter::Text(derive_delivery_id(event_id, *endpoint_id).to_vec().into()),
            ]
        });

        let repeat_row = |row: &str| vec![row; subscribers.len()].join(",");
        let (source, parameters) = if subscribers.len() == 1 || dialect == Dialect::Mysql {
            let parameters = own_values.flat_map(|own| shared.iter().cloned().chain(own)).collect();
            (
                ["VALUES ", &repeat_row(&["(", &state, ", ?, ?, ?, ?, ?, ?, ?)"].concat())]
                    .concat(),
                parameters,
            )
        } else {
            // This form binds the shared values once.
            shared.extend(own_values.flatten());
            (
                format!(
                    "SELECT {state}, ?, ?, ?, ?, ?, v.* FROM (VALUES {}) v",
                    repeat_row("(CAST(? AS BIGINT), ?)")
                ),
                shared,
            )
        };
        Statement {
            sql: ["INSERT INTO ", prefix, INSERT, &source].concat(),
            parameters,
            is_reused: true,
        }
    }
}

fn execute_statements(session: &mut Session, mut statements: Vec<Statement>) -> OutboxResult<()> {
    // PostgreSQL takes several inserts as one statement, which saves their round trips.
    if session.dialect == Dialect::Postgresql && (2..=3).contains(&statements.len()) {
        let (last, others) = statements.split_last().expect("the length is at least 2");
        let clauses =
            others.iter().enumerate().map(|(index, it)| format!("insert{index} AS ({})", it.sql));
        let sql = format!("WITH {} {}", join_values(clauses), last.sql);
        let is_reused = statements.iter().all(|statement| statement.is_reused);
        let parameters =
            statements.into_iter().flat_map(|statement| statement.parameters).collect();
        statements = vec![Statement { sql, parameters, is_reused }];
    }
    Ok(statements.iter().try_for_each(|statement| session.database.execute_statement(statement))?)
}
