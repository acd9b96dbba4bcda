//! Results go to stdout and everything else to stderr. No text from outside can drive the terminal.

mod table;

use std::{
    fmt::Display,
    io::{self, BufWriter, Write},
};

use anyhow::{Context, Result};
use compliance_core::text::printable;
use serde::Serialize;

pub(crate) use self::table::{Details, Table};
use crate::options::Globals;

/// Lends stdout to `write`. A reader that has gone away, as `head` does, is no error and leaves the exit code alone.
pub(crate) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to stdout"),
    }
}

pub(crate) fn line(text: impl Display) -> Result<()> {
    stream(|out| writeln!(out, "{}", printable(&text.to_string())))
}

/// A remark on stderr.
pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

pub(crate) fn json(value: &impl Serialize) -> Result<()> {
    stream(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// `value` with `--format json`, and otherwise whatever `for_people` prints.
pub(crate) fn either(globals: &Globals, value: &impl Serialize, for_people: impl FnOnce() -> Result<()>) -> Result<()> {
    if globals.json() { json(value) } else { for_people() }
}

/// `items` as a JSON array or as a table. In place of an empty table, `nothing` is noted.
pub(crate) fn list<T: Serialize, const N: usize>(
    globals: &Globals,
    items: &[T],
    nothing: &str,
    header: [&'static str; N],
    row: impl Fn(&T) -> [String; N],
) -> Result<()> {
    either(globals, &items, || {
        if items.is_empty() {
            note(nothing);
            return Ok(());
        }
        Table::new(header, items.iter().map(row)).print()
    })
}

/// "1 finding", "2 findings".
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The value, or a dash.
pub(crate) fn or_dash(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).filter(|text| !text.is_empty()).unwrap_or_else(|| "-".into())
}

pub(crate) fn colour_allowed() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}
