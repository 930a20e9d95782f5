//! What the outbox requires of a database connection.

use std::any::Any;
use std::borrow::Cow;

pub trait Database {
    fn query_rows(&mut self, statement: &Statement) -> Result<Vec<Row>, DatabaseError>;

    fn execute_statement(&mut self, statement: &Statement) -> Result<(), DatabaseError>;

    /// Executes `statement`. MySQL does not count a row whose values stay the same.
    fn count_changed_rows(&mut self, statement: &Statement) -> Result<i64, DatabaseError>;

    /// Runs `sql` after an error or an interruption, and returns whether it succeeded.
    fn try_cleanup(&mut self, sql: &str) -> bool;

    /// May return false for a transaction that SQLite's driver did not begin itself.
    fn is_in_transaction(&mut self) -> Result<bool, DatabaseError>;
}

pub struct Statement<'a> {
    pub sql: String,
    pub parameters: Vec<Parameter<'a>>,
    /// Whether the same text will run again, so that it should stay prepared.
    pub is_reused: bool,
}

#[derive(Clone, Hash)]
pub enum Parameter<'a> {
    Null,
    Integer(i64),
    /// ASCII without NUL.
    Text(Cow<'a, [u8]>),
    Binary(Cow<'a, [u8]>),
}

pub enum Cell {
    Null,
    Integer(i64),
    Bytes(Vec<u8>),
}

/// A driver may return integers as text, and may convert between null and the empty string.
pub struct Row(pub Vec<Cell>);

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct DatabaseError {
    pub kind: DatabaseErrorKind,
    pub message: String,
    /// The adapter's own form of the error.
    pub cause: Option<Box<dyn Any>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DatabaseErrorKind {
    /// The connection is lost, or leads to a server that has become read-only.
    Connection,
    /// A lock timeout or a deadlock.
    Contention,
    MissingTable,
    /// The caller must stop, and holds the cause.
    Interrupted,
    Other,
}

impl<'a> Parameter<'a> {
    pub fn from_text(text: &'a [u8]) -> Self {
        Self::Text(text.into())
    }

    pub fn from_binary(bytes: &'a [u8]) -> Self {
        Self::Binary(bytes.into())
    }
}

pub fn bind_integers(values: impl IntoIterator<Item = i64>) -> Vec<Parameter<'static>> {
    values.into_iter().map(Parameter::Integer).collect()
}

impl Row {
    pub fn get_optional_integer(&self, index: usize) -> Option<i64> {
        match self.0.get(index)? {
            Cell::Null => None,
            Cell::Integer(value) => Some(*value),
            Cell::Bytes(text) => str::from_utf8(text).ok()?.parse().ok(),
        }
    }

    pub fn get_integer(&self, index: usize) -> i64 {
        self.get_optional_integer(index).unwrap_or(0)
    }

    /// Empty for null.
    pub fn take_bytes(&mut self, index: usize) -> Vec<u8> {
        match self.0.get_mut(index) {
            Some(Cell::Bytes(bytes)) => std::mem::take(bytes),
            _ => Vec::new(),
        }
    }
}
