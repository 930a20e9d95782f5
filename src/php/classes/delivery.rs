use crate::php::batch::{AttemptSink, BatchItem, BatchRunner, DeadLetterSink};
use crate::php::log::Logger;
use crate::php::psr::{HttpClient, PsrServices, RequestFactory, StreamFactory};
use crate::php::settings::Config;
use crate::php::test_transport::TestHandler;
use crate::php::values::{WebhookAttempt, WebhookPayload, WebhookRegistration, WebhookRetryPolicy};
use crate::zend::{Array, Callable, Key, Result, Value, argument_error, name, php_class};

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook";

    /// Sends payloads, and keeps those that it gave up.
    class WebhookDelivery(
        private httpClient: HttpClient,
        private requestFactory: RequestFactory,
        private streamFactory: StreamFactory,
        private retryPolicy: WebhookRetryPolicy = new,
        private logger: Option<Logger> = null,
    ) {
        array deadLetters;

        public function deliver(
            #[SensitiveParameter] registration: WebhookRegistration,
            payload: WebhookPayload,
        ) -> bool;
        public function deadLetters() -> Array;
        public function clearDeadLetters() -> ();
        public static native(
            retryPolicy: WebhookRetryPolicy = new,
            logger: Option<Logger> = null,
        ) -> Self;
        public function attempt(
            #[SensitiveParameter] registration: WebhookRegistration,
            payload: WebhookPayload,
            attempt: i64 = 1,
        ) -> WebhookAttempt;
        public function attemptAll(
            #[SensitiveParameter] deliveries: Array,
            onAttempt: Option<Callable> = null,
        ) -> Array;
    }
}

impl WebhookDelivery {
    fn deliver(&self, registration: WebhookRegistration, payload: WebhookPayload) -> Result<bool> {
        Ok(self.deliver_items(&[BatchItem { registration, payload, attempt: 1 }])? == 1)
    }

    fn clearDeadLetters(&self) -> Result<()> {
        let cleared = self.replace_array(Slot::deadLetters as usize, Array::new());
        cleared.map(drop).ok_or_else(|| self.uninitialized("deadLetters"))
    }

    /// The three PSR properties stay unset, which is what marks the native transport.
    fn native(retryPolicy: WebhookRetryPolicy, logger: Option<Logger>) -> Result<Self> {
        let object = CLASS.get().instantiate()?;
        object.initialize(Slot::retryPolicy as usize, name!("retryPolicy"), retryPolicy.into())?;
        object.initialize(Slot::logger as usize, name!("logger"), logger.into())?;
        Ok(Self(object))
    }

    /// The handler takes the client's property, so that a clone keeps it.
    pub fn with_test_handler(
        handler: TestHandler,
        retryPolicy: WebhookRetryPolicy,
        logger: Option<Logger>,
    ) -> Result<Self> {
        let delivery = Self::native(retryPolicy, logger)?;
        delivery.0.initialize(Slot::httpClient as usize, name!("httpClient"), handler.into())?;
        Ok(delivery)
    }

    fn attempt(
        &self,
        registration: WebhookRegistration,
        payload: WebhookPayload,
        attempt: i64,
    ) -> Result<WebhookAttempt> {
        if attempt < 1 {
            return Err(argument_error(name!("ValueError"), 3, "must be greater than 0"));
        }
        let mut sink = AttemptSink::new(1, None);
        self.create_runner()?
            .run_batch(&[BatchItem { registration, payload, attempt }], &mut sink)?;
        Ok(sink.into_attempts().next().expect("the batch has one item"))
    }

    fn attemptAll(&self, deliveries: Array, onAttempt: Option<Callable>) -> Result<Array> {
        let items: Vec<_> = deliveries.entries().map(parse_item).collect::<Result<_>>()?;
        let get_keys = || deliveries.entries().map(|(key, _)| Value::from(key));
        let callback = onAttempt.map(|callback| (callback, get_keys().collect()));
        let mut sink = AttemptSink::new(items.len(), callback);
        self.create_runner()?.run_batch(&items, &mut sink)?;
        let mut attempts = Array::with_capacity(items.len());
        for (key, attempt) in get_keys().zip(sink.into_attempts()) {
            attempts.set(key, attempt);
        }
        Ok(attempts)
    }

    /// Delivers with retries, and returns the number that succeeded.
    pub fn deliver_items(&self, items: &[BatchItem]) -> Result<i64> {
        let mut sink = DeadLetterSink::new(self, Slot::deadLetters as usize);
        let result = self.create_runner()?.run_batch(items, &mut sink);
        sink.sort_dead_letters();
        result.map(|()| sink.delivered_count)
    }

    fn create_runner(&self) -> Result<BatchRunner> {
        let (policy, logger) = (self.retryPolicy()?.rules()?, self.logger()?);
        let test_handler = self.slots()[Slot::httpClient as usize].to();
        Ok(BatchRunner {
            config: Config::read(),
            services: if test_handler.is_some() { None } else { self.get_psr_services()? },
            test_handler,
            policy,
            logger,
        })
    }

    fn get_psr_services(&self) -> Result<Option<PsrServices>> {
        let slots = [Slot::httpClient, Slot::requestFactory, Slot::streamFactory];
        if !slots.into_iter().any(|slot| self.has_slot(slot as usize)) {
            return Ok(None);
        }
        Ok(Some(PsrServices {
            client: self.httpClient()?,
            request_factory: self.requestFactory()?,
            stream_factory: self.streamFactory()?,
        }))
    }
}

/// An item of `attemptAll()`.
fn parse_item((key, item): (Key, &Value)) -> Result<BatchItem> {
    let parse = |parts: Array| {
        let get_part = |index: i64| parts.get(&index.into());
        let (registration, payload, attempt) =
            (get_part(0)?.to()?, get_part(1)?.to()?, get_part(2)?.to()?);
        (parts.len() == 3).then_some(BatchItem { registration, payload, attempt })
    };
    let (error, requirement) = match item.to().and_then(parse) {
        Some(item) if item.attempt >= 1 => return Ok(item),
        Some(_) => (name!("ValueError"), "must have an attempt greater than 0"),
        None => (name!("TypeError"), "must be [WebhookRegistration, WebhookPayload, int]"),
    };
    Err(argument_error(error, 1, format!("item {key} {requirement}")))
}
