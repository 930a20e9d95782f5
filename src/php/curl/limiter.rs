#![allow(non_snake_case)]

use std::time::Instant;

use super::attempt::{Transfer, with_transfer};
use super::handle::{CurlHandle, ResponsePart, Sink};
use super::option_codes::{FILE, INFO_RESPONSE_CODE, RETURNTRANSFER, WRITEHEADER};
use super::record::record_setting;
use crate::zend::{Class, Result, Str, Value, View, call_function, catch_all, name, php_class};

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook\\Internal";

    /// A curl callback in front of the client's sink for the headers or the body. It records the
    /// response, and ends the transfer at the limit. No option can: curl reads up to 100 buffers
    /// between two reports of progress.
    (readonly) class ResponseLimiter(
        private transferId: i64,
        private sinkOption: i64,
        private sinkTarget: Value,
    ) {
        public function __invoke(handle: CurlHandle, data: Str) -> Value;
    }
}

impl ResponseLimiter {
    /// `None` if the client's sink is unknown or cannot be called from here.
    pub fn wrap_sink(
        handle: &CurlHandle,
        part: ResponsePart,
        transfer_id: i64,
    ) -> Result<Option<Self>> {
        let Some(Sink { option, mut target }) = handle.get_sink(part) else { return Ok(None) };
        // A private method is callable only from the present scope.
        if matches!(target.view(), View::Array(_) | View::Str(_)) {
            let convert =
                || Class::load(name!("Closure"))?.call_static(name!("fromCallable"), &[target]);
            let Ok(closure) = catch_all(convert)? else { return Ok(None) };
            record_setting(handle, part.get_setting(), option, &closure)?;
            target = closure;
        }
        if part == ResponsePart::Body {
            let is_returned = option == RETURNTRANSFER && target.to() == Some(true);
            with_transfer(transfer_id, |transfer| {
                transfer.returned_body = is_returned.then(Vec::new)
            });
        }
        Self::new(transfer_id, option, target).map(Some)
    }

    fn __invoke(&self, handle: CurlHandle, data: Str) -> Result<Value> {
        // The sink may replace this callback, which would free it.
        let this = self.clone();
        let (option, target) = (this.sinkOption()?, this.sinkTarget()?);
        let is_header = ResponsePart::from_option(option) == Some(ResponsePart::Headers);
        // The code is 0 at the end of a proxy's response to CONNECT.
        let status = match is_header && data.trim_ascii().is_empty() {
            true => handle.get_info(INFO_RESPONSE_CODE)?.to().filter(|status| *status >= 200),
            false => None,
        };
        let record = |transfer: &mut Transfer| record_data(transfer, &data, is_header, status);
        if with_transfer(this.transferId()?, record) != Some(true) {
            return Ok(0.into());
        }
        let length = Value::from(data.len() as i64);
        match (option, target.view()) {
            (WRITEHEADER, View::Null) | (RETURNTRANSFER, View::Bool(true)) => Ok(length),
            (FILE, View::Null) | (RETURNTRANSFER, _) => {
                call_function(name!("printf"), &[name!("%s").into(), data.into()])
            }
            (FILE | WRITEHEADER, _) => call_function(name!("fwrite"), &[target, data.into()]),
            _ => target.call(&[handle.into(), data.into()]),
        }
    }
}

/// Returns whether `data` is within the limit.
fn record_data(transfer: &mut Transfer, data: &[u8], is_header: bool, status: Option<i64>) -> bool {
    let response = &mut transfer.response;
    if !if is_header { response.add_header_line(data) } else { response.add_body_data(data) } {
        return false;
    }
    response.status = status.or(response.status);
    if response.status.is_some() {
        transfer.last_activity_at = Some(Instant::now());
    }
    if let Some(body) = transfer.returned_body.as_mut().filter(|_| !is_header) {
        body.extend_from_slice(data);
    }
    true
}
