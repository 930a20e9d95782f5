#![allow(non_snake_case)]

use super::errors::throw_outbox_error;
use super::pdo::PdoDatabase;
use crate::outbox::{
    BulkOperation, Dialect, OutboxResult, Session, check_schema, is_valid_table_prefix,
};
use crate::zend::{
    Array, Callable, Class, Object, Result, Str, Value, foreign_class, name, php_class, signals,
    throw,
};

foreign_class!(Pdo = "PDO");
foreign_class!(ConnectionSource = "PDO|Closure", |class: Class| class.name() == b"Closure"
    || class.is_a(name!("PDO")));

php_class! {
    namespace "NextPDF\\Enterprise\\Webhook\\Internal";

    /// The user's PDO or closure, and what is known about the PDO that was last used.
    class OutboxConnection(
        private source: Object,
        private tablePrefix: Str,
    ) {
        array cache;
    }
}

/// What a method does, which decides how the schema is checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Migrate,
}

impl OutboxConnection {
    pub fn can_reconnect(&self) -> bool {
        self.source().is_ok_and(|source| source.class().name() == b"Closure")
    }

    pub fn get_pdo(&self, reconnect: bool) -> Result<Object> {
        let source = Value::from(self.source()?);
        let pdo = if self.can_reconnect() { source.call(&[reconnect.into()])? } else { source };
        Ok((*pdo.expect_result::<Pdo>("$connection")?).clone())
    }

    pub fn get_table_prefix(&self) -> Result<String> {
        let prefix = self.tablePrefix()?;
        if !is_valid_table_prefix(&prefix) {
            let message = "$tablePrefix must be at most 32 letters, digits and underscores, and \
             not start with a digit";
            return Err(throw(name!("ValueError"), message));
        }
        Ok(String::from_utf8_lossy(&prefix).into_owned())
    }

    /// The schema is checked once for each PDO.
    pub fn run_session<T>(
        &self,
        access: Access,
        work: impl FnOnce(&mut Session) -> OutboxResult<T>,
    ) -> Result<T> {
        self.run_session_on(self.get_pdo(false)?, access, work)
    }

    /// Returns the number of changed items, which `on_progress` gets after each batch.
    pub fn run_bulk_operation(
        &self,
        mut operation: impl BulkOperation,
        on_progress: Option<Callable>,
    ) -> Result<i64> {
        let (pdo, mut total_count) = (self.get_pdo(false)?, 0);
        while let Some(count) =
            self.run_session_on(pdo.clone(), Access::Write, |session| operation.run_batch(session))?
        {
            total_count += count as i64;
            signals::dispatch()?;
            if let Some(callback) = on_progress.as_ref().filter(|_| count > 0) {
                callback.as_ref().call(&[total_count.into()])?;
            }
        }
        Ok(total_count)
    }

    fn run_session_on<T>(
        &self,
        pdo: Object,
        access: Access,
        work: impl FnOnce(&mut Session) -> OutboxResult<T>,
    ) -> Result<T> {
        let prefix = self.get_table_prefix()?;
        let cached = self.take_cached_database(&pdo);
        let mut is_schema_checked = cached.is_some();
        let mut database = cached.map_or_else(|| PdoDatabase::new(pdo), Ok)?;
        let result = database.with_exceptions(false, |database| {
            let session = &mut Session { dialect: database.dialect, database, prefix: &prefix };
            if !is_schema_checked && access != Access::Migrate {
                check_schema(session, access == Access::Write)?;
                is_schema_checked = true;
            }
            work(session)
        });
        if is_schema_checked {
            let PdoDatabase { pdo, dialect, statements, keeps_statements } = database;
            self.replace_array(
                Slot::cache as usize,
                Array::list::<Value>([
                    pdo.into(),
                    (dialect as i64).into(),
                    statements.into(),
                    keeps_statements.into(),
                ]),
            );
        }
        result.map_err(Into::into).flatten().map_err(throw_outbox_error)
    }

    /// Empties the cache, so that a call from a signal handler cannot rebind a statement in use.
    fn take_cached_database(&self, pdo: &Object) -> Option<PdoDatabase> {
        let cache = self.replace_array(Slot::cache as usize, Array::new())?;
        let get_entry = |index: i64| cache.get(&index.into());
        Some(PdoDatabase {
            pdo: get_entry(0)?.to().filter(|cached| cached == pdo)?,
            dialect: *[Dialect::Sqlite, Dialect::Postgresql, Dialect::Mysql]
                .get(get_entry(1)?.to::<i64>()? as usize)?,
            statements: get_entry(2)?.to()?,
            keeps_statements: get_entry(3).and_then(Value::to),
        })
    }
}
