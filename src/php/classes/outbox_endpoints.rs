//! The methods of `WebhookOutbox` on endpoints.

use std::sync::Arc;

use super::diagnostics::create_test_message;
use super::outbox::WebhookOutbox;
use crate::http::RequestOptions;
use crate::outbox::{
    Attempt, Reencryption, Registration, RowIdentity, create_unknown_error, find_registration,
    list_active_registrations, list_endpoints, register_endpoint, rotate_secret,
    set_endpoint_active,
};
use crate::php::log::build_endpoint_context;
use crate::php::network::Network;
use crate::php::nextpdf::Tenant;
use crate::php::outbox::{
    Access, create_registration_object, parse_registration, throw_outbox_error,
};
use crate::php::runtime::create_signal_token;
use crate::php::settings::Config;
use crate::php::values::{
    WebhookAttemptRecord, WebhookEndpointOptions, WebhookEndpointRecord, WebhookRegistration,
};
use crate::system::get_unix_milliseconds;
use crate::webhook::SigningTime;
use crate::zend::{Array, Callable, Name, Result, Str, argument_error, check, name};

impl WebhookOutbox {
    pub(super) fn register(
        &self,
        tenant: Tenant,
        registration: WebhookRegistration,
        options: Option<WebhookEndpointOptions>,
    ) -> Result<()> {
        let tenant_id = tenant.into_id()?;
        registration.validate_tenant(&tenant_id)?;
        let (mut parsed, keyring) = (parse_registration(&registration)?, self.create_keyring()?);
        if let Some(options) = &options {
            parsed.options = options.parse_options()?;
        }
        self.get_connection()?.run_session(Access::Write, |session| {
            register_endpoint(session, &keyring, &tenant_id, &parsed, options.is_none())
        })?;
        self.write_log(name!("Webhook registered"), tenant_id, registration.id()?)
    }

    pub(super) fn unregister(&self, tenant: Tenant, registrationId: Str) -> Result<bool> {
        self.set_active(tenant.into_id()?, registrationId, false)
    }

    pub(super) fn enableEndpoint(&self, tenant: Tenant, registrationId: Str) -> Result<bool> {
        self.set_active(tenant.into_id()?, registrationId, true)
    }

    pub(super) fn activeRegistrations(&self, tenant: Tenant) -> Result<Array> {
        let (tenant_id, keyring) = (tenant.into_id()?, self.create_keyring()?);
        let registrations = self.get_connection()?.run_session(Access::Read, |session| {
            list_active_registrations(session, &keyring, &tenant_id)
        })?;
        let objects =
            registrations.into_iter().map(|it| create_registration_object(&tenant_id, it));
        objects.collect::<Result<Vec<_>>>().map(Array::list)
    }

    pub(super) fn findRegistration(
        &self,
        tenant: Tenant,
        registrationId: Str,
    ) -> Result<Option<WebhookRegistration>> {
        let tenant_id = tenant.into_id()?;
        let registration = self.load_registration(RowIdentity {
            tenant_id: &tenant_id,
            registration_id: &registrationId,
        })?;
        registration.map(|it| create_registration_object(&tenant_id, it)).transpose()
    }

    pub(super) fn findEndpointOptions(
        &self,
        tenant: Tenant,
        registrationId: Str,
    ) -> Result<Option<WebhookEndpointOptions>> {
        let registration = self.load_registration(RowIdentity {
            tenant_id: &tenant.into_id()?,
            registration_id: &registrationId,
        })?;
        registration.map(|it| WebhookEndpointOptions::from_options(it.options)).transpose()
    }

    pub(super) fn listEndpoints(&self, tenant: Tenant) -> Result<Array> {
        let (tenant_id, keyring) = (tenant.into_id()?, self.create_keyring()?);
        let statuses = self
            .get_connection()?
            .run_session(Access::Read, |session| list_endpoints(session, &keyring, &tenant_id))?;
        statuses
            .into_iter()
            .map(WebhookEndpointRecord::from_status)
            .collect::<Result<Vec<_>>>()
            .map(Array::list)
    }

    pub(super) fn rotateSecret(
        &self,
        tenant: Tenant,
        registrationId: Str,
        secret: Str,
        overlapSeconds: i64,
    ) -> Result<()> {
        if overlapSeconds < 0 {
            return Err(argument_error(
                name!("ValueError"),
                4,
                "must be greater than or equal to 0",
            ));
        }
        let (tenant_id, keyring) = (tenant.into_id()?, self.create_keyring()?);
        let identity = RowIdentity { tenant_id: &tenant_id, registration_id: &registrationId };
        self.get_connection()?.run_session(Access::Write, |session| {
            rotate_secret(session, &keyring, identity, &secret, overlapSeconds)
        })?;
        self.write_log(name!("Webhook secret rotated"), tenant_id, registrationId)
    }

    pub(super) fn sendTestEvent(
        &self,
        tenant: Tenant,
        registrationId: Str,
    ) -> Result<WebhookAttemptRecord> {
        let identity =
            RowIdentity { tenant_id: &tenant.into_id()?, registration_id: &registrationId };
        let registration = self
            .load_registration(identity)?
            .ok_or_else(|| throw_outbox_error(create_unknown_error(identity)))?;
        let send_event = |uses_previous_secret| -> Result<Attempt> {
            let message = Arc::new(create_test_message(
                &registration,
                identity.tenant_id,
                uses_previous_secret,
            )?);
            let (outcome, duration) = match self.get_test_handler()? {
                Some(handler) => {
                    (handler.send_message(&message, SigningTime::Attempt)?, Default::default())
                }
                None => {
                    let (network, options) = (
                        Network::get_current(),
                        RequestOptions::for_outbox(Config::read().timeouts),
                    );
                    network.client.send_message(
                        Arc::clone(&message),
                        options,
                        create_signal_token(network.process_id),
                    )
                }
            };
            check().map(|()| Attempt::new(1, outcome, &message, duration, get_unix_milliseconds()))
        };
        let attempt = send_event(false)?;
        let is_resent =
            registration.should_try_previous_secret(attempt.status, get_unix_milliseconds());
        WebhookAttemptRecord::from_attempt(&if is_resent { send_event(true)? } else { attempt })
    }

    pub(super) fn reencryptEndpoints(&self, onProgress: Option<Callable>) -> Result<i64> {
        self.get_connection()?
            .run_bulk_operation(Reencryption::new(&self.create_keyring()?), onProgress)
    }

    fn set_active(&self, tenant_id: Str, registration_id: Str, is_active: bool) -> Result<bool> {
        let identity = RowIdentity { tenant_id: &tenant_id, registration_id: &registration_id };
        let is_known = self.get_connection()?.run_session(Access::Write, |session| {
            set_endpoint_active(session, identity, is_active)
        })?;
        if is_known {
            let message = if is_active {
                name!("Webhook endpoint enabled")
            } else {
                name!("Webhook unregistered")
            };
            self.write_log(message, tenant_id, registration_id)?;
        }
        Ok(is_known)
    }

    fn load_registration(&self, identity: RowIdentity) -> Result<Option<Registration>> {
        let keyring = self.create_keyring()?;
        self.get_connection()?
            .run_session(Access::Read, |session| find_registration(session, &keyring, identity))
    }

    fn write_log(&self, message: &Name, tenant_id: Str, registration_id: Str) -> Result<()> {
        let Some(logger) = self.get_logger()? else { return Ok(()) };
        logger.write(name!("info"), message, build_endpoint_context(tenant_id, registration_id))
    }
}
