use super::enums::WebhookFailureReason;
use crate::outbox::Attempt;
use crate::php::date_time::DateTimeImmutable;
use crate::zend::{Result, Str, php_class};

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook";

    /// One attempt of the outbox, with the receiver's response.
    (readonly) class WebhookAttemptRecord(
        public attemptNumber: i64,
        public delivered: bool,
        public httpStatus: Option<i64>,
        public responseBody: Option<Str>,
        public failureReason: Option<WebhookFailureReason>,
        public error: Option<Str>,
        public durationMs: f64,
        public attemptedAt: DateTimeImmutable,
    ) {}
}

impl WebhookAttemptRecord {
    pub fn from_attempt(attempt: &Attempt) -> Result<Self> {
        Self::new(
            attempt.number,
            attempt.failure_reason.is_none(),
            attempt.status,
            attempt.status.map(|_| Str::new(&attempt.response_body)),
            attempt.failure_reason.map(WebhookFailureReason::from_variant).transpose()?,
            attempt.error.as_ref().map(Str::new),
            attempt.duration.as_micros() as f64 / 1000.0,
            DateTimeImmutable::from_unix_milliseconds(attempt.started_at)?,
        )
    }
}
