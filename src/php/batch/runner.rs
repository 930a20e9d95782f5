//! Connects a batch to the scheduler and to a transport.

use std::collections::HashMap;
use std::sync::Arc;

use super::encoder::Encoder;
use super::result::{AttemptLogger, BatchItem, ResultSink};
use super::store::DeliveryBatch;
use crate::egress::Destination;
use crate::php::log::Logger;
use crate::php::network::Network;
use crate::php::psr::{PsrServices, PsrTransport, TransportChoice, select_transport};
use crate::php::runtime::PhpRuntime;
use crate::php::settings::Config;
use crate::php::test_transport::{TestHandler, TestTransport};
use crate::scheduler::{DeliveryRequest, SchedulerConfig, run_deliveries};
use crate::webhook::{RetryPolicy, RetryRules};
use crate::zend::{Result, check, name};

pub struct BatchRunner {
    pub config: Config,
    /// `None` for `WebhookDelivery::native()`.
    pub services: Option<PsrServices>,
    /// Replaces the native transport.
    pub test_handler: Option<TestHandler>,
    pub policy: RetryPolicy,
    pub logger: Option<Logger>,
}

impl BatchRunner {
    /// Encodes every item first, so that invalid data throws before anything is sent.
    pub fn run_batch<Sink: ResultSink>(self, items: &[BatchItem], sink: &mut Sink) -> Result<()> {
        let mut requests = build_requests(items, Sink::SIGNS_EVENT_TIME)?;
        if requests.is_empty() {
            return Ok(());
        }
        let Config { timeouts, concurrency, .. } = self.config;
        let config = SchedulerConfig {
            retry_rules: RetryRules { policy: self.policy, profile: Sink::RETRY_PROFILE },
            retry_scheduling: Sink::RETRY_SCHEDULING,
            shortage_timeout: timeouts.total,
        };
        let (choice, transport_reason) = select_transport(self.services, &self.config)?;
        let transport = match choice {
            TransportChoice::Native(_) => name!("native"),
            TransportChoice::Injected(_) => name!("injected"),
        };
        let logger =
            self.logger.map(|logger| AttemptLogger { logger, transport, transport_reason });
        let logger = logger.as_ref();
        // An interruption is a pending exception, or else a fork, after which the method returns.
        let _ = match choice {
            TransportChoice::Injected(services) => run_deliveries(
                config,
                &mut DeliveryBatch::new(items, requests, sink, logger),
                &mut PsrTransport::new(&services, timeouts, Sink::RETRY_PROFILE),
                &mut PhpRuntime::new(None),
            ),
            TransportChoice::Native(_) if let Some(handler) = self.test_handler => run_deliveries(
                config,
                &mut DeliveryBatch::new(items, requests, sink, logger),
                &mut TestTransport::new(handler),
                &mut PhpRuntime::without_sleep(),
            ),
            TransportChoice::Native(options) => {
                if items.len() > 1 {
                    assign_destinations(&mut requests);
                }
                let (mut transport, mut runtime) =
                    Network::get_current().create_transport(options, concurrency.min(items.len()));
                run_deliveries(
                    config,
                    &mut DeliveryBatch::new(items, requests, sink, logger),
                    &mut transport,
                    &mut runtime,
                )
            }
        };
        check()
    }
}

fn build_requests(items: &[BatchItem], signs_event_time: bool) -> Result<Vec<DeliveryRequest>> {
    let mut encoder = Encoder::new(items.len(), signs_event_time);
    let build_request = |(key, item): (usize, &BatchItem)| {
        // A dead letter will need it.
        item.registration.id()?;
        let (message, signing_time) = encoder.encode_item(item)?;
        Ok(DeliveryRequest {
            key,
            destination: 0,
            attempt: item.attempt,
            message: Arc::new(message),
            signing_time,
        })
    };
    items.iter().enumerate().map(build_request).collect()
}

/// One destination for each origin, and one for all invalid URLs.
fn assign_destinations(requests: &mut [DeliveryRequest]) {
    let mut indices = HashMap::new();
    for request in requests {
        let origin = Destination::parse(&request.message.url).ok().map(|it| it.get_origin());
        let next_index = indices.len();
        request.destination = *indices.entry(origin).or_insert(next_index);
    }
}
