//! An endpoint's registration, and its stored form.

use serde_json::{Value, json};

use super::encryption::{Keyring, RowIdentity};
use super::error::{OutboxError, OutboxResult, validate_id};
use super::event_body::StoredEvent;
use super::options::{EndpointOptions, decode_bytes, decode_list, encode_bytes};
use crate::egress::Destination;
use crate::webhook::{Message, MessageOptions, SigningTime, standard};

/// The values of NextPDF's `JobEventType`.
const EVENT_TYPE_VALUES: [&str; 4] = ["progress", "completed", "failed", "cancelled"];

/// Bounds the `webhook-signature` header.
pub const MAX_PREVIOUS_SECRETS: usize = 8;

#[derive(Clone, Default)]
pub struct Registration {
    pub id: Vec<u8>,
    pub url: Vec<u8>,
    pub secret: Vec<u8>,
    pub description: Option<Vec<u8>>,
    /// Empty for all types.
    pub event_types: Vec<EventType>,
    pub is_active: bool,
    pub options: EndpointOptions,
    /// Each with the end of its overlap. The last to be replaced comes first.
    pub rotated_secrets: Vec<(Vec<u8>, i64)>,
}

#[derive(Clone)]
pub struct EventType {
    pub value: String,
    /// The enum that it was registered as a case of.
    pub class_name: Option<String>,
}

impl EventType {
    /// A misspelt string would silently match nothing, so only the known values are accepted.
    pub fn parse_value(text: &[u8]) -> OutboxResult<Self> {
        let is_match = |value: &&str| value.as_bytes().eq_ignore_ascii_case(text.trim_ascii());
        let value =
            EVENT_TYPE_VALUES.into_iter().find(is_match).ok_or(OutboxError::InvalidEventType)?;
        Ok(Self { value: value.to_owned(), class_name: None })
    }
}

impl Registration {
    pub fn validate_fields(&self) -> OutboxResult<()> {
        validate_id("The registration id", &self.id)?;
        Destination::parse(&self.url)?;
        if self.secret.is_empty() {
            Err(OutboxError::EmptySecret)
        } else if self.options.uses_standard_webhooks
            && standard::decode_secret(&self.secret).is_none()
        {
            Err(OutboxError::InvalidStandardSecret)
        } else {
            Ok(())
        }
    }

    /// No earlier secret outlasts the new overlap, so an overlap of 0 revokes them all.
    pub(super) fn rotate_secret(&mut self, secret: &[u8], overlap_end: i64, now: i64) {
        let previous = std::mem::replace(&mut self.secret, secret.to_vec());
        let secrets = &mut self.rotated_secrets;
        secrets.insert(0, (previous, overlap_end));
        secrets.iter_mut().for_each(|(_, end)| *end = overlap_end.min(*end));
        secrets.retain(|(rotated, end)| *end > now && rotated != secret);
        secrets.truncate(MAX_PREVIOUS_SECRETS);
    }

    /// The most recent comes first.
    fn list_previous_secrets(&self, now: i64) -> impl Iterator<Item = &Vec<u8>> {
        let rotated = self.rotated_secrets.iter().filter(move |(_, end)| *end > now);
        rotated.map(|(secret, _)| secret).chain(&self.options.previous_secrets)
    }

    /// Whether a request with the current secret that got `status` is resent with the previous one,
    /// since the receiver may have yet to change it.
    pub fn should_try_previous_secret(&self, status: Option<i64>, now: i64) -> bool {
        SigningTime::is_signature_rejection(status)
            && self.list_previous_secrets(now).next().is_some()
    }

    pub fn build_message(
        &self,
        event: &StoredEvent,
        delivery_id: &[u8],
        uses_previous_secret: bool,
        now: i64,
    ) -> Message {
        let previous_secret =
            self.list_previous_secrets(now).next().filter(|_| uses_previous_secret);
        let standard_secrets = [&self.secret]
            .into_iter()
            .chain(self.list_previous_secrets(now))
            .filter(|_| self.options.uses_standard_webhooks);
        Message {
            url: self.url.clone(),
            secret: previous_secret.unwrap_or(&self.secret).clone(),
            body: event.build_body(delivery_id),
            delivery_id: delivery_id.to_vec(),
            event_type: event.name.event_type.clone(),
            options: MessageOptions {
                headers: self.options.headers.clone(),
                standard_keys: standard_secrets
                    .filter_map(|secret| standard::decode_secret(secret))
                    .collect(),
                timeout: self.options.timeout,
            },
        }
    }

