//! Makes deliveries pending again, with a fresh retry budget.

use super::batch::{BulkOperation, DeadLetterScan, run_batch_transaction};
use crate::outbox::endpoint_row::{StoredEndpoint, query_endpoints};
use crate::outbox::error::OutboxResult;
use crate::outbox::search::{DeliveryFilter, find_delivery};
use crate::outbox::session::{Session, join_values};
use crate::outbox::status::{DEAD_LETTERED, PENDING};
use crate::outbox::wakeups::insert_wakeup;

pub struct Replay<'a>(DeadLetterScan<'a>);

impl<'a> Replay<'a> {
    pub fn new(filter: DeliveryFilter<'a>) -> Self {
        Self(DeadLetterScan::new(filter))
    }
}

impl BulkOperation for Replay<'_> {
    fn run_batch(&mut self, session: &mut Session) -> OutboxResult<Option<usize>> {
        let row_ids = self.0.find_next_ids(session, StoredEndpoint::check_enabled)?;
        if row_ids.is_empty() {
            return Ok(None);
        }
        let (prefix, hint) = (session.prefix, session.dialect.get_primary_key_hint());
        let sql = format!(
            "SELECT id, endpoint_id FROM {prefix}deliveries d {hint} WHERE id IN ({}) AND (SELECT is_active \
             FROM {prefix}endpoints WHERE id = d.endpoint_id AND disabled_at IS NULL) = 1",
            join_values(row_ids),
        );
        let rows = session.query_rows(sql, Vec::new())?;
        if rows.is_empty() {
            return Ok(Some(0));
        }
        let condition = format!(
            "id IN ({}) AND status = {DEAD_LETTERED}",
            join_values(rows.iter().map(|row| row.get_integer(0)))
        );
        let endpoint_ids = rows.iter().map(|row| row.get_integer(1)).collect();
        run_batch_transaction(session, |session| requeue_rows(session, &condition, endpoint_ids))
            .map(Some)
    }
}

/// Returns false for an unknown id.
pub fn resend_delivery(
    session: &mut Session,
    tenant_id: &[u8],
    delivery_id: &[u8],
) -> OutboxResult<bool> {
    session.run_atomically(|session| {
        session.acquire_write_lock()?;
        let Some(delivery) = find_delivery(session, tenant_id, delivery_id)? else {
            return Ok(false);
        };
        let condition = format!("id = {}", delivery.row_id);
        let clauses = format!(
            "e.id = (SELECT endpoint_id FROM {}deliveries WHERE {condition})",
            session.prefix
        );
        let Some(endpoint) = query_endpoints(session, &clauses, Vec::new())?.pop() else {
            return Ok(false);
        };
        endpoint.check_enabled()?;
        Ok(requeue_rows(session, &condition, vec![endpoint.id])? == 1)
    })
}

fn requeue_rows(
    session: &mut Session,
    condition: &str,
    mut endpoint_ids: Vec<i64>,
) -> OutboxResult<usize> {
    let (prefix, dialect) = (session.prefix, session.dialect);
    let row_count = session.execute_sql(format!(
        "UPDATE {prefix}deliveries {} SET status = {PENDING}, dead_letter_reason = NULL, finished_at = 0, \
         attempt_offset = attempt_count, due_at = {} WHERE {condition}",
        dialect.get_primary_key_hint(),
        dialect.get_now_expression(),
    ))?;
    endpoint_ids.sort_unstable();
    endpoint_ids.dedup();
    insert_wakeup(session, endpoint_ids).map(|()| row_count as usize)
}
