//! What PHP code sees: the classes and settings, and their way to the rules and transports.

mod batch;
mod classes;
mod curl;
mod date_time;
mod json;
mod log;
mod network;
mod nextpdf;
mod outbox;
mod psr;
mod runtime;
mod secrets;
mod settings;
mod test_transport;
mod values;

use ext_php_rs::builders::EnumBuilder;

use crate::zend::{Declaration, Extension, FunctionHook, Ini};

pub struct NextPdfWebhook;

impl Extension for NextPdfWebhook {
    fn classes() -> Vec<Declaration> {
        vec![
            values::WebhookRegistration::declaration(),
            values::WebhookPayload::declaration(),
            values::WebhookRetryPolicy::declaration(),
            values::DeadLetterEntry::declaration(),
            values::WebhookAttempt::declaration(),
            values::WebhookDeliveryRecord::declaration(),
            values::WebhookAttemptRecord::declaration(),
            values::WebhookEndpointOptions::declaration(),
            values::WebhookEndpointRecord::declaration(),
            values::WebhookStatistics::declaration(),
            values::WebhookAttemptFailed::declaration(),
            values::WebhookDeliverySucceeded::declaration(),
            values::WebhookDeliveryDeadLettered::declaration(),
            values::WebhookEndpointDisabled::declaration(),
            classes::WebhookDelivery::declaration(),
            classes::WebhookManager::declaration(),
            classes::WebhookSignature::declaration(),
            classes::WebhookOutbox::declaration(),
            classes::WebhookWorker::declaration(),
            classes::WebhookDiagnostics::declaration(),
            classes::TestHook::declaration(),
            outbox::OutboxConnection::declaration(),
            outbox::DeliveryIterator::declaration(),
            curl::ResponseLimiter::declaration(),
            psr::HeadersWatcher::declaration(),
            psr::ProgressWatcher::declaration(),
        ]
    }

    fn build_enums() -> Vec<EnumBuilder> {
        values::build_enums()
    }

    fn settings() -> &'static [&'static Ini] {
        &settings::ALL
    }

    fn get_function_hooks() -> &'static [&'static FunctionHook] {
        &curl::HOOKS
    }

    fn reset_request_state() {
        curl::clear_attempts();
        curl::clear_overrides();
        network::Network::reset_request_cache();
    }
}
