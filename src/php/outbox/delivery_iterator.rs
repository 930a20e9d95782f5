#![allow(non_snake_case)]

use super::connection::{Access, OutboxConnection};
use super::filter::{FilterArguments, get_entry};
use crate::outbox::{Cursor, find_deliveries};
use crate::php::values::WebhookDeliveryRecord;
use crate::zend::{Array, Name, Result, Str, Value, name, php_class};

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook\\Internal";

    /// The result of `findDeliveries()`. It holds one page, and no open cursor.
    class DeliveryIterator(
        private connection: OutboxConnection,
        private filter: Array,
        private cursor: Option<Str>,
    ) implements Iterator {
        array state;

        public function current() -> Value;
        public function key() -> Value;
        public function next() -> ();
        public function rewind() -> ();
        public function valid() -> bool;
    }
}

impl DeliveryIterator {
    fn current(&self) -> Result<Value> {
        // As for a generator, `rewind()` is optional.
        if self.state()?.is_empty() {
            self.rewind()?;
        }
        let index = self.get_integer(name!("key"))? - self.get_integer(name!("firstKey"))?;
        let page = get_entry::<Array>(&self.state()?, name!("page"));
        Ok(page.and_then(|page| page.get(&index.into()).cloned()).unwrap_or(Value::NULL))
    }

    fn key(&self) -> Result<Value> {
        Ok(self.valid()?.then_some(self.get_integer(name!("key"))?).into())
    }

    fn next(&self) -> Result<()> {
        if !self.valid()? {
            return Ok(());
        }
        let key = self.get_integer(name!("key"))?.wrapping_add(1);
        self.update(Slot::state as usize, |state| state.set(name!("key"), key));
        match get_entry(&self.state()?, name!("nextCursor")) {
            Some(cursor) if !self.valid()? => self.load_page(key, Some(cursor)),
            _ => Ok(()),
        }
    }

    fn rewind(&self) -> Result<()> {
        self.load_page(0, self.cursor()?)
    }

    fn valid(&self) -> Result<bool> {
        Ok(!self.current()?.is_null())
    }

    fn get_integer(&self, name: &Name) -> Result<i64> {
        Ok(get_entry(&self.state()?, name).unwrap_or(0))
    }

    fn load_page(&self, first_key: i64, cursor: Option<Str>) -> Result<()> {
        let arguments = FilterArguments::from_array(&self.filter()?)
            .ok_or_else(|| self.uninitialized("filter"))?;
        let page = self.connection()?.run_session(Access::Read, |session| {
            let mut after = cursor.as_deref().map(Cursor::parse_text).transpose()?;
            loop {
                let page = find_deliveries(session, arguments.get_filter(), after)?;
                after = page.next_cursor;
                if !page.records.is_empty() || after.is_none() {
                    return Ok(page);
                }
            }
        })?;
        let records: Vec<_> = page
            .records
            .into_iter()
            .map(WebhookDeliveryRecord::from_record)
            .collect::<Result<_>>()?;
        let state = Array::map([
            (name!("page"), Array::list(records).into()),
            (name!("key"), first_key.into()),
            (name!("firstKey"), first_key.into()),
            (
                name!("nextCursor"),
                page.next_cursor.map(|cursor| Str::new(cursor.to_string())).into(),
            ),
        ]);
        let previous = self.replace_array(Slot::state as usize, state);
        previous.map(drop).ok_or_else(|| self.uninitialized("state"))
    }
}
