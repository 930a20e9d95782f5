//! A `CurlHandle`: its sinks, and the guard's own calls of ext-curl.

use std::cell::Cell;

use super::option_codes::{FILE, HEADERFUNCTION, RETURNTRANSFER, WRITEFUNCTION, WRITEHEADER};
use super::record::{ClientOptions, Setting};
use crate::zend::{Array, Class, Object, Result, Value, View, call_function, foreign_class, name};

/// A limiter holds the client's callback, and an array callable holds its object.
const MAX_REFERENCE_DEPTH: usize = 2;

thread_local! {
    /// The address of the array that the guard is passing to `curl_setopt_array()`.
    static OVERRIDES_ADDRESS: Cell<usize> = const { Cell::new(0) };
}

foreign_class!(CurlHandle = "CurlHandle", |class: Class| class.name() == b"CurlHandle");

/// A part of a response. Its value is the option that sets a callback for it.
#[derive(Clone, Copy, PartialEq)]
#[repr(i64)]
pub enum ResponsePart {
    Headers = HEADERFUNCTION,
    Body = WRITEFUNCTION,
}

impl ResponsePart {
    /// The part whose destination `option` sets. The last such option applies.
    pub fn from_option(option: i64) -> Option<Self> {
        match Setting::from_option(option)? {
            Setting::HeaderSink => Some(Self::Headers),
            Setting::BodySink => Some(Self::Body),
            _ => None,
        }
    }

    pub fn get_setting(self) -> Setting {
        if self == Self::Headers { Setting::HeaderSink } else { Setting::BodySink }
    }
}

/// The client's destination for a part of the response, as arguments of `curl_setopt()`.
pub struct Sink {
    pub option: i64,
    pub target: Value,
}

impl CurlHandle {
    /// `None` if it is unknown, as it is for a handle made with `clone`.
    pub fn get_sink(&self, part: ResponsePart) -> Option<Sink> {
        let options = ClientOptions::from_handle(self);
        // A handle with no recorded sink at all was cloned: no client prints its responses.
        options.get_entry(WRITEFUNCTION)?;
        let entry = options.get_entry(part as i64);
        if let Some((RETURNTRANSFER, _)) = entry {
            let is_returned = options.get_integer(RETURNTRANSFER) != Some(0);
            return Some(Sink { option: RETURNTRANSFER, target: is_returned.into() });
        }
        let Some((option, target)) = entry.filter(|(_, target)| !target.is_null()) else {
            let option = if part == ResponsePart::Body { FILE } else { WRITEHEADER };
            return Some(Sink { option, target: Value::NULL });
        };
        let find_value = |address| find_reference(self, address, MAX_REFERENCE_DEPTH);
        let target = match target.view() {
            View::Int(address) => find_value(address)?,
            View::Array(callable) if let Some(address) = callable.values().next()?.to() => {
                Array::list([find_value(address)?, callable.values().nth(1)?.clone()]).into()
            }
            _ => target.clone(),
        };
        Some(Sink { option, target })
    }

    /// Sets options without recording them.
    pub fn override_options(&self, options: Array) -> Result<bool> {
        let arguments: [Value; 2] = [self.clone().into(), options.into()];
        let outer_address = OVERRIDES_ADDRESS.replace(arguments[1].get_address());
        let result = call_function(name!("curl_setopt_array"), &arguments);
        OVERRIDES_ADDRESS.set(outer_address);
        result?.expect_result("curl_setopt_array")
    }

    pub fn get_info(&self, info: i64) -> Result<Value> {
        call_function(name!("curl_getinfo"), &[self.clone().into(), info.into()])
    }
}

/// Whether `options` is the argument of the guard's own `curl_setopt_array()` call.
#[inline(always)]
pub fn is_override(options: &Value) -> bool {
    OVERRIDES_ADDRESS.get() == options.get_address()
}

/// A fatal error in `override_options` leaves an address, which the next request may reuse.
pub fn clear_overrides() {
    OVERRIDES_ADDRESS.set(0);
}

/// The object or resource at `address`, among the values that `owner` keeps alive.
fn find_reference(owner: &Object, address: i64, max_depth: usize) -> Option<Value> {
    let is_match = |value: &&Value| {
        matches!(value.view(), View::Object(_) | View::Other)
            && value.get_address() as i64 == address
    };
    let values = owner.get_referenced_values();
    values.iter().find(is_match).cloned().or_else(|| {
        values.iter().find_map(|value| match value.view() {
            View::Array(callable) => callable.values().find(is_match).cloned(),
            View::Object(object) if max_depth > 1 => find_reference(object, address, max_depth - 1),
            _ => None,
        })
    })
}
