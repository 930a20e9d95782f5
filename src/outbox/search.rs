//! Finds the rows of deliveries. Each query is a range of one index, so that its cost does not
//! grow with the table.

use std::fmt;

use super::database::{Parameter, Row};
use super::encryption::RowIdentity;
use super::endpoint_row::{StoredEndpoint, find_endpoint};
use super::enqueue::SHARED_ID_DIGITS;
use super::error::{OutboxError, OutboxResult};
use super::session::{Session, join_values};
use super::status::DeliveryStatus;

const ID_DIGITS: usize = 32;
const EVENTS_PER_QUERY: usize = 50;

#[derive(Clone, Copy)]
pub struct DeliveryFilter<'a> {
    pub tenant_id: &'a [u8],
    pub registration_id: Option<&'a [u8]>,
    pub status: Option<DeliveryStatus>,
    /// Inclusive bounds on the time of enqueueing. `since` is not negative.
    pub since: i64,
    pub until: i64,
    pub event_id: Option<&'a [u8]>,
    pub job_id: Option<&'a [u8]>,
    pub delivery_id: Option<&'a [u8]>,
}

/// A delivery's position in the history. It stays valid after the delivery is pruned.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Cursor {
    pub created_at: i64,
    pub row_id: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

/// A filter whose endpoint has been looked up.
pub struct Search<'a> {
    filter: DeliveryFilter<'a>,
    pub endpoint: Option<StoredEndpoint>,
}

/// A condition that follows `AND`, with its parameters.
type Condition<'a> = (String, Vec<Parameter<'a>>);

impl<'a> DeliveryFilter<'a> {
    pub fn new(tenant_id: &'a [u8]) -> Self {
        let (registration_id, status, event_id, job_id, delivery_id) = Default::default();
        Self {
            tenant_id,
            registration_id,
            status,
            since: 0,
            until: i64::MAX,
            event_id,
            job_id,
            delivery_id,
        }
    }
}

impl Cursor {
    pub fn parse_text(text: &[u8]) -> OutboxResult<Self> {
        let parse_part = |part| i64::from_str_radix(part, 16).ok().filter(|value| *value >= 0);
        let parse = || {
            let (created_at, row_id) = str::from_utf8(text).ok()?.trim().split_once('-')?;
            Some(Self { created_at: parse_part(created_at)?, row_id: parse_part(row_id)? })
        };
        parse().ok_or(OutboxError::InvalidCursor)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:x}-{:x}", self.created_at, self.row_id)
    }
}

impl<'a> Search<'a> {
    /// `None` for an unknown registration id.
    pub fn resolve_filter(
        session: &mut Session,
        filter: DeliveryFilter<'a>,
    ) -> OutboxResult<Option<Self>> {
        let Some(registration_id) = filter.registration_id else {
            return Ok(Some(Self { filter, endpoint: None }));
        };
        let endpoint =
            find_endpoint(session, RowIdentity { tenant_id: filter.tenant_id, registration_id })?;
        Ok(endpoint.map(|endpoint| Self { filter, endpoint: Some(endpoint) }))
    }

    /// Ignores the ids of events, jobs and deliveries.
    pub fn count_rows(&self, session: &mut Session) -> OutboxResult<i64> {
        let mut row_count = 0;
        for status in self.list_statuses() {
            let (source, parameters) = self.format_source(
                session,
                status,
                &format_range(self.filter.since, self.filter.until),
            );
            let rows = session.query_rows(format!("SELECT COUNT(*) {source}"), parameters)?;
            row_count += rows.first().map_or(0, |row| row.get_integer(0));
        }
        Ok(row_count)
    }

    /// The rows that follow `after`. Only `NewestFirst` applies the ids of events, jobs and deliveries.
    pub fn find_rows(
        &self,
        session: &mut Session,
        order: Order,
        after: Option<Cursor>,
        limit: usize,
    ) -> OutboxResult<Vec<Cursor>> {
        let DeliveryFilter { mut since, mut until, event_id, job_id, delivery_id, .. } =
            self.filter;
        let mut condition = "1 = 1".to_owned();
        if let Some(Cursor { created_at, row_id }) = after {
            let operator = if order == Order::NewestFirst { '<' } else { '>' };
            condition = format!("(created_at {operator} {created_at} OR id {operator} {row_id})");
            match order {
                Order::NewestFirst => until = until.min(created_at),
                Order::OldestFirst => since = since.max(created_at),
            }
        }
        if event_id.or(job_id).or(delivery_id).is_some() {
            return self.find_rows_by_event(session, (since, until), condition, limit);
        }
        self.query_range(
            session,
            &format_range(since, until),
            (condition, Vec::new()),
            ("created_at", order),
            limit,
        )
    }

