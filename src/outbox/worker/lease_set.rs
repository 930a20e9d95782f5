//! A worker's leases in memory: it starts their deliveries, and collects the results.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::fairness::{TenantUsage, may_start_request};
use super::health::AttemptTimes;
use super::host::{AttemptReport, EndpointName};
use super::lease::{BufferedDelivery, EndpointConfig, Lease, SharedEvent};
use super::lease_queries::EndpointRow;
use super::results::AttemptResult;
use crate::outbox::attempts::Attempt;
use crate::outbox::encryption::Keyring;
use crate::outbox::status::DeadLetterReason;
use crate::scheduler::{AttemptRecord, DeliveryRequest, Scheduler};
use crate::webhook::{Message, SigningTime};

#[derive(Default)]
pub struct LeaseSet {
    /// By endpoint id.
    pub leases: BTreeMap<i64, Lease>,
    /// By event id.
    pub events: HashMap<Vec<u8>, Weak<SharedEvent>>,
    /// Not yet stored.
    pub results: Vec<AttemptResult>,
    /// By the scheduler's key.
    requests: HashMap<usize, ActiveRequest>,
    last_key: usize,
    tenants: HashMap<Vec<u8>, Weak<TenantUsage>>,
    total_byte_count: Rc<Cell<usize>>,
    free_destinations: Vec<usize>,
    destination_count: usize,
}

struct ActiveRequest {
    endpoint_id: i64,
    /// With the endpoint id, it identifies the lease.
    destination: usize,
    revision: i64,
    delivery: BufferedDelivery,
    message: Arc<Message>,
    tenant: Rc<TenantUsage>,
}

impl LeaseSet {
    pub fn has_requests(&self) -> bool {
        !self.requests.is_empty()
    }

    pub fn has_buffered_deliveries(&self) -> bool {
        self.leases.values().any(|lease| !lease.buffer.is_empty())
    }

    /// Adds a lease, or gives an existing one its new configuration.
    pub fn apply_endpoint(&mut self, row: EndpointRow, keyring: &Keyring, now: i64) -> &mut Lease {
        let EndpointRow { endpoint, revision, health, next_request_at } = row;
        let config = match endpoint.decrypt_registration(keyring) {
            _ if !endpoint.is_active => EndpointConfig::Retired(DeadLetterReason::Unregistered),
            _ if endpoint.disabled_reason.is_some() => {
                EndpointConfig::Retired(DeadLetterReason::Disabled)
            }
            Ok(registration) => EndpointConfig::Enabled(Box::new(registration)),
            Err(_) => EndpointConfig::Undecryptable,
        };
        if !self.leases.contains_key(&endpoint.id) {
            let tenant = self.get_tenant_usage(&endpoint.tenant_id);
            let destination = self.free_destinations.pop().unwrap_or_else(|| {
                self.destination_count += 1;
                self.destination_count - 1
            });
            let name = EndpointName {
                tenant_id: endpoint.tenant_id,
                registration_id: endpoint.registration_id,
            };
            self.leases.insert(endpoint.id, Lease::new(Rc::new(name), tenant, destination, health));
        }
        let lease = self.leases.get_mut(&endpoint.id).expect("the lease exists");
        // The buffered deliveries may have become dead letters.
        lease.clear_buffer();
        (lease.config, lease.revision, lease.health) = (config, revision, health);
        (lease.disabling_reason, lease.has_more) = (None, true);
        // A raised or removed rate limit applies at once.
        let latest =
            lease.get_request_interval().map_or(0.0, |interval| (now + 1) as f64 + interval);
        lease.next_request_at = lease.next_request_at.max(next_request_at as f64).min(latest);
        lease
    }

    pub fn retain_leases(&mut self, is_kept: impl Fn(i64) -> bool) {
        for (_, lease) in self.leases.extract_if(.., |id, _| !is_kept(*id)) {
            // The scheduler still counts the requests of a lost lease against its destination.
            if lease.in_flight_count == 0 {
                self.free_destinations.push(lease.destination);
            }
        }
        self.tenants.retain(|_, usage| usage.strong_count() > 0);
    }

