use super::enums::WebhookDeliveryStatus;
use crate::outbox::DeliveryRecord;
use crate::php::date_time::DateTimeImmutable;
use crate::zend::{Result, Str, php_class};

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook";

    /// A delivery in the outbox.
    (readonly) class WebhookDeliveryRecord(
        public deliveryId: Str,
        public eventId: Str,
        public registrationId: Str,
        public jobId: Str,
        public eventType: Str,
        public status: WebhookDeliveryStatus,
        public attemptCount: i64,
        public body: Str,
        public createdAt: DateTimeImmutable,
        public nextAttemptAt: Option<DateTimeImmutable>,
        public lastHttpStatus: Option<i64>,
        public lastError: Option<Str>,
        public cursor: Str,
    ) {}
}

impl WebhookDeliveryRecord {
    pub fn from_record(record: DeliveryRecord) -> Result<Self> {
        Self::new(
            Str::new(record.delivery_id),
            Str::new(record.event_id),
            Str::new(record.registration_id),
            Str::new(record.job_id),
            Str::new(record.event_type),
            WebhookDeliveryStatus::from_variant(record.status)?,
            record.attempt_count,
            Str::new(record.body),
            DateTimeImmutable::from_unix_milliseconds(record.cursor.created_at)?,
            record.next_attempt_at.map(DateTimeImmutable::from_unix_milliseconds).transpose()?,
            record.last_http_status,
            record.last_error.map(Str::new),
            Str::new(record.cursor.to_string()),
        )
    }
}
