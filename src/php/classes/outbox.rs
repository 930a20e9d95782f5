use crate::outbox::{
    DEFAULT_RETRY_POLICY, Keyring, MIN_KEY_BYTES, NewEvent, enqueue_event, migrate_schema,
};
use crate::php::date_time::DateTimeInterface;
use crate::php::log::Logger;
use crate::php::nextpdf::{JobEvent, Tenant};
use crate::php::outbox::{Access, ConnectionSource, OutboxConnection, get_entry};
use crate::php::secrets::Secrets;
use crate::php::test_transport::TestHandler;
use crate::php::values::{
    WebhookAttemptRecord, WebhookDeliveryStatus, WebhookEndpointOptions, WebhookPayload,
    WebhookRegistration, WebhookRetryPolicy, WebhookStatistics,
};
use crate::webhook::RetryPolicy;
use crate::zend::{
    Array, Callable, Class, Name, Object, PhpType, Result, Str, Type, Value, argument_error, name,
    php_class, throw,
};

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook";

    /// Endpoints and deliveries, stored in the application's database.
    class WebhookOutbox() {
        array state;

        public function __construct(
            connection: ConnectionSource,
            #[SensitiveParameter] encryptionKeys: Secrets,
            retryPolicy: Option<WebhookRetryPolicy> = null,
            logger: Option<Logger> = null,
            tablePrefix: Str = "webhook_",
        ) -> ();
        public function migrate() -> ();
        public function enqueue(tenant: Tenant, event: JobEvent, idempotencyKey: Option<Str> = null) -> Str;

        // In `outbox_endpoints.rs`.
        public function register(
            tenant: Tenant,
            #[SensitiveParameter] registration: WebhookRegistration,
            #[SensitiveParameter] options: Option<WebhookEndpointOptions> = null,
        ) -> ();
        public function unregister(tenant: Tenant, registrationId: Str) -> bool;
        public function enableEndpoint(tenant: Tenant, registrationId: Str) -> bool;
        public function activeRegistrations(tenant: Tenant) -> Array;
        public function findRegistration(tenant: Tenant, registrationId: Str) -> Option<WebhookRegistration>;
        public function findEndpointOptions(tenant: Tenant, registrationId: Str) -> Option<WebhookEndpointOptions>;
        public function listEndpoints(tenant: Tenant) -> Array;
        public function rotateSecret(
            tenant: Tenant,
            registrationId: Str,
            #[SensitiveParameter] secret: Str,
            overlapSeconds: i64 = 86400,
        ) -> ();
        public function sendTestEvent(tenant: Tenant, registrationId: Str) -> WebhookAttemptRecord;
        public function reencryptEndpoints(onProgress: Option<Callable> = null) -> i64;

        // In `outbox_history.rs`.
        public function findDeliveries(
            tenant: Tenant,
            registrationId: Option<Str> = null,
            status: Option<WebhookDeliveryStatus> = null,
            since: Option<DateTimeInterface> = null,
            until: Option<DateTimeInterface> = null,
            eventId: Option<Str> = null,
            jobId: Option<Str> = null,
            deliveryId: Option<Str> = null,
            cursor: Option<Str> = null,
        ) -> Iterable;
        public function countDeliveries(
            tenant: Tenant,
            registrationId: Option<Str> = null,
            status: Option<WebhookDeliveryStatus> = null,
            since: Option<DateTimeInterface> = null,
            until: Option<DateTimeInterface> = null,
        ) -> i64;
        public function findAttempts(tenant: Tenant, deliveryId: Str) -> Array;
        public function replayDeadLetters(
            tenant: Tenant,
            registrationId: Option<Str> = null,
            since: Option<DateTimeInterface> = null,
            until: Option<DateTimeInterface> = null,
            onProgress: Option<Callable> = null,
        ) -> i64;
        public function resendDelivery(tenant: Tenant, deliveryId: Str) -> bool;
        public function pruneDeadLetters(
            tenant: Tenant,
            registrationId: Option<Str> = null,
            since: Option<DateTimeInterface> = null,
            until: Option<DateTimeInterface> = null,
            onProgress: Option<Callable> = null,
        ) -> i64;
        public function eraseTenant(tenant: Tenant, onProgress: Option<Callable> = null) -> i64;
        public function getStatistics(tenant: Option<Tenant> = null) -> WebhookStatistics;
    }
}

