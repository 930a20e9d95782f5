//! What the operations share.

use std::time::{Duration, Instant};

use crate::outbox::dialect::Dialect;
use crate::outbox::endpoint_row::StoredEndpoint;
use crate::outbox::error::OutboxResult;
use crate::outbox::search::{Cursor, DeliveryFilter, Order, Search};
use crate::outbox::session::Session;
use crate::outbox::status::DeliveryStatus;

pub const BATCH_SIZE: usize = 1000;
const MAX_PAUSE: Duration = Duration::from_millis(100);

pub trait BulkOperation {
    /// Returns the number of items that the batch changed, or `None` once nothing remains.
    fn run_batch(&mut self, session: &mut Session) -> OutboxResult<Option<usize>>;
}

/// Visits each dead letter of a filter once, oldest first.
pub struct DeadLetterScan<'a> {
    filter: DeliveryFilter<'a>,
    cursor: Option<Cursor>,
}

impl<'a> DeadLetterScan<'a> {
    pub fn new(filter: DeliveryFilter<'a>) -> Self {
        Self {
            filter: DeliveryFilter { status: Some(DeliveryStatus::DeadLettered), ..filter },
            cursor: None,
        }
    }

    /// Empty at the end. `check_endpoint` gets the filter's endpoint, if it names one.
    pub fn find_next_ids(
        &mut self,
        session: &mut Session,
        check_endpoint: fn(&StoredEndpoint) -> OutboxResult<()>,
    ) -> OutboxResult<Vec<i64>> {
        if self.cursor.is_none() {
            // New dead letters would otherwise keep the scan from ending.
            self.filter.until = self.filter.until.min(session.query_time()?);
        }
        let Some(search) = Search::resolve_filter(session, self.filter)? else {
            return Ok(Vec::new());
        };
        search.endpoint.iter().try_for_each(check_endpoint)?;
        let rows = search.find_rows(session, Order::OldestFirst, self.cursor, BATCH_SIZE)?;
        self.cursor = rows.last().copied().or(self.cursor);
        Ok(rows.iter().map(|row| row.row_id).collect())
    }
}

pub fn run_batch_transaction<T>(
    session: &mut Session,
    work: impl FnOnce(&mut Session) -> OutboxResult<T>,
) -> OutboxResult<T> {
    let started_at = Instant::now();
    let value = session
        .run_atomically(|session| session.acquire_write_lock().and_then(|()| work(session)))?;
    // SQLite's other writers poll for the lock, and would never find it free.
    if session.dialect == Dialect::Sqlite && !session.database.is_in_transaction()? {
        std::thread::sleep(started_at.elapsed().min(MAX_PAUSE));
    }
    Ok(value)
}
