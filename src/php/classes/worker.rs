use std::cell::Cell;
use std::time::{Duration, Instant};

use super::outbox::WebhookOutbox;
use crate::http::RequestOptions;
use crate::outbox::OutboxStore;
use crate::php::log::Logger;
use crate::php::network::Network;
use crate::php::outbox::{EventDispatcher, PhpWorkerHost, throw_outbox_error};
use crate::php::runtime::PhpRuntime;
use crate::php::settings::Config;
use crate::php::test_transport::TestTransport;
use crate::scheduler::{RetryScheduling, SchedulerConfig, run_deliveries};
use crate::system::read_resident_bytes;
use crate::webhook::{RetryProfile, RetryRules};
use crate::zend::{Array, Result, TerminationGuard, argument_error, check, name, php_class};

const MEMORY_CHECK_INTERVAL: Duration = Duration::from_secs(1);

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook";

    /// Sends an outbox's deliveries.
    class WebhookWorker(
        private outbox: WebhookOutbox,
        private logger: Option<Logger> = null,
        private eventDispatcher: Option<EventDispatcher> = null,
    ) {
        array state;

        public function run(
            maxSeconds: Option<f64> = null,
            stopWhenEmpty: bool = false,
            maxMemoryBytes: Option<i64> = null,
        ) -> ();
        public function stop() -> ();
    }
}

impl WebhookWorker {
    fn run(
        &self,
        maxSeconds: Option<f64>,
        stopWhenEmpty: bool,
        maxMemoryBytes: Option<i64>,
    ) -> Result<()> {
        if maxMemoryBytes.is_some_and(|byte_count| byte_count < 1) {
            return Err(argument_error(name!("ValueError"), 3, "must be greater than 0"));
        }
        if maxSeconds.is_some_and(|seconds| seconds.is_nan() || seconds < 0.0) {
            return Err(argument_error(
                name!("ValueError"),
                1,
                "must be greater than or equal to 0",
            ));
        }
        let (outbox, Config { timeouts, concurrency, .. }) = (self.outbox()?, Config::read());
        let config = SchedulerConfig {
            retry_rules: RetryRules {
                policy: outbox.get_retry_policy()?,
                profile: RetryProfile::Queued,
            },
            retry_scheduling: RetryScheduling::ByStore,
            shortage_timeout: timeouts.total,
        };
        let (started_at, termination) = (Instant::now(), TerminationGuard::new());
        let max_duration = maxSeconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let memory_checked_at = Cell::new(started_at);
        let exceeds_memory = |max_bytes: i64| {
            let is_due = memory_checked_at.get().elapsed() >= MEMORY_CHECK_INTERVAL;
            let is_exceeded =
                is_due && read_resident_bytes().is_some_and(|bytes| bytes > max_bytes as u64);
            if is_due && !is_exceeded {
                memory_checked_at.set(Instant::now());
            }
            is_exceeded
        };
        let is_stop_requested = || {
            termination.is_signalled()
                || max_duration.is_some_and(|duration| started_at.elapsed() >= duration)
                || maxMemoryBytes.is_some_and(exceeds_memory)
                || self.state().is_ok_and(|state| !state.is_empty())
        };
        let host = PhpWorkerHost::new(
            outbox.get_connection()?,
            self.logger()?.or(outbox.get_logger()?),
            self.eventDispatcher()?,
            &is_stop_requested,
        )?;
        let mut store = OutboxStore::new(host, outbox.create_keyring()?, stopWhenEmpty);
        // An interruption is a pending exception, or else a fork, after which the method returns.
        let _ = if let Some(handler) = outbox.get_test_handler()? {
            let mut runtime =
                if stopWhenEmpty { PhpRuntime::without_sleep() } else { PhpRuntime::new(None) };
            run_deliveries(config, &mut store, &mut TestTransport::new(handler), &mut runtime)
        } else {
            let (mut transport, mut runtime) = Network::get_current()
                .create_transport(RequestOptions::for_outbox(timeouts), concurrency);
            run_deliveries(config, &mut store, &mut transport, &mut runtime)
        };
        self.replace_array(Slot::state as usize, Array::new());
        check()?;
        store.into_result().map_err(throw_outbox_error)
    }

    fn stop(&self) -> Result<()> {
        self.update(Slot::state as usize, |state| state.set(name!("isStopRequested"), true));
        Ok(())
    }
}