/// Declares the return type `iterable`.
enum Iterable {}

impl PhpType for Iterable {
    const TYPE: Type = Type::ITERABLE;

    fn from_value(_: &Value) -> Option<Self> {
        None
    }
}

impl WebhookOutbox {
    fn __construct(
        &self,
        connection: ConnectionSource,
        encryptionKeys: Secrets,
        retryPolicy: Option<WebhookRetryPolicy>,
        logger: Option<Logger>,
        tablePrefix: Str,
    ) -> Result<()> {
        let keys = encryptionKeys.into_list(2)?;
        if keys.is_empty() || keys.iter().any(|key| key.len() < MIN_KEY_BYTES) {
            return Err(argument_error(
                name!("ValueError"),
                2,
                "must be one or more keys of at least 32 bytes",
            ));
        }
        if let Some(Err(error)) = retryPolicy
            .as_ref()
            .map(WebhookRetryPolicy::rules)
            .transpose()?
            .map(RetryPolicy::validate_attempt_limit)
        {
            return Err(throw(name!("ValueError"), error.to_string()));
        }
        let connection = OutboxConnection::new((*connection).clone(), tablePrefix)?;
        connection.get_table_prefix()?;
        // This wrapper keeps the keys out of `var_dump()` and `serialize()`.
        let keys = Class::load(name!("SensitiveParameterValue"))?
            .construct(&[Array::list(keys).into()])?;
        let state = Array::map([
            (name!("connection"), connection.into()),
            (name!("encryptionKeys"), keys.into()),
            (name!("retryPolicy"), retryPolicy.into()),
            (name!("logger"), logger.into()),
        ]);
        self.replace_array(Slot::state as usize, state);
        Ok(())
    }

    fn migrate(&self) -> Result<()> {
        self.get_connection()?.run_session(Access::Migrate, migrate_schema)
    }

    fn enqueue(&self, tenant: Tenant, event: JobEvent, idempotencyKey: Option<Str>) -> Result<Str> {
        let (tenant_id, fields) = (tenant.into_id()?, event.fields()?);
        let (job_id, event_type) = (fields.job_id.clone(), fields.event_type.format_value()?);
        let json = WebhookPayload::of(fields, tenant_id.clone(), name!("").str().clone())?
            .encode_event()?;
        let event = NewEvent {
            tenant_id: &tenant_id,
            job_id: &job_id,
            event_type: &event_type,
            json: &json,
            idempotency_key: idempotencyKey.as_deref(),
        };
        self.get_connection()?
            .run_session(Access::Write, |session| enqueue_event(session, &event))
            .map(Str::new)
    }

    pub fn get_connection(&self) -> Result<OutboxConnection> {
        self.get_setting(name!("connection"))
    }

    pub fn get_logger(&self) -> Result<Option<Logger>> {
        self.get_setting(name!("logger"))
    }

    pub fn get_retry_policy(&self) -> Result<RetryPolicy> {
        let policy: Option<WebhookRetryPolicy> = self.get_setting(name!("retryPolicy"))?;
        policy.map_or(Ok(DEFAULT_RETRY_POLICY), |policy| policy.rules())
    }

    pub fn create_keyring(&self) -> Result<Keyring> {
        let wrapper: Object = self.get_setting(name!("encryptionKeys"))?;
        let keys = wrapper.call_typed::<Secrets>(name!("getValue"), &[])?.into_list(2)?;
        match keys.is_empty() {
            true => Err(self.uninitialized("state")),
            false => Ok(Keyring::new(keys.iter().map(|key| &**key))),
        }
    }

    pub fn get_test_handler(&self) -> Result<Option<TestHandler>> {
        self.get_setting(name!("testHandler"))
    }

    pub fn set_test_handler(&self, handler: TestHandler) {
        self.update(Slot::state as usize, |state| state.set(name!("testHandler"), handler));
    }

    fn get_setting<T: PhpType>(&self, name: &Name) -> Result<T> {
        get_entry(&self.state()?, name).ok_or_else(|| self.uninitialized("state"))
    }
}
