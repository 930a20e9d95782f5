#![allow(non_snake_case)]

use crate::zend::{Array, Object, Result, Value, name, php_class};

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook\\Internal";

    /// Guzzle's `on_headers` callback. It remembers the response, so that its status still
    /// decides when the body is cut short.
    class HeadersWatcher(
        private userCallback: Value,
    ) {
        array seen;

        public function __invoke(response: Value, request: Option<Object> = null) -> ();
    }
}

impl HeadersWatcher {
    fn __invoke(&self, response: Value, request: Option<Object>) -> Result<()> {
        let callback = self.userCallback()?;
        if !callback.is_null() {
            // Guzzle 8 passes the request as well.
            let arguments = std::iter::once(response.clone()).chain(request.map(Value::from));
            callback.call(&arguments.collect::<Vec<_>>())?;
        }
        let latest = Array::list([response]);
        self.replace_array(Slot::seen as usize, latest);
        Ok(())
    }

    /// The last response whose headers arrived.
    pub fn response(&self) -> Result<Option<Object>> {
        let latest = self.seen()?.values().next().and_then(Value::to::<Object>);
        let response = name!("Psr\\Http\\Message\\ResponseInterface");
        Ok(latest.filter(|object| object.class().is_a(response)))
    }
}
