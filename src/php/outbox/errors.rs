//! Converts between PHP's exceptions and the outbox's errors.

use crate::outbox::{DatabaseError, DatabaseErrorKind, OutboxError};
use crate::zend::{
    Array, Object, Result, Str, Thrown, Value, catch_throwable, name, rethrow, throw,
};

/// Runs `work`, which calls PDO or the user's closure.
pub fn catch_database_error<T>(
    work: impl FnOnce() -> Result<T>,
) -> std::result::Result<T, DatabaseError> {
    let convert = |throwable: Object| {
        let message: Str = throwable.call_typed(name!("getMessage"), &[])?;
        let message = String::from_utf8_lossy(&message).into_owned();
        let kind = classify_error(&throwable.property(name!("errorInfo"))?, &message);
        Ok(DatabaseError { kind, message, cause: Some(Box::new(throwable)) })
    };
    let result = catch_throwable(work)
        .and_then(|result| result.map_or_else(|it| convert(it).map(Err), |value| Ok(Ok(value))));
    result.unwrap_or_else(|Thrown| {
        Err(DatabaseError {
            kind: DatabaseErrorKind::Interrupted,
            message: String::new(),
            cause: None,
        })
    })
}

/// A database's error is thrown as PDO threw it, since frameworks recognize deadlocks by it.
pub fn throw_outbox_error(error: OutboxError) -> Thrown {
    use OutboxError::*;
    let class = match error {
        Database(error) => {
            return error
                .cause
                .and_then(|cause| cause.downcast().ok())
                .map_or(Thrown, |it| rethrow(*it));
        }
        MissingSchema
        | NewerSchema { .. }
        | Decryption(_)
        | MissingEvent(_)
        | StaleSnapshot
        | EndpointNotEnabled { .. } => {
            name!("RuntimeException")
        }
        OpenTransaction(_) => name!("LogicException"),
        TooLong { .. } | EmptyIdempotencyKey | InvalidCursor => name!("ValueError"),
        IdempotencyConflict
        | InvalidUrl(_)
        | EmptySecret
        | InvalidEventType
        | InvalidStandardSecret
        | UnknownEndpoint(_) => {
            name!("InvalidArgumentException")
        }
    };
    throw(class, error.to_string())
}

/// `error_info` is a `PDOException`'s: the SQLSTATE, then the driver's code.
fn classify_error(error_info: &Value, message: &str) -> DatabaseErrorKind {
    let error_info = error_info.to().unwrap_or_else(Array::new);
    let state = error_info.get(&0.into()).and_then(Value::to::<Str>);
    match (
        state.as_deref().unwrap_or_default(),
        error_info.get(&1.into()).and_then(Value::to::<i64>),
    ) {
        (b"42P01" | b"42S02", _) => DatabaseErrorKind::MissingTable,
        (b"HY000", Some(1)) if message.contains("no such table") => DatabaseErrorKind::MissingTable,
        // The codes are SQLite's BUSY and LOCKED, and MySQL's lock timeout.
        (b"40001" | b"40P01" | b"55P03" | b"57014", _) | (b"HY000", Some(5 | 6 | 1205)) => {
            DatabaseErrorKind::Contention
        }
        // A shutdown, or a server that has become read-only after a failover.
        ([b'0', b'8', ..] | [b'5', b'7', b'P', ..] | b"25006", _) | (_, Some(1290 | 1836)) => {
            DatabaseErrorKind::Connection
        }
        _ => DatabaseErrorKind::Other,
    }
}
