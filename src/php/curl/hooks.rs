//! The hooks on ext-curl's functions.
//!
//! They run for every curl user in the process, usually with cold instruction caches. So each is a
//! short test, and the work for an attempt is in a `#[cold]` function.

use std::time::Instant;

use super::attempt::{has_active_attempt, with_attempts, with_transfer};
use super::guard::{prepare_transfer, restore_options};
use super::handle::{CurlHandle, ResponsePart, is_override};
use super::limiter::ResponseLimiter;
use super::option_codes::ERROR_NONE;
use super::record::{
    ClientOptions, Setting, clear_record, get_transfer_id, record_setting, set_transfer_id,
};
use crate::zend::{
    Array, FunctionHook, Key, Result, Str, Value, View, call_function, function_hook, name,
    parameter_of_caller, throw,
};

pub static HOOKS: [&FunctionHook; 9] = [
    function_hook!("curl_setopt", after: record_option_argument),
    function_hook!("curl_setopt_array", after: record_option_array),
    function_hook!("curl_reset", after: reset_record),
    function_hook!("curl_copy_handle", after: copy_record),
    function_hook!("curl_exec", before: prepare_argument::<0>, after: finish_execution where has_active_attempt),
    function_hook!("curl_multi_add_handle", before: prepare_argument::<1>),
    function_hook!("curl_multi_info_read", after: read_completion where has_active_attempt),
    function_hook!("curl_multi_getcontent", after: replace_content where has_active_attempt),
    function_hook!("curl_pause", before: limit_pause where has_active_attempt),
];

#[inline(always)]
fn record_option_argument(arguments: &[Value], _: &mut Value) -> Result<()> {
    let [handle, option, value] = arguments else { return Ok(()) };
    option.to().map_or(Ok(()), |option| record_option(handle, option, value))
}

#[inline(always)]
fn record_option_array(arguments: &[Value], _: &mut Value) -> Result<()> {
    if let [handle, options] = arguments
        && !is_override(options)
        && let View::Array(options) = options.view()
    {
        for (key, value) in options.entries() {
            if let Key::Index(option) = key {
                record_option(handle, option, value)?;
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn record_option(handle: &Value, option: i64, value: &Value) -> Result<()> {
    if let Some(setting) = Setting::from_option(option)
        && let View::Object(object) = handle.view()
    {
        record_setting(object, setting, option, value)?;
        if setting.is_sink() && !value.is_null() && has_active_attempt() {
            return wrap_new_sink(handle, option);
        }
    }
    Ok(())
}

/// Symfony 5.4 replaces its callback during the transfer.
#[cold]
fn wrap_new_sink(handle: &Value, option: i64) -> Result<()> {
    if let Some(part) = ResponsePart::from_option(option)
        && let Some((handle, id)) = find_transfer(Some(handle))
        && with_transfer(id, |transfer| transfer.error_code.is_none()) == Some(true)
        && let Some(limiter) = ResponseLimiter::wrap_sink(&handle, part, id)?
    {
        let mut overrides = Array::new();
        overrides.set(part as i64, limiter);
        handle.override_options(overrides)?;
    }
    Ok(())
}

#[inline(always)]
fn reset_record(arguments: &[Value], _: &mut Value) -> Result<()> {
    if let Some(View::Object(handle)) = arguments.first().map(Value::view) {
        clear_record(handle);
    }
    Ok(())
}

fn copy_record(arguments: &[Value], result: &mut Value) -> Result<()> {
    match (arguments.first().map(Value::view), result.view()) {
        (Some(View::Object(source)), View::Object(copy)) => {
            ClientOptions::from_handle(source).attach_to(copy)
        }
        _ => Ok(()),
    }
}

#[inline(always)]
fn prepare_argument<const INDEX: usize>(arguments: &[Value]) -> Result<()> {
    if let Some(argument) = arguments.get(INDEX)
        && let View::Object(object) = argument.view()
        && (has_active_attempt() || get_transfer_id(object).is_some())
        && let Some(handle) = argument.to()
    {
        return prepare_transfer(&handle);
    }
    Ok(())
}

/// After an exception, the handle's next transfer restores its options instead.
#[cold]
fn finish_execution(arguments: &[Value], result: &mut Value) -> Result<()> {
    let Some((handle, id)) = find_transfer(arguments.first()) else { return Ok(()) };
    let error_code = call_function(name!("curl_errno"), &[handle.clone().into()])?.to();
    finish_transfer(&handle, id, error_code)?;
    if result.to() == Some(true)
        && let Some(body) = get_returned_body(id)
    {
        *result = body;
    }
    Ok(())
}

#[cold]
fn read_completion(_: &[Value], result: &mut Value) -> Result<()> {
    if let Some(completion) = result.to::<Array>()
        && let Some((handle, id)) = find_transfer(completion.get(&name!("handle").into()))
    {
        finish_transfer(&handle, id, completion.get(&name!("result").into()).and_then(Value::to))?;
    }
    Ok(())
}

#[cold]
fn replace_content(arguments: &[Value], result: &mut Value) -> Result<()> {
    if let Some(body) = find_transfer(arguments.first()).and_then(|(_, id)| get_returned_body(id)) {
        *result = body;
    }
    Ok(())
}

/// Symfony's `RetryableHttpClient` pauses a retry for the receiver's `Retry-After`, and curl's
/// timeout does not run meanwhile.
#[cold]
fn limit_pause(arguments: &[Value]) -> Result<()> {
    const CONTEXT: &[u8] = b"Symfony\\Component\\HttpClient\\Response\\AsyncContext";
    if let Some((_, id)) = find_transfer(arguments.first())
        && let Some(seconds) =
            parameter_of_caller(CONTEXT, b"pause", 0).and_then(|it| it.to::<f64>())
        && with_transfer(id, |transfer| seconds >= transfer.timeout.as_secs_f64()) == Some(true)
    {
        // The response that asked for the pause then decides the outcome.
        with_attempts(|attempts| {
            for attempt in attempts.iter_mut().filter(|attempt| attempt.transfers.len() > 1) {
                attempt.transfers.retain(|transfer| transfer.id != id);
            }
        });
        return Err(throw(name!("RuntimeException"), "The client's delay exceeds the timeout"));
    }
    Ok(())
}

/// The handle in `argument` and the id of its latest guarded transfer.
fn find_transfer(argument: Option<&Value>) -> Option<(CurlHandle, i64)> {
    let handle: CurlHandle = argument?.to()?;
    get_transfer_id(&handle).map(|id| (handle, id))
}

fn finish_transfer(handle: &CurlHandle, id: i64, error_code: Option<i64>) -> Result<()> {
    with_transfer(id, |transfer| {
        (transfer.error_code, transfer.last_activity_at) = (error_code, Some(Instant::now()));
    });
    // Setting an option would clear the error before the client reads it. The handle's next
    // transfer restores the options instead.
    if error_code != Some(ERROR_NONE) {
        return Ok(());
    }
    restore_options(handle)?;
    // `curl_multi_getcontent()` still needs the id. The next transfer removes it.
    get_returned_body(id).map_or(Ok(()), |_| set_transfer_id(handle, Some(id)))
}

fn get_returned_body(id: i64) -> Option<Value> {
    with_transfer(id, |transfer| transfer.returned_body.clone())?.map(|body| Str::new(body).into())
}