    /// Finds the matching events first, since their deliveries have the same `created_at`.
    fn find_rows_by_event(
        &self,
        session: &mut Session,
        (since, mut until): (i64, i64),
        mut condition: String,
        limit: usize,
    ) -> OutboxResult<Vec<Cursor>> {
        let DeliveryFilter { tenant_id, event_id, job_id, delivery_id, .. } = self.filter;
        let prefix = session.prefix;
        let (mut source, mut parameters) = (String::new(), Vec::new());
        let mut event_parameters = vec![Parameter::from_binary(tenant_id)];
        let ids = [("event_id", event_id, ID_DIGITS), ("public_id", delivery_id, SHARED_ID_DIGITS)];
        for (column, text, event_digit_count) in ids {
            let Some(text) = text else { continue };
            let Some(id) = normalize_id(text) else { return Ok(Vec::new()) };
            let start = &id[..event_digit_count];
            condition += &format!(" AND {column} = '{id}'");
            source = format!(
                "{} WHERE id BETWEEN '{start:0<ID_DIGITS$}' AND '{start:f<ID_DIGITS$}' AND",
                session.dialect.get_primary_key_hint()
            );
        }
        // With an id, an expression keeps a planner from using the tenant's index.
        let tenant_column =
            if source.is_empty() { "tenant_id" } else { "COALESCE(tenant_id, NULL)" };
        let mut job_condition = "";
        if let Some(job_id) = job_id {
            condition +=
                &format!(" AND (SELECT job_id FROM {prefix}events WHERE id = d.event_id) = ?");
            parameters.push(Parameter::from_binary(job_id));
            if source.is_empty() {
                source =
                    format!("{} WHERE", session.dialect.format_index_hint(prefix, "events_job"));
                job_condition = "AND job_id = ?";
                event_parameters.push(Parameter::from_binary(job_id));
            }
        }

        let mut rows = Vec::new();
        while rows.len() < limit {
            let sql = format!(
                "SELECT created_at FROM {prefix}events {source} {tenant_column} = ? {job_condition} \
                 AND created_at BETWEEN {since} AND {until} ORDER BY created_at DESC LIMIT {EVENTS_PER_QUERY}"
            );
            let times: Vec<_> = session
                .query_rows(sql, event_parameters.clone())?
                .iter()
                .map(|row| row.get_integer(0))
                .collect();
            let Some(&oldest) = times.last() else { break };
            let (list, condition) =
                (format!("IN ({})", join_values(&times)), (condition.clone(), parameters.clone()));
            // Sorting by an expression keeps a planner from scanning all rows between the times.
            let sorting = ("created_at + 0", Order::NewestFirst);
            rows.extend(self.query_range(
                session,
                &list,
                condition,
                sorting,
                limit - rows.len(),
            )?);
            if times.len() < EVENTS_PER_QUERY {
                break;
            }
            until = oldest - 1;
        }
        Ok(rows)
    }

    /// One statement, so that a delivery whose status is changing appears exactly once.
    fn query_range(
        &self,
        session: &mut Session,
        times: &str,
        condition: Condition,
        (sort_key, order): (&str, Order),
        limit: usize,
    ) -> OutboxResult<Vec<Cursor>> {
        let direction = if order == Order::NewestFirst { "DESC" } else { "ASC" };
        let (mut parts, mut parameters) = (Vec::new(), Vec::new());
        for status in self.list_statuses() {
            let (source, source_parameters) = self.format_source(session, status, times);
            parameters.extend(source_parameters.into_iter().chain(condition.1.iter().cloned()));
            parts.push(format!(
                "SELECT * FROM (SELECT created_at, id {source} AND {} \
                 ORDER BY {sort_key} {direction}, id {direction} LIMIT {limit}) part",
                condition.0
            ));
        }
        let sql = format!(
            "{} ORDER BY 1 {direction}, 2 {direction} LIMIT {limit}",
            parts.join(" UNION ALL ")
        );
        let parse_row =
            |row: &Row| Cursor { created_at: row.get_integer(0), row_id: row.get_integer(1) };
        Ok(session.query_rows(sql, parameters)?.iter().map(parse_row).collect())
    }

    fn list_statuses(&self) -> impl Iterator<Item = DeliveryStatus> {
        DeliveryStatus::ALL
            .into_iter()
            .filter(|status| self.filter.status.is_none_or(|selected| selected == *status))
    }

    /// `times` is the condition on `created_at`.
    fn format_source(
        &self,
        session: &Session,
        status: DeliveryStatus,
        times: &str,
    ) -> Condition<'a> {
        let (index, scope, parameters) = match &self.endpoint {
            Some(StoredEndpoint { id, .. }) => {
                ("deliveries_endpoint", format!("endpoint_id = {id}"), Vec::new())
            }
            None => (
                "deliveries_tenant",
                "tenant_id = ?".to_owned(),
                vec![Parameter::from_binary(self.filter.tenant_id)],
            ),
        };
        let (prefix, hint) =
            (session.prefix, session.dialect.format_index_hint(session.prefix, index));
        let sql = format!(
            "FROM {prefix}deliveries d {hint} WHERE status = {} AND {scope} AND created_at {times}",
            status as i64
        );
        (sql, parameters)
    }
}

pub fn find_delivery(
    session: &mut Session,
    tenant_id: &[u8],
    delivery_id: &[u8],
) -> OutboxResult<Option<Cursor>> {
    let filter =
        DeliveryFilter { delivery_id: Some(delivery_id), ..DeliveryFilter::new(tenant_id) };
    Ok(Search { filter, endpoint: None }.find_rows(session, Order::NewestFirst, None, 1)?.pop())
}

fn format_range(since: i64, until: i64) -> String {
    format!("BETWEEN {since} AND {until}")
}

/// Only hex digits pass, so the result is safe in SQL text.
fn normalize_id(text: &[u8]) -> Option<String> {
    let id = str::from_utf8(text).ok()?.trim().to_ascii_lowercase();
    (id.len() == ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(id)
}
