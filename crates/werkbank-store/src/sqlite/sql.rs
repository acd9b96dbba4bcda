//! Running statements and reading their columns.

use std::str::FromStr;

use compliance_core::{InvalidValue, Timestamp};
use rusqlite::{CachedStatement, Connection, Error, ErrorCode, Params, Row, ffi};

use crate::{Owner, Result, StoreError};

/// Sorts after every id.
pub(super) const PAST_IDS: &str = "~";

pub(super) fn statement<'db>(db: &'db Connection, sql: &str) -> Result<CachedStatement<'db>> {
    #[cfg(test)]
    super::tests::explain(db, sql);
    Ok(db.prepare_cached(sql)?)
}

/// Runs a statement, and says how many rows it changed.
pub(super) fn run(db: &Connection, sql: &str, values: impl Params) -> Result<usize> {
    Ok(statement(db, sql)?.execute(values)?)
}

/// The first `limit` rows. No query sorts, so stopping early does the work of `LIMIT`.
pub(super) fn rows<T>(
    db: &Connection,
    sql: &str,
    values: impl Params,
    limit: usize,
    read: impl Fn(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    statement(db, sql)?.query_and_then(values, read)?.take(limit).collect()
}

pub(super) fn first<T>(
    db: &Connection,
    sql: &str,
    values: impl Params,
    read: impl Fn(&Row) -> Result<T>,
) -> Result<Option<T>> {
    statement(db, sql)?.query_and_then(values, read)?.next().transpose()
}

pub(super) fn count(db: &Connection, sql: &str, values: impl Params) -> Result<u64> {
    Ok(statement(db, sql)?.query_row(values, |row| row.get(0))?)
}

/// Commits what `work` wrote if it succeeds, and rolls it back if not.
pub(super) fn transaction<T>(db: &Connection, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome =
        run(db, "BEGIN IMMEDIATE", []).and_then(|_| work()).and_then(|done| run(db, "COMMIT", []).map(|_| done));
    // After some errors, such as a full disk, SQLite has already rolled back.
    if !db.is_autocommit() {
        run(db, "ROLLBACK", [])?;
    }
    outcome
}

/// Fails a commit whose condition does not hold.
pub(super) fn require(condition: bool) -> Result<()> {
    if condition { Ok(()) } else { Err(StoreError::Conflict) }
}

pub(super) fn text<'row>(row: &'row Row, column: usize) -> Result<Option<&'row str>> {
    row.get_ref(column)?.as_str_or_null().map_err(StoreError::damaged)
}

pub(super) fn parsed<T: FromStr<Err = InvalidValue>>(row: &Row, column: usize) -> Result<T> {
    text(row, column)?.unwrap_or_default().parse().map_err(StoreError::damaged)
}

pub(super) fn optional<T: FromStr<Err = InvalidValue>>(row: &Row, column: usize) -> Result<Option<T>> {
    text(row, column)?.filter(|text| !text.is_empty()).map(str::parse).transpose().map_err(StoreError::damaged)
}

pub(super) fn time(row: &Row, column: usize) -> Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(Timestamp::from_millis))
}

/// Exclusive bounds, and the `ORDER BY` direction, for the ids that follow `after`.
pub(super) fn ids_after(after: Option<&str>, ascending: bool) -> (&str, &str, &'static str) {
    if ascending { (after.unwrap_or(""), PAST_IDS, "ASC") } else { ("", after.unwrap_or(PAST_IDS), "DESC") }
}

impl Owner {
    /// The condition that selects the owner's rows, and its values.
    pub(super) fn clause(&self) -> (&'static str, impl Iterator<Item = &str>) {
        let (clause, values) = match self {
            Self::Tenant(tenant) => ("tenant = ?", [Some(tenant.as_str()), None]),
            Self::Target(tenant, target) => {
                ("tenant = ? AND target = ?", [Some(tenant.as_str()), Some(target.as_str())])
            }
        };
        (clause, values.into_iter().flatten())
    }
}

impl From<Error> for StoreError {
    fn from(error: Error) -> Self {
        match &error {
            Error::SqliteFailure(failure, _) => match failure.code {
                _ if failure.extended_code == ffi::SQLITE_CONSTRAINT_UNIQUE => Self::Conflict,
                ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => Self::damaged(error),
                _ => Self::unavailable(error),
            },
            _ => Self::damaged(error),
        }
    }
}
