//! The SQL that differs between databases.

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Sqlite,
    Postgresql,
    /// MariaDB too.
    Mysql,
}

impl Dialect {
    /// Unix time in milliseconds. All stored times come from this one clock.
    pub fn get_now_expression(self) -> &'static str {
        match self {
            Self::Sqlite => "CAST(ROUND((julianday('now') - 2440587.5) * 86400000) AS INTEGER)",
            Self::Postgresql => {
                "CAST(FLOOR(date_part('epoch', statement_timestamp()) * 1000) AS BIGINT)"
            }
            Self::Mysql => "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)",
        }
    }

    /// SQLite has one writer, and no row locks.
    pub fn get_lock_clause(self) -> &'static str {
        if self == Self::Sqlite { "" } else { "FOR UPDATE" }
    }

    pub fn get_skip_locked_clause(self) -> &'static str {
        if self == Self::Sqlite { "" } else { "FOR UPDATE SKIP LOCKED" }
    }

    /// From 11.6.2 on, MariaDB rolls back a transaction that locks a row newer than its snapshot.
    /// The caller's snapshot may be of any age, so a statement that locks rows opts out of that.
    pub fn allow_newer_rows(self, sql: String) -> String {
        const PREFIX: &str = "/*M!110602 SET STATEMENT innodb_snapshot_isolation = OFF FOR */ ";
        let locks_rows = || {
            ["INSERT", "UPDATE", "DELETE"].iter().any(|verb| sql.starts_with(verb))
                || sql.contains("FOR UPDATE")
        };
        if self == Self::Mysql && locks_rows() { [PREFIX, &sql].concat() } else { sql }
    }

    /// Only on its primary key does a MySQL `UPDATE` pass over locked rows that do not match.
    pub fn get_primary_key_hint(self) -> &'static str {
        if self == Self::Mysql { "FORCE INDEX (PRIMARY)" } else { "" }
    }

    /// Follows a table and its alias. PostgreSQL has no hints.
    pub fn format_index_hint(self, prefix: &str, index: &str) -> String {
        match self {
            Self::Sqlite => format!("INDEXED BY {prefix}{index}"),
            Self::Postgresql => String::new(),
            Self::Mysql => format!("FORCE INDEX ({prefix}{index})"),
        }
    }

    /// Skips a row whose key exists. `column` is any column of the table.
    pub fn format_conflict_clause(self, column: &str) -> String {
        match self {
            Self::Mysql => format!("ON DUPLICATE KEY UPDATE {column} = {column}"),
            _ => "ON CONFLICT DO NOTHING".to_owned(),
        }
    }

    pub fn format_maximum(self, first: &str, second: &str) -> String {
        format!("{}({first}, {second})", if self == Self::Sqlite { "MAX" } else { "GREATEST" })
    }

    /// Large enough to amortize a commit, which is most of SQLite's cost. A server's rows cost more,
    /// and its batch is small enough that the queued requests outlast it.
    pub fn get_result_batch_size(self) -> usize {
        if self == Self::Sqlite { 2500 } else { 200 }
    }

    /// Begins a worker's transaction. `READ COMMITTED` takes no gap locks, which would block
    /// `enqueue()`. The idle timeout frees the locks of a worker that is paused or unreachable.
    pub fn get_worker_begin_statements(self) -> &'static [&'static str] {
        match self {
            Self::Sqlite => &["BEGIN IMMEDIATE"],
            Self::Postgresql => &["BEGIN ISOLATION LEVEL READ COMMITTED; \
                SET LOCAL idle_in_transaction_session_timeout = '10s'"],
            Self::Mysql => &[
                "SET @nextpdf_wait_timeout = @@wait_timeout, wait_timeout = 10",
                "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                "BEGIN",
            ],
        }
    }

    /// Restores the session after a worker's transaction.
    pub fn get_worker_reset_statement(self) -> Option<&'static str> {
        (self == Self::Mysql).then_some("SET wait_timeout = @nextpdf_wait_timeout")
    }
}
