//! Deletes dead letters, or all that a tenant has.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::mem;

use super::batch::{BATCH_SIZE, BulkOperation, DeadLetterScan, run_batch_transaction};
use crate::outbox::database::{Parameter, bind_integers};
use crate::outbox::dead_letters::delete_deliveries;
use crate::outbox::error::{OutboxError, OutboxResult};
use crate::outbox::search::{DeliveryFilter, Order, Search};
use crate::outbox::session::{Session, join_placeholders};
use crate::outbox::status::DEAD_LETTERED;

pub struct DeadLetterPruning<'a>(DeadLetterScan<'a>);

/// Counts deliveries.
pub struct TenantErasure<'a> {
    tenant_id: &'a [u8],
    /// Of the previous batch's table and keys.
    previous_hash: Option<u64>,
}

impl<'a> DeadLetterPruning<'a> {
    pub fn new(filter: DeliveryFilter<'a>) -> Self {
        Self(DeadLetterScan::new(filter))
    }
}

impl<'a> TenantErasure<'a> {
    pub fn new(tenant_id: &'a [u8]) -> Self {
        Self { tenant_id, previous_hash: None }
    }

    /// Each batch deletes at least one of its rows. A batch repeats only if MySQL's snapshot still
    /// shows rows that another connection has deleted, and it would then repeat for ever.
    fn check_progress(&mut self, session: &mut Session, batch: impl Hash) -> OutboxResult<()> {
        let hash = Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(batch));
        match mem::replace(&mut self.previous_hash, hash) == hash
            && session.database.is_in_transaction()?
        {
            true => Err(OutboxError::StaleSnapshot),
            false => Ok(()),
        }
    }
}

impl BulkOperation for DeadLetterPruning<'_> {
    fn run_batch(&mut self, session: &mut Session) -> OutboxResult<Option<usize>> {
        let row_ids = self.0.find_next_ids(session, |_| Ok(()))?;
        let is_dead_letter = format!("status = {DEAD_LETTERED}");
        (!row_ids.is_empty())
            .then(|| delete_unlocked_deliveries(session, &row_ids, &is_dead_letter))
            .transpose()
    }
}

impl BulkOperation for TenantErasure<'_> {
    /// Endpoints go first, which stops workers and `enqueue()` from adding deliveries.
    fn run_batch(&mut self, session: &mut Session) -> OutboxResult<Option<usize>> {
        let (prefix, tenant_id) = (session.prefix, Parameter::from_binary(self.tenant_id));
        let query_keys = |session: &mut Session, table: &str, column: &str| {
            let sql = format!(
                "SELECT {column} FROM {prefix}{table} WHERE tenant_id = ? LIMIT {BATCH_SIZE}"
            );
            session.query_rows(sql, vec![tenant_id.clone()])
        };
        let endpoint_ids: Vec<_> =
            query_keys(session, "endpoints", "id")?.iter().map(|row| row.get_integer(0)).collect();
        if !endpoint_ids.is_empty() {
            self.check_progress(session, ("endpoints", &endpoint_ids))?;
            return run_batch_transaction(session, |session| {
                let mut ids =
                    session.lock_rows("endpoint_states", "endpoint_id", &endpoint_ids, "1 = 1")?;
                // The first has no state then, and must be deleted too.
                if ids.is_empty() {
                    ids.push(endpoint_ids[0]);
                }
                session.delete_rows(
                    "endpoint_states",
                    "endpoint_id",
                    bind_integers(ids.clone()),
                )?;
                session.delete_rows("endpoints", "id", bind_integers(ids)).map(|()| Some(0))
            });
        }

        if let Some(search) = Search::resolve_filter(session, DeliveryFilter::new(self.tenant_id))?
        {
            let rows = search.find_rows(session, Order::OldestFirst, None, BATCH_SIZE)?;
            let row_ids: Vec<_> = rows.iter().map(|row| row.row_id).collect();
            if !row_ids.is_empty() {
                self.check_progress(session, ("deliveries", &row_ids))?;
                return delete_unlocked_deliveries(session, &row_ids, "1 = 1").map(Some);
            }
        }

        let rows = query_keys(session, "idempotency_keys", "idempotency_key")?;
        if !rows.is_empty() {
            let list = join_placeholders(rows.len());
            let keys: Vec<_> = rows
                .into_iter()
                .map(|mut row| Parameter::Binary(row.take_bytes(0).into()))
                .collect();
            self.check_progress(session, ("idempotency_keys", &keys))?;
            let sql = format!(
                "DELETE FROM {prefix}idempotency_keys WHERE tenant_id = ? AND idempotency_key IN ({list})"
            );
            let parameters = [tenant_id].into_iter().chain(keys).collect();
            return run_batch_transaction(session, |session| {
                session.execute_statement(sql, parameters)
            })
            .map(|_| Some(0));
        }

        let rows = query_keys(session, "events", "id")?;
        let ids: Vec<_> =
            rows.into_iter().map(|mut row| Parameter::Text(row.take_bytes(0).into())).collect();
        if ids.is_empty() {
            return Ok(None);
        }
        self.check_progress(session, ("events", &ids))?;
        run_batch_transaction(session, |session| session.delete_rows("events", "id", ids))
            .map(|()| Some(0))
    }
}

fn delete_unlocked_deliveries(
    session: &mut Session,
    row_ids: &[i64],
    condition: &str,
) -> OutboxResult<usize> {
    run_batch_transaction(session, |session| {
        let locked_ids = session.lock_rows("deliveries", "id", row_ids, condition)?;
        delete_deliveries(session, &locked_ids).map(|()| locked_ids.len())
    })
}
