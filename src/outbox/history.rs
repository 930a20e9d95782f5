//! Finds a tenant's deliveries, one page at a time.

use super::database::Row;
use super::error::OutboxResult;
use super::event_body::{MAX_QUERY_BYTES, load_events};
use super::search::{Cursor, DeliveryFilter, Order, Search};
use super::session::{Session, join_values};
use super::status::{DeadLetterReason, DeliveryStatus};

const PAGE_SIZE: usize = 100;

pub struct DeliveryPage {
    /// May be empty although there is a next page.
    pub records: Vec<DeliveryRecord>,
    pub next_cursor: Option<Cursor>,
}

pub struct DeliveryRecord {
    pub cursor: Cursor,
    pub delivery_id: Vec<u8>,
    pub event_id: Vec<u8>,
    pub registration_id: Vec<u8>,
    pub job_id: Vec<u8>,
    pub event_type: Vec<u8>,
    pub status: DeliveryStatus,
    pub attempt_count: i64,
    pub body: Vec<u8>,
    pub next_attempt_at: Option<i64>,
    pub last_http_status: Option<i64>,
    pub last_error: Option<Vec<u8>>,
}

/// Newest first.
pub fn find_deliveries(
    session: &mut Session,
    filter: DeliveryFilter,
    after: Option<Cursor>,
) -> OutboxResult<DeliveryPage> {
    let cursors = match Search::resolve_filter(session, filter)? {
        Some(search) => search.find_rows(session, Order::NewestFirst, after, PAGE_SIZE)?,
        None => Vec::new(),
    };
    let mut page =
        DeliveryPage { records: Vec::new(), next_cursor: cursors.get(PAGE_SIZE - 1).copied() };
    if cursors.is_empty() {
        return Ok(page);
    }
    let (prefix, dialect) = (session.prefix, session.dialect);
    let sql = format!(
        "SELECT d.id, d.public_id, d.event_id, (SELECT registration_id FROM {prefix}endpoints WHERE id = d.endpoint_id), \
         d.body_size, d.status, d.attempt_count, d.created_at, d.due_at, a.http_status, a.error, d.dead_letter_reason \
         FROM {prefix}deliveries d {} \
         LEFT JOIN {prefix}attempts a ON a.delivery_id = d.id AND a.attempt_number = d.attempt_count \
         WHERE d.id IN ({}) ORDER BY d.created_at DESC, d.id DESC",
        dialect.get_primary_key_hint(),
        join_values(cursors.iter().map(|cursor| cursor.row_id)),
    );

    let (mut sizes, mut total_size) = (Vec::new(), 0);
    for row in session.query_rows(sql, Vec::new())? {
        if total_size >= MAX_QUERY_BYTES {
            page.next_cursor = page.records.last().map(|record| record.cursor);
            break;
        }
        sizes.push(row.get_integer(4) as usize);
        total_size += row.get_integer(4) as usize;
        page.records.push(parse_record(row));
    }
    let events = load_events(
        session,
        page.records.iter().map(|record| &record.event_id[..]).zip(sizes).collect(),
    )?;
    // Between the queries, a worker may have changed a status or pruned an event.
    page.records.retain_mut(|record| {
        let Some(event) = events.get(&record.event_id) else { return false };
        record.job_id.clone_from(&event.name.job_id);
        record.event_type.clone_from(&event.name.event_type);
        record.body = event.build_body(&record.delivery_id).get_parts().concat();
        filter.status.is_none_or(|status| status == record.status)
    });
    Ok(page)
}

pub fn count_deliveries(session: &mut Session, filter: DeliveryFilter) -> OutboxResult<i64> {
    Search::resolve_filter(session, filter)?.map_or(Ok(0), |search| search.count_rows(session))
}

fn parse_record(mut row: Row) -> DeliveryRecord {
    let status =
        DeliveryStatus::from_code(row.get_integer(5)).unwrap_or(DeliveryStatus::DeadLettered);
    let reason =
        row.get_optional_integer(11).map(|code| DeadLetterReason::describe_code(code).into());
    DeliveryRecord {
        cursor: Cursor { created_at: row.get_integer(7), row_id: row.get_integer(0) },
        delivery_id: row.take_bytes(1),
        event_id: row.take_bytes(2),
        registration_id: row.take_bytes(3),
        job_id: Vec::new(),
        event_type: Vec::new(),
        status,
        attempt_count: row.get_integer(6),
        body: Vec::new(),
        next_attempt_at: (status == DeliveryStatus::Pending).then(|| row.get_integer(8)),
        last_http_status: row.get_optional_integer(9),
        last_error: reason.or(Some(row.take_bytes(10)).filter(|error| !error.is_empty())),
    }
}
