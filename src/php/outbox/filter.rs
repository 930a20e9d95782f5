//! The arguments that select deliveries.

use crate::outbox::{DeliveryFilter, DeliveryStatus};
use crate::php::date_time::DateTimeInterface;
use crate::php::nextpdf::Tenant;
use crate::php::values::WebhookDeliveryStatus;
use crate::zend::{Array, Name, PhpType, Result, Str, Value, name};

pub struct FilterArguments {
    tenant_id: Str,
    registration_id: Option<Str>,
    status: Option<DeliveryStatus>,
    since: i64,
    until: i64,
    pub event_id: Option<Str>,
    pub job_id: Option<Str>,
    pub delivery_id: Option<Str>,
}

impl FilterArguments {
    pub fn new(
        tenant: Tenant,
        registration_id: Option<Str>,
        status: Option<WebhookDeliveryStatus>,
        since: Option<DateTimeInterface>,
        until: Option<DateTimeInterface>,
    ) -> Result<Self> {
        let is_selected = |variant: &DeliveryStatus| {
            status.as_ref().is_some_and(|status| {
                WebhookDeliveryStatus::from_variant(*variant).is_ok_and(|case| *case == **status)
            })
        };
        Ok(Self {
            tenant_id: tenant.into_id()?,
            registration_id,
            status: DeliveryStatus::ALL.into_iter().find(is_selected),
            since: since.map_or(Ok(0), |time| time.get_unix_milliseconds())?.max(0),
            until: until.map_or(Ok(i64::MAX), |time| time.get_unix_milliseconds())?.max(-1),
            event_id: None,
            job_id: None,
            delivery_id: None,
        })
    }

    pub fn get_filter(&self) -> DeliveryFilter<'_> {
        DeliveryFilter {
            tenant_id: &self.tenant_id,
            registration_id: self.registration_id.as_deref(),
            status: self.status,
            since: self.since,
            until: self.until,
            event_id: self.event_id.as_deref(),
            job_id: self.job_id.as_deref(),
            delivery_id: self.delivery_id.as_deref(),
        }
    }

    pub fn into_array(self) -> Array {
        Array::map([
            (name!("tenantId"), self.tenant_id.into()),
            (name!("registrationId"), self.registration_id.into()),
            (name!("status"), self.status.map(|status| status as i64).into()),
            (name!("since"), self.since.into()),
            (name!("until"), self.until.into()),
            (name!("eventId"), self.event_id.into()),
            (name!("jobId"), self.job_id.into()),
            (name!("deliveryId"), self.delivery_id.into()),
        ])
    }

    pub fn from_array(array: &Array) -> Option<Self> {
        Some(Self {
            tenant_id: get_entry(array, name!("tenantId"))?,
            registration_id: get_entry(array, name!("registrationId"))?,
            status: get_entry::<Option<_>>(array, name!("status"))?
                .and_then(DeliveryStatus::from_code),
            since: get_entry(array, name!("since"))?,
            until: get_entry(array, name!("until"))?,
            event_id: get_entry(array, name!("eventId"))?,
            job_id: get_entry(array, name!("jobId"))?,
            delivery_id: get_entry(array, name!("deliveryId"))?,
        })
    }
}

/// A missing entry is null.
pub fn get_entry<T: PhpType>(array: &Array, name: &Name) -> Option<T> {
    array.get(&name.into()).unwrap_or(&Value::NULL).to()
}