    /// The order and the form of event types do not count.
    pub(super) fn is_equivalent(&self, other: &Self) -> bool {
        self.options == other.options
            && (
                &self.url,
                &self.secret,
                &self.description,
                self.is_active,
                self.encode_event_types(),
            ) == (
                &other.url,
                &other.secret,
                &other.description,
                other.is_active,
                other.encode_event_types(),
            )
    }

    /// The column that `enqueue()` matches without a key: a sorted JSON list.
    pub(super) fn encode_event_types(&self) -> Vec<u8> {
        let mut values: Vec<_> =
            self.event_types.iter().map(|it| escape_value(it.value.as_bytes())).collect();
        values.sort_unstable();
        values.dedup();
        json!(values).to_string().into_bytes()
    }

    pub(super) fn encrypt_config(&self, keyring: &Keyring, tenant_id: &[u8]) -> Vec<u8> {
        let rotated_secrets =
            self.rotated_secrets.iter().map(|(secret, end)| json!([encode_bytes(secret), end]));
        let event_types: Vec<_> =
            self.event_types.iter().map(|it| json!([it.value, it.class_name])).collect();
        let config = json!({
            "url": encode_bytes(&self.url),
            "secret": encode_bytes(&self.secret),
            "description": self.description.as_deref().map(encode_bytes),
            "event_types": event_types,
            "options": self.options.encode_json(),
            "rotated_secrets": rotated_secrets.collect::<Value>(),
        });
        keyring.encrypt_value(
            RowIdentity { tenant_id, registration_id: &self.id },
            config.to_string().as_bytes(),
        )
    }

    pub(super) fn decrypt_config(
        keyring: &Keyring,
        row: RowIdentity,
        stored: &[u8],
        is_active: bool,
    ) -> OutboxResult<Self> {
        let decrypt = || {
            let config: Value =
                serde_json::from_slice(&keyring.decrypt_value(row, stored)?).ok()?;
            let decode = |name| decode_bytes(&config[name]);
            let parse_rotated_secret = |pair: &Value| decode_bytes(&pair[0]).zip(pair[1].as_i64());
            let parse_event_type = |entry: &Value| {
                let get_text = |index| entry.get(index)?.as_str().map(str::to_owned);
                Some(EventType { value: get_text(0)?, class_name: get_text(1) })
            };
            Some(Self {
                id: row.registration_id.to_vec(),
                url: decode("url")?,
                secret: decode("secret")?,
                description: decode("description"),
                event_types: decode_list(&config["event_types"], parse_event_type)?,
                options: EndpointOptions::decode_json(&config["options"])?,
                rotated_secrets: decode_list(&config["rotated_secrets"], parse_rotated_secret)?,
                is_active,
            })
        };
        decrypt().ok_or_else(|| {
            OutboxError::Decryption(format!(
                "\"{}\" of the tenant \"{}\"",
                row.registration_id.escape_ascii(),
                row.tenant_id.escape_ascii()
            ))
        })
    }
}

/// Whether a stored list of event types selects `event_type`.
pub fn is_subscribed(event_types: &[u8], event_type: &[u8]) -> bool {
    event_types == b"[]"
        || serde_json::from_slice::<Vec<String>>(event_types)
            .is_ok_and(|values| values.contains(&escape_value(event_type)))
}

/// Keeps the column ASCII, whatever the connection's character set.
fn escape_value(value: &[u8]) -> String {
    value.escape_ascii().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rotation_never_extends_an_overlap_and_repeating_it_keeps_the_previous_secret() {
        let mut registration = Registration { secret: b"a".into(), ..Registration::default() };
        let list_secrets = |registration: &Registration, now| -> Vec<u8> {
            registration.list_previous_secrets(now).flatten().copied().collect()
        };
        registration.rotate_secret(b"b", 100, 0);
        registration.rotate_secret(b"c", 200, 10);
        registration.rotate_secret(b"c", 300, 20);
        let expected: [&[u8]; 3] = [b"ba", b"b", b""];
        assert_eq!([99, 100, 200].map(|now| list_secrets(&registration, now)), expected);
        registration.rotate_secret(b"c", 30, 30);
        assert!(registration.rotated_secrets.is_empty());
    }
}
