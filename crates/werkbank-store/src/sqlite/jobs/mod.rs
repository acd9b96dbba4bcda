//! Jobs: a table, and a journal of the replacements that have yet to be folded into it.
//!
//! Replacing a row in the table rewrites pages of the table and of several indexes, and other pages for each tenant.
//! So a commit only appends the new row to the journal, whose pages all tenants share, and keeps it in memory. Later
//! and in bulk, only the last of a job's replacements goes into the table. Every read lays memory over the table.

mod draft;
mod journal;
mod lanes;
mod overlay;
mod reads;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use self::journal::PASS_BYTES;
#[cfg(test)]
pub(super) use self::lanes::NEXT_LANE;
pub(super) use self::{
    draft::Draft,
    journal::Journal,
    lanes::{heads, heads_in_memory, lanes},
    overlay::{Overlay, Published},
    reads::{count, current, due, find, find_in_memory, list},
};