    /// Gives the scheduler only what can start at once, so that nothing has to be taken back.
    /// Returns the delay until a rate limit allows more.
    pub fn start_deliveries(&mut self, scheduler: &mut Scheduler, now: i64) -> Option<Duration> {
        let may_start = |lease: &Lease, scheduler: &Scheduler| {
            lease.has_startable_delivery(now)
                && may_start_request(
                    lease.tenant.request_count.get(),
                    scheduler.get_free_capacity(),
                    lease.is_responsive(now),
                )
                && (lease.last_start_key == 0
                    || lease.in_flight_count < scheduler.get_destination_limit(lease.destination))
        };
        let mut candidates: Vec<_> =
            self.leases.iter_mut().filter(|(_, lease)| may_start(lease, scheduler)).collect();
        candidates.sort_unstable_by_key(|(_, lease)| (lease.in_flight_count, lease.last_start_key));
        while !candidates.is_empty() {
            candidates.retain_mut(|(endpoint_id, lease)| {
                if !may_start(lease, scheduler) {
                    return false;
                }
                if lease.last_start_key == 0 {
                    scheduler.reset_destination_limit(lease.destination);
                }
                self.last_key += 1;
                let (request, active) = start_delivery(**endpoint_id, lease, self.last_key, now);
                self.requests.insert(request.key, active);
                scheduler.add_delivery(request, Instant::now());
                true
            });
        }
        let waiting = self.leases.values().filter(|lease| !lease.buffer.is_empty());
        let delays =
            waiting.map(|lease| lease.next_request_at as i64 - now).filter(|delay| *delay > 0);
        delays.min().map(|delay| Duration::from_millis(delay as u64))
    }

    pub fn record_attempt(&mut self, record: AttemptRecord, now: i64) {
        let request = self.requests.remove(&record.key).expect("the request is active");
        request.tenant.request_count.update(|count| count - 1);
        let lease = self
            .leases
            .get_mut(&request.endpoint_id)
            .filter(|lease| lease.destination == request.destination);
        // The lease is lost, so the result belongs to its successor.
        let Some(lease) = lease else { return };
        lease.in_flight_count -= 1;
        let ActiveRequest { endpoint_id, revision, delivery, message, .. } = request;
        let AttemptRecord { outcome, decision, duration, .. } = record;
        if let EndpointConfig::Enabled(registration) = &lease.config
            && !delivery.uses_previous_secret
        {
            // The secret changed while the request was in flight.
            let is_outdated = SigningTime::is_signature_rejection(outcome.get_status())
                && registration.secret != message.secret;
            if is_outdated || registration.should_try_previous_secret(outcome.get_status(), now) {
                lease.buffer.push_front(BufferedDelivery {
                    uses_previous_secret: !is_outdated,
                    ..delivery
                });
                return;
            }
        }
        if revision == lease.revision {
            let started_at = now - duration.as_millis() as i64;
            let times = AttemptTimes { due_at: delivery.due_at, started_at, ended_at: now };
            let reason = lease.health.record_outcome(&outcome, times);
            (lease.disabling_reason, lease.is_health_changed) =
                (lease.disabling_reason.or(reason), true);
        }
        // The next lease starts from the stored result.
        lease.is_draining |= lease.is_ordered() && !outcome.is_success();
        let report = AttemptReport {
            endpoint: Rc::clone(&lease.name),
            event: Rc::clone(&delivery.event.get_stored().name),
            delivery_id: delivery.public_id,
            attempt: Attempt::new(
                delivery.attempt_count.saturating_add(1),
                outcome,
                &message,
                duration,
                now,
            ),
            decision,
        };
        self.results.push(AttemptResult { endpoint_id, row_id: delivery.row_id, report });
    }

    fn get_tenant_usage(&mut self, tenant_id: &[u8]) -> Rc<TenantUsage> {
        self.tenants.get(tenant_id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let usage = Rc::new(TenantUsage::new(Rc::clone(&self.total_byte_count)));
            self.tenants.insert(tenant_id.to_vec(), Rc::downgrade(&usage));
            usage
        })
    }
}

fn start_delivery(
    endpoint_id: i64,
    lease: &mut Lease,
    key: usize,
    now: i64,
) -> (DeliveryRequest, ActiveRequest) {
    let (EndpointConfig::Enabled(registration), Some(delivery)) =
        (&lease.config, lease.buffer.pop_front())
    else {
        unreachable!("the lease has a startable delivery");
    };
    let (event, delivery_id) = (delivery.event.get_stored(), &delivery.public_id);
    let message = Arc::new(registration.build_message(
        event,
        delivery_id,
        delivery.uses_previous_secret,
        now,
    ));
    lease.tenant.request_count.update(|count| count + 1);
    lease.in_flight_count += 1;
    lease.started_since_fetch += 1;
    lease.last_start_key = key;
    if let Some(interval) = lease.get_request_interval() {
        lease.next_request_at = lease.next_request_at.max(now as f64) + interval;
        lease.is_health_changed = true;
    }
    let (destination, revision, tenant) =
        (lease.destination, lease.revision, Rc::clone(&lease.tenant));
    let attempt =
        delivery.attempt_count.saturating_sub(delivery.attempt_offset).max(0).saturating_add(1);
    (
        DeliveryRequest {
            key,
            destination,
            attempt,
            message: Arc::clone(&message),
            signing_time: SigningTime::Attempt,
        },
        ActiveRequest { endpoint_id, destination, revision, delivery, message, tenant },
    )
}
