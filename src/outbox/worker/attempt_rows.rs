//! Inserts attempts, in the form that each database reads fastest.

use crate::outbox::attempts::{Attempt, FailureReason};
use crate::outbox::database::{Parameter, Statement};
use crate::outbox::dialect::Dialect;
use crate::outbox::error::OutboxResult;
use crate::outbox::session::Session;

/// Each with its type in PostgreSQL.
const COLUMNS: [(&str, &str); 8] = [
    ("delivery_id", "BIGINT"),
    ("attempt_number", "BIGINT"),
    ("attempted_at", "BIGINT"),
    ("duration_us", "BIGINT"),
    ("http_status", "INTEGER"),
    ("response_body", "BYTEA"),
    ("failure_reason", "TEXT"),
    ("error", "BYTEA"),
];
/// A success has no value for the last two.
const SUCCESS_COLUMN_COUNT: usize = 6;
const SQLITE_ROWS_PER_INSERT: usize = 16;

type Values<'a> = [Parameter<'a>; COLUMNS.len()];

/// Each attempt comes with its delivery's row id.
pub fn insert_attempts(
    session: &mut Session,
    attempts: &[(i64, &Attempt)],
    may_be_stored: bool,
) -> OutboxResult<()> {
    let (prefix, dialect) = (session.prefix, session.dialect);
    let on_conflict = if may_be_stored {
        dialect.format_conflict_clause("attempt_number")
    } else {
        String::new()
    };
    let chunk_size = if dialect == Dialect::Sqlite { SQLITE_ROWS_PER_INSERT } else { usize::MAX };
    for chunk in attempts.chunks(chunk_size) {
        let has_failure = chunk.iter().any(|(_, attempt)| attempt.failure_reason.is_some());
        let column_count = if has_failure { COLUMNS.len() } else { SUCCESS_COLUMN_COUNT };
        let rows: Vec<_> =
            chunk.iter().map(|(row_id, attempt)| list_values(*row_id, attempt)).collect();
        let (source, parameters) = match dialect {
            Dialect::Sqlite => bind_values(rows, column_count),
            Dialect::Postgresql => bind_arrays(&rows, column_count),
            Dialect::Mysql => (format_literals(&rows, column_count), Vec::new()),
        };
        let columns = COLUMNS.map(|(name, _)| name)[..column_count].join(", ");
        let sql = format!("INSERT INTO {prefix}attempts ({columns}) {source} {on_conflict}");
        let is_reused =
            dialect == Dialect::Postgresql || dialect == Dialect::Sqlite && !has_failure;
        session.database.execute_statement(&Statement { sql, parameters, is_reused })?;
    }
    Ok(())
}

fn list_values(row_id: i64, attempt: &Attempt) -> Values<'_> {
    let reason = attempt.failure_reason.map(FailureReason::get_stored_value);
    [
        Parameter::Integer(row_id),
        Parameter::Integer(attempt.number),
        Parameter::Integer(attempt.started_at),
        Parameter::Integer(attempt.duration.as_micros() as i64),
        attempt.status.map_or(Parameter::Null, Parameter::Integer),
        Parameter::from_binary(&attempt.response_body),
        reason.map_or(Parameter::Null, Parameter::from_text),
        attempt.error.as_deref().map_or(Parameter::Null, Parameter::from_binary),
    ]
}

fn bind_values(rows: Vec<Values>, column_count: usize) -> (String, Vec<Parameter>) {
    let row = format!("({})", ["?"; COLUMNS.len()][..column_count].join(","));
    let source = format!("VALUES {}", vec![row.as_str(); rows.len()].join(","));
    (source, rows.into_iter().flat_map(|values| values.into_iter().take(column_count)).collect())
}

fn bind_arrays(rows: &[Values], column_count: usize) -> (String, Vec<Parameter<'static>>) {
    let casts = COLUMNS.map(|(_, data_type)| format!("unnest(CAST(? AS {data_type}[]))"));
    let build_array = |index: usize| {
        let mut array = "{".to_owned();
        write_list(&mut array, rows.iter().map(|values| &values[index]), ["", ""], ["\\\\x", ""]);
        Parameter::Text((array + "}").into_bytes().into())
    };
    (
        format!("SELECT {}", casts[..column_count].join(", ")),
        (0..column_count).map(build_array).collect(),
    )
}

fn format_literals(rows: &[Values], column_count: usize) -> String {
    let mut sql = "VALUES ".to_owned();
    for (index, values) in rows.iter().enumerate() {
        sql.push_str(if index == 0 { "(" } else { ",(" });
        write_list(&mut sql, values[..column_count].iter(), ["'", "'"], ["X'", "'"]);
        sql.push(')');
    }
    sql
}

/// Bytes are written in hex. The only text is a failure reason, which needs no escaping.
fn write_list<'a>(
    output: &mut String,
    values: impl Iterator<Item = &'a Parameter<'a>>,
    [text_start, text_end]: [&str; 2],
    [hex_start, hex_end]: [&str; 2],
) {
    for value in values {
        match value {
            Parameter::Null => output.push_str("NULL"),
            Parameter::Integer(number) => output.push_str(itoa::Buffer::new().format(*number)),
            Parameter::Text(text) => {
                output.extend([text_start, &String::from_utf8_lossy(text), text_end])
            }
            Parameter::Binary(bytes) => {
                output.extend([hex_start, &const_hex::encode(bytes), hex_end])
            }
        }
        output.push(',');
    }
    output.pop();
}
