//! A connection with its dialect and table prefix, and the two kinds of transaction.

use std::fmt::{Display, Write};

use super::database::{Database, Parameter, Row, Statement};
use super::dialect::Dialect;
use super::error::OutboxResult;

/// Leaves room for the longest index name within PostgreSQL's 63 bytes.
const MAX_PREFIX_BYTES: usize = 32;

pub struct Session<'a> {
    pub database: &'a mut dyn Database,
    pub dialect: Dialect,
    /// Has passed [`is_valid_table_prefix`].
    pub prefix: &'a str,
}

pub fn is_valid_table_prefix(prefix: &[u8]) -> bool {
    prefix.len() <= MAX_PREFIX_BYTES
        && prefix.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        && !prefix.first().is_some_and(u8::is_ascii_digit)
}

/// For `IN (…)`. Only for integers, and other values that need no quoting.
pub fn join_values(values: impl IntoIterator<Item = impl Display>) -> String {
    let mut list = String::new();
    for value in values {
        let separator = if list.is_empty() { "" } else { "," };
        write!(list, "{separator}{value}").expect("a String accepts any text");
    }
    list
}

pub fn join_placeholders(count: usize) -> String {
    join_values(std::iter::repeat_n('?', count))
}

impl Session<'_> {
    pub fn query_rows(
        &mut self,
        sql: String,
        parameters: Vec<Parameter>,
    ) -> OutboxResult<Vec<Row>> {
        let sql = self.dialect.allow_newer_rows(sql);
        Ok(self.database.query_rows(&Statement { sql, parameters, is_reused: false })?)
    }

    /// The first column of each row.
    pub fn query_integers(&mut self, sql: String) -> OutboxResult<Vec<i64>> {
        Ok(self.query_rows(sql, Vec::new())?.iter().map(|row| row.get_integer(0)).collect())
    }

    pub fn query_time(&mut self) -> OutboxResult<i64> {
        let times = self.query_integers(format!("SELECT {}", self.dialect.get_now_expression()))?;
        Ok(times.first().copied().unwrap_or(0))
    }

    /// Locks the rows among `keys` that match `condition` and are free. Otherwise it waits for the
    /// first alone, so that it never holds a row while it waits for a worker's.
    pub fn lock_rows(
        &mut self,
        table: &str,
        column: &str,
        keys: &[i64],
        condition: &str,
    ) -> OutboxResult<Vec<i64>> {
        let Some(first_key) = keys.first() else { return Ok(Vec::new()) };
        let (prefix, dialect) = (self.prefix, self.dialect);
        let select = format!(
            "SELECT {column} FROM {prefix}{table} {} WHERE {condition} AND {column}",
            dialect.get_primary_key_hint()
        );
        let locked = self.query_integers(format!(
            "{select} IN ({}) {}",
            join_values(keys),
            dialect.get_skip_locked_clause()
        ))?;
        match locked.is_empty() {
            true => {
                self.query_integers(format!("{select} = {first_key} {}", dialect.get_lock_clause()))
            }
            false => Ok(locked),
        }
    }

    pub fn execute_statement(
        &mut self,
        sql: String,
        parameters: Vec<Parameter>,
    ) -> OutboxResult<i64> {
        let sql = self.dialect.allow_newer_rows(sql);
        Ok(self.database.count_changed_rows(&Statement { sql, parameters, is_reused: false })?)
    }

    pub fn execute_sql(&mut self, sql: impl Into<String>) -> OutboxResult<i64> {
        self.execute_statement(sql.into(), Vec::new())
    }

    /// Deletes the rows whose `column`, the first of the primary key, is one of `keys`.
    pub fn delete_rows(
        &mut self,
        table: &str,
        column: &str,
        keys: Vec<Parameter>,
    ) -> OutboxResult<()> {
        let table = format!("{}{table}", self.prefix);
        let sql = match self.dialect {
            _ if keys.is_empty() => return Ok(()),
            // With `IN`, MySQL may scan a small table, and wait for an uncommitted row in it.
            Dialect::Mysql => format!(
                "DELETE {table} FROM (SELECT ? row_key{}) k STRAIGHT_JOIN {table} FORCE INDEX \
                 (PRIMARY) ON {column} = row_key",
                " UNION ALL SELECT ?".repeat(keys.len() - 1),
            ),
            _ => {
                format!("DELETE FROM {table} WHERE {column} IN ({})", join_placeholders(keys.len()))
            }
        };
        self.execute_statement(sql, keys).map(drop)
    }

    /// A SQLite transaction that has read cannot wait for the write lock, so it takes that first.
    pub fn acquire_write_lock(&mut self) -> OutboxResult<()> {
        if self.dialect == Dialect::Sqlite {
            self.execute_sql(format!("DELETE FROM {}schema_versions WHERE 0", self.prefix))?;
        }
        Ok(())
    }

    /// Applies all of `work` or none of it, inside the caller's transaction if one is open.
    pub fn run_atomically<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> OutboxResult<T>,
    ) -> OutboxResult<T> {
        const RELEASE: &str = "RELEASE SAVEPOINT nextpdf_webhook";
        // In SQLite, a savepoint outside a transaction is one.
        let uses_savepoint =
            self.dialect == Dialect::Sqlite || self.database.is_in_transaction()?;
        let (begin, commit) = if uses_savepoint {
            ("SAVEPOINT nextpdf_webhook", RELEASE)
        } else {
            ("BEGIN", "COMMIT")
        };
        let run = || {
            self.execute_sql(begin)?;
            let value = work(self)?;
            self.execute_sql(commit).map(|_| value)
        };
        let result = { run }();
        // SQLite fails to release only the outermost savepoint, which leaves a transaction of our own.
        if result.is_err()
            && (!uses_savepoint
                || self.database.try_cleanup("ROLLBACK TO SAVEPOINT nextpdf_webhook")
                    && !self.database.try_cleanup(RELEASE)
                    && self.dialect == Dialect::Sqlite)
        {
            self.database.try_cleanup("ROLLBACK");
        }
        result
    }

    pub fn run_worker_transaction<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> OutboxResult<T>,
    ) -> OutboxResult<T> {
        let mut has_begun = false;
        let run = || {
            for statement in self.dialect.get_worker_begin_statements() {
                self.execute_sql(*statement)?;
                has_begun = true;
            }
            let value = work(self)?;
            self.execute_sql("COMMIT").map(|_| value)
        };
        let result = { run }();
        // An open transaction of the caller's makes SQLite's BEGIN fail, and must be left alone.
        if result.is_err() && has_begun {
            self.database.try_cleanup("ROLLBACK");
        }
        if let Some(statement) = self.dialect.get_worker_reset_statement() {
            self.database.try_cleanup(statement);
        }
        result
    }
}
