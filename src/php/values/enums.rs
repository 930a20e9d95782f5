//! The string-backed enums. Each case stands for the Rust variant of the same name.

use ext_php_rs::builders::EnumBuilder;
use ext_php_rs::enum_::{Discriminant, EnumCase};

use crate::outbox::{DeliveryStatus, EndpointState, FailureReason};
use crate::zend::{Class, PhpType, Result, foreign_class, name};

macro_rules! backed_enums {
    ($($class:ident for $rust:ident { $($case:ident = $value:literal,)* })*) => {
        $(
            foreign_class!($class = concat!("NextPDF\\Enterprise\\Webhook\\", stringify!($class)));

            impl $class {
                pub fn from_variant(variant: $rust) -> Result<Self> {
                    let class = Class::load(name!(concat!("NextPDF\\Enterprise\\Webhook\\", stringify!($class))))?;
                    let case = match variant {
                        $($rust::$case => name!(stringify!($case)),)*
                    };
                    Ok(Self(class.get_enum_case(case)))
                }
            }
        )*

        pub fn build_enums() -> Vec<EnumBuilder> {
            vec![$({
                static CASES: &[EnumCase] = &[$(create_case(stringify!($case), $value)),*];
                let builder = EnumBuilder::new($class::TYPE.get_class_name()).registration(|_, _| {});
                CASES.iter().fold(builder, EnumBuilder::case)
            }),*]
        }
    };
}

backed_enums! {
    WebhookDeliveryStatus for DeliveryStatus {
        Pending = "pending",
        Delivered = "delivered",
        DeadLettered = "dead_lettered",
    }
    WebhookFailureReason for FailureReason {
        Dns = "dns",
        Gate = "gate",
        Connect = "connect",
        Tls = "tls",
        Timeout = "timeout",
        Status = "status",
        Protocol = "protocol",
        Local = "local",
    }
    WebhookEndpointState for EndpointState {
        Active = "active",
        BreakerOpen = "breaker_open",
        Disabled = "disabled",
        Unregistered = "unregistered",
        Undecryptable = "undecryptable",
    }
}

const fn create_case(name: &'static str, value: &'static str) -> EnumCase {
    EnumCase { name, discriminant: Some(Discriminant::String(value)), docs: &[] }
}
