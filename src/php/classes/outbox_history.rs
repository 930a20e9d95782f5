//! The methods of `WebhookOutbox` on stored deliveries.

use super::outbox::WebhookOutbox;
use crate::outbox::{
    Cursor, DeadLetterPruning, Replay, TenantErasure, count_deliveries, find_attempts,
    query_statistics, resend_delivery,
};
use crate::php::date_time::DateTimeInterface;
use crate::php::nextpdf::Tenant;
use crate::php::outbox::{Access, DeliveryIterator, FilterArguments, throw_outbox_error};
use crate::php::values::{WebhookAttemptRecord, WebhookDeliveryStatus, WebhookStatistics};
use crate::zend::{Array, Callable, Result, Str};

impl WebhookOutbox {
    #[allow(clippy::too_many_arguments)]
    pub(super) fn findDeliveries(
        &self,
        tenant: Tenant,
        registrationId: Option<Str>,
        status: Option<WebhookDeliveryStatus>,
        since: Option<DateTimeInterface>,
        until: Option<DateTimeInterface>,
        eventId: Option<Str>,
        jobId: Option<Str>,
        deliveryId: Option<Str>,
        cursor: Option<Str>,
    ) -> Result<DeliveryIterator> {
        let mut arguments = FilterArguments::new(tenant, registrationId, status, since, until)?;
        (arguments.event_id, arguments.job_id, arguments.delivery_id) =
            (eventId, jobId, deliveryId);
        // A web form sends an empty cursor for the first page.
        let cursor = cursor.filter(|text| !text.trim_ascii().is_empty());
        cursor.as_deref().map(Cursor::parse_text).transpose().map_err(throw_outbox_error)?;
        DeliveryIterator::new(self.get_connection()?, arguments.into_array(), cursor)
    }

    pub(super) fn countDeliveries(
        &self,
        tenant: Tenant,
        registrationId: Option<Str>,
        status: Option<WebhookDeliveryStatus>,
        since: Option<DateTimeInterface>,
        until: Option<DateTimeInterface>,
    ) -> Result<i64> {
        let arguments = FilterArguments::new(tenant, registrationId, status, since, until)?;
        self.get_connection()?
            .run_session(Access::Read, |session| count_deliveries(session, arguments.get_filter()))
    }

    pub(super) fn findAttempts(&self, tenant: Tenant, deliveryId: Str) -> Result<Array> {
        let tenant_id = tenant.into_id()?;
        let attempts = self
            .get_connection()?
            .run_session(Access::Read, |session| find_attempts(session, &tenant_id, &deliveryId))?;
        attempts
            .iter()
            .map(WebhookAttemptRecord::from_attempt)
            .collect::<Result<Vec<_>>>()
            .map(Array::list)
    }

    pub(super) fn replayDeadLetters(
        &self,
        tenant: Tenant,
        registrationId: Option<Str>,
        since: Option<DateTimeInterface>,
        until: Option<DateTimeInterface>,
        onProgress: Option<Callable>,
    ) -> Result<i64> {
        let arguments = FilterArguments::new(tenant, registrationId, None, since, until)?;
        self.get_connection()?.run_bulk_operation(Replay::new(arguments.get_filter()), onProgress)
    }

    pub(super) fn resendDelivery(&self, tenant: Tenant, deliveryId: Str) -> Result<bool> {
        let tenant_id = tenant.into_id()?;
        self.get_connection()?
            .run_session(Access::Write, |session| resend_delivery(session, &tenant_id, &deliveryId))
    }

    pub(super) fn pruneDeadLetters(
        &self,
        tenant: Tenant,
        registrationId: Option<Str>,
        since: Option<DateTimeInterface>,
        until: Option<DateTimeInterface>,
        onProgress: Option<Callable>,
    ) -> Result<i64> {
        let arguments = FilterArguments::new(tenant, registrationId, None, since, until)?;
        self.get_connection()?
            .run_bulk_operation(DeadLetterPruning::new(arguments.get_filter()), onProgress)
    }

    pub(super) fn eraseTenant(&self, tenant: Tenant, onProgress: Option<Callable>) -> Result<i64> {
        self.get_connection()?
            .run_bulk_operation(TenantErasure::new(&tenant.into_id()?), onProgress)
    }

    pub(super) fn getStatistics(&self, tenant: Option<Tenant>) -> Result<WebhookStatistics> {
        let tenant_id = tenant.map(Tenant::into_id).transpose()?;
        let statistics = self
            .get_connection()?
            .run_session(Access::Read, |session| query_statistics(session, tenant_id.as_deref()))?;
        WebhookStatistics::from_statistics(statistics)
    }
}
