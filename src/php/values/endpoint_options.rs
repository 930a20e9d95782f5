use crate::outbox::{EndpointOptions, MAX_PREVIOUS_SECRETS};
use crate::php::secrets::Secrets;
use crate::webhook::headers::{Header, validate_endpoint_headers};
use crate::webhook::standard::decode_secret;
use crate::webhook::validate_timeout;
use crate::zend::{Array, Key, Result, Str, Thrown, Value, name, php_class, throw};

/// One request in about 11 days.
const MIN_REQUESTS_PER_SECOND: f64 = 0.000_001;

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook";

    /// How the outbox sends to one endpoint.
    (readonly) class WebhookEndpointOptions(
        #[SensitiveParameter] public headers: Array = [],
        public standardWebhooks: bool = false,
        #[SensitiveParameter] public previousSecrets: Array = [],
        public timeoutSeconds: Option<f64> = null,
        public maxConcurrency: Option<i64> = null,
        public maxRequestsPerSecond: Option<f64> = null,
        public ordered: bool = false,
    ) {
        validate parse_options;
    }
}

impl WebhookEndpointOptions {
    pub fn from_options(options: EndpointOptions) -> Result<Self> {
        let mut headers = Array::new();
        for (name, value) in options.headers {
            headers.set(Str::new(name), Str::new(value));
        }
        Self::new(
            headers,
            options.uses_standard_webhooks,
            Array::list(options.previous_secrets.iter().map(Str::new)),
            options.timeout.map(|timeout| timeout.as_secs_f64()),
            options.max_concurrency.map(|count| count as i64),
            options.max_requests_per_second,
            options.is_ordered,
        )
    }

    /// `register()` calls this too, since `unserialize()` runs no constructor.
    pub fn parse_options(&self) -> Result<EndpointOptions> {
        let (timeout, concurrency, rate) =
            (self.timeoutSeconds()?, self.maxConcurrency()?, self.maxRequestsPerSecond()?);
        if timeout.is_some_and(|seconds| validate_timeout(seconds).is_none()) {
            return Err(throw_value_error("timeoutSeconds", "must be from 0.001 to 86400"));
        }
        if concurrency.is_some_and(|count| count < 1) {
            return Err(throw_value_error("maxConcurrency", "must be greater than 0"));
        }
        if rate.is_some_and(|rate| !rate.is_finite() || rate < MIN_REQUESTS_PER_SECOND) {
            return Err(throw_value_error(
                "maxRequestsPerSecond",
                "must be finite, and at least 0.000001",
            ));
        }
        Ok(EndpointOptions {
            headers: self.parse_headers()?,
            uses_standard_webhooks: self.standardWebhooks()?,
            previous_secrets: self.parse_previous_secrets()?,
            timeout: timeout.and_then(validate_timeout),
            max_concurrency: concurrency.map(|count| count as usize),
            max_requests_per_second: rate,
            is_ordered: self.ordered()?,
        })
    }

    fn parse_headers(&self) -> Result<Vec<Header>> {
        let parse_header = |(key, value): (Key, &Value)| match (key, value.to::<Str>()) {
            (Key::Text(name), Some(value)) => Ok((name.to_vec(), value.to_vec())),
            _ => Err(throw_value_error("headers", "must map header names to strings")),
        };
        let headers: Vec<_> = self.headers()?.entries().map(parse_header).collect::<Result<_>>()?;
        validate_endpoint_headers(&headers)
            .map_err(|error| throw_value_error("headers", &error.to_string()))?;
        Ok(headers)
    }

    fn parse_previous_secrets(&self) -> Result<Vec<Vec<u8>>> {
        let secrets = Secrets::Several(self.previousSecrets()?).into_list(3)?;
        let requirement = if secrets.len() > MAX_PREVIOUS_SECRETS {
            "must not have more than 8 secrets"
        } else if secrets.iter().any(|secret| secret.is_empty()) {
            "must not hold an empty secret"
        } else if self.standardWebhooks()?
            && secrets.iter().any(|secret| decode_secret(secret).is_none())
        {
            "must each be whsec_ followed by base64"
        } else {
            return Ok(secrets.iter().map(|secret| secret.to_vec()).collect());
        };
        Err(throw_value_error("previousSecrets", requirement))
    }
}

fn throw_value_error(property: &str, requirement: &str) -> Thrown {
    throw(name!("ValueError"), format!("WebhookEndpointOptions::${property} {requirement}"))
}
