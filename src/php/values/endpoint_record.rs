use super::enums::WebhookEndpointState;
use crate::egress::Destination;
use crate::outbox::{EndpointStatus, Registration};
use crate::php::date_time::DateTimeImmutable;
use crate::zend::{Array, Result, Str, php_class};

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook";

    /// An endpoint's state, without its secrets.
    (readonly) class WebhookEndpointRecord(
        public registrationId: Str,
        public origin: Option<Str>,
        public description: Option<Str>,
        public eventTypes: Array,
        public state: WebhookEndpointState,
        public reason: Option<Str>,
        public lastSuccessAt: Option<DateTimeImmutable>,
        public pendingCount: i64,
        public deadLetterCount: i64,
    ) {}
}

impl WebhookEndpointRecord {
    pub fn from_status(status: EndpointStatus) -> Result<Self> {
        let Registration { url, description, event_types, .. } =
            status.registration.unwrap_or_default();
        // The rest of a URL often holds a token.
        let format_origin = |Destination { host, port, .. }| match port {
            443 => format!("https://{host}"),
            _ => format!("https://{host}:{port}"),
        };
        Self::new(
            Str::new(status.registration_id),
            Destination::parse(&url).ok().map(format_origin).map(Str::new),
            description.map(Str::new),
            Array::list(event_types.iter().map(|event_type| Str::new(&event_type.value))),
            WebhookEndpointState::from_variant(status.state)?,
            status.reason.map(Str::new),
            status.last_success_at.map(DateTimeImmutable::from_unix_milliseconds).transpose()?,
            status.pending_count,
            status.dead_letter_count,
        )
    }
}
