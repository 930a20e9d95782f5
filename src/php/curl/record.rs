//! The record of the options that a handle's owner has set.
//!
//! ext-curl has no getter for options, and a client may set them long before an attempt. So every
//! curl user in the process pays for recording, which therefore only stores: readers convert.

use std::mem;

use super::attempt::has_active_attempt;
use super::option_codes::{
    CONNECT_TO, CONNECTTIMEOUT, CONNECTTIMEOUT_MS, DNS_CACHE_TIMEOUT, FILE, FOLLOWLOCATION,
    FORBID_REUSE, HEADERFUNCTION, HTTPHEADER, IPRESOLVE, NOPROXY, PRE_PROXY, PROXY, RESOLVE,
    RETURNTRANSFER, TIMEOUT, TIMEOUT_MS, WRITEFUNCTION, WRITEHEADER,
};
use crate::zend::{Array, Object, Result, Str, Value, View};

/// For each [`Setting`], the option that set it last and that option's value.
type Record = [Value; RECORD_LENGTH];

const RECORD_LENGTH: usize = 2 * (Setting::TransferId as usize + 1);
const EMPTY_RECORD: Record = [const { Value::NULL }; _];

/// What the guard reads or restores.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    HeaderSink,
    BodySink,
    Timeout,
    ConnectTimeout,
    FollowLocation,
    ForbidReuse,
    DnsCacheTimeout,
    IpResolve,
    Headers,
    ConnectTo,
    Resolve,
    Proxy,
    PreProxy,
    NoProxy,
    /// The guarded transfer, while options are overridden. No option sets it.
    TransferId,
}

impl Setting {
    #[inline(always)]
    pub fn from_option(option: i64) -> Option<Self> {
        Some(match option {
            HEADERFUNCTION | WRITEHEADER => Self::HeaderSink,
            WRITEFUNCTION | FILE | RETURNTRANSFER => Self::BodySink,
            TIMEOUT | TIMEOUT_MS => Self::Timeout,
            CONNECTTIMEOUT | CONNECTTIMEOUT_MS => Self::ConnectTimeout,
            FOLLOWLOCATION => Self::FollowLocation,
            FORBID_REUSE => Self::ForbidReuse,
            DNS_CACHE_TIMEOUT => Self::DnsCacheTimeout,
            IPRESOLVE => Self::IpResolve,
            HTTPHEADER => Self::Headers,
            CONNECT_TO => Self::ConnectTo,
            RESOLVE => Self::Resolve,
            PROXY => Self::Proxy,
            PRE_PROXY => Self::PreProxy,
            NOPROXY => Self::NoProxy,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn is_sink(self) -> bool {
        matches!(self, Self::HeaderSink | Self::BodySink)
    }

    #[inline(always)]
    fn get_index(self) -> usize {
        2 * self as usize
    }
}

/// A snapshot of a handle's record.
pub struct ClientOptions(Record);

impl ClientOptions {
    pub fn from_handle(handle: &Object) -> Self {
        Self(handle.with_attachment(|record: &mut Record| record.clone()).unwrap_or(EMPTY_RECORD))
    }

    pub fn attach_to(self, handle: &Object) -> Result<()> {
        handle.update_attachment(|record| mem::replace(record, self.0)).map(drop)
    }

    /// The last option that had the same effect as `option`, and its value.
    pub fn get_entry(&self, option: i64) -> Option<(i64, &Value)> {
        let index = Setting::from_option(option)?.get_index();
        Some((self.0[index].to()?, &self.0[index + 1]))
    }

    pub fn get_value(&self, option: i64) -> Option<&Value> {
        self.get_entry(option).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// A timeout is in milliseconds.
    pub fn get_integer(&self, option: i64) -> Option<i64> {
        let (option, value) = self.get_entry(option)?;
        let factor = if matches!(option, TIMEOUT | CONNECTTIMEOUT) { 1000 } else { 1 };
        Some(convert_to_integer(value).saturating_mul(factor))
    }

    pub fn get_list(&self, option: i64) -> Array {
        self.get_value(option).and_then(Value::to).unwrap_or_else(Array::new)
    }
}

/// A sink's object or resource is recorded by its address: see [`create_weak_target`].
#[inline(always)]
pub fn record_setting(handle: &Object, setting: Setting, option: i64, value: &Value) -> Result<()> {
    let value = match setting {
        _ if setting.is_sink() && option != RETURNTRANSFER => create_weak_target(value),
        // The guard looks only for an attempt's signature there, so it keeps no other headers.
        Setting::Headers if !has_active_attempt() => Value::NULL,
        _ => value.clone(),
    };
    let mut entry = [option.into(), value];
    handle.update_attachment(|record: &mut Record| {
        record[setting.get_index()..][..2].swap_with_slice(&mut entry)
    })
}

#[inline(always)]
pub fn clear_record(handle: &Object) {
    handle.with_attachment(|record: &mut Record| mem::replace(record, EMPTY_RECORD));
}

#[inline(always)]
pub fn get_transfer_id(handle: &Object) -> Option<i64> {
    handle
        .with_attachment(|record: &mut Record| record[Setting::TransferId.get_index() + 1].to())?
}

pub fn set_transfer_id(handle: &Object, id: Option<i64>) -> Result<()> {
    record_setting(handle, Setting::TransferId, 0, &id.into())
}

/// As ext-curl reads an integer option.
fn convert_to_integer(value: &Value) -> i64 {
    let parse = |text: &Str| str::from_utf8(text).ok()?.trim().parse::<f64>().ok();
    match value.view() {
        View::Int(number) => number,
        View::Float(number) => number as i64,
        View::Bool(flag) => flag.into(),
        View::Str(text) => parse(text).unwrap_or_default() as i64,
        _ => 0,
    }
}

/// Replaces an object or a resource with its address. A reference from the record would keep a
/// callback that holds its own handle from ever being collected.
#[inline(always)]
fn create_weak_target(target: &Value) -> Value {
    match target.view() {
        View::Array(callable) => create_weak_callable(callable),
        _ => create_weak_scalar(target),
    }
}

#[cold]
fn create_weak_callable(callable: &Array) -> Value {
    let parts = (0..2).map(|index| callable.get(&index.into()).map(create_weak_scalar));
    Array::list_of_at_most(2, parts).into()
}

#[inline(always)]
fn create_weak_scalar(part: &Value) -> Value {
    match part.view() {
        View::Object(_) | View::Other => (part.get_address() as i64).into(),
        View::Str(_) => part.clone(),
        _ => Value::NULL,
    }
}
