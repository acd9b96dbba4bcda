//! Walks lanes in the table, past the jobs that the overlay knows to have left.

use std::cmp::Reverse;

use compliance_core::JobId;
use rusqlite::{Connection, Rows};

use super::{
    Overlay,
    table::{self, select},
};
use crate::{
    Lane, LaneHead, Result,
    sqlite::sql::{first, statement, text},
};

/// Where a job stands in its lane. Less is earlier.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(Option<(Reverse<i32>, JobId)>);

impl Place {
    /// Before every job.
    pub(super) const START: Self = Self(None);

    pub(super) fn of(priority: i32, id: JobId) -> Self {
        Self(Some((Reverse(priority), id)))
    }
}

pub(super) const EQUALS: &str =
    "SELECT priority, id, rowid FROM jobs WHERE lane = ? AND priority = ? AND id > ? ORDER BY id";

/// Calls `visit` with the priority, id and rowid of each of the lane's rows past `after`, until it says `false`.
pub(super) fn walk(
    db: &Connection,
    lane: &str,
    after: &Place,
    mut visit: impl FnMut(i32, &str, i64) -> Result<bool>,
) -> Result<()> {
    let mut visit_all = |mut rows: Rows| -> Result<bool> {
        while let Some(row) = rows.next()? {
            if !visit(row.get(0)?, text(row, 1)?.unwrap_or_default(), row.get(2)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    let mut below = i64::MAX;
    if let Some((Reverse(priority), id)) = &after.0 {
        if !visit_all(statement(db, EQUALS)?.query((lane, priority, id.as_str()))?)? {
            return Ok(());
        }
        below = i64::from(*priority);
    }
    let lower = "SELECT priority, id, rowid FROM jobs WHERE lane = ? AND priority < ? ORDER BY priority DESC, id";
    visit_all(statement(db, lower)?.query((lane, below))?).map(drop)
}

pub(in crate::sqlite) fn heads(db: &Connection, overlay: &Overlay, wanted: &[(Lane, usize)]) -> Result<Vec<LaneHead>> {
    wanted.iter().map(|(lane, limit)| head(db, overlay, lane, *limit)).collect()
}

fn head(db: &Connection, overlay: &Overlay, lane: &Lane, limit: usize) -> Result<LaneHead> {
    let (encoded, mut head) = (lane.encode(), LaneHead { jobs: Vec::new(), more: false });
    walk(db, &encoded, overlay.passed.get(encoded.as_str()).unwrap_or(&Place::START), |_, id, rowid| {
        if overlay.get(lane.tenant.as_str(), id).is_none() {
            head.more = head.jobs.len() == limit;
            if !head.more {
                head.jobs.extend(first(db, select!("WHERE rowid = ?"), [rowid], table::read)?);
            }
        }
        Ok(!head.more)
    })?;
    Ok(head)
}

pub(in crate::sqlite) const NEXT_LANE: &str = "SELECT min(lane) FROM jobs WHERE lane > ?";

/// Seeks from each lane to the next, past its jobs.
pub(in crate::sqlite) fn lanes(db: &Connection, overlay: &Overlay) -> Result<Vec<Lane>> {
    let mut next = statement(db, NEXT_LANE)?;
    let (mut lanes, mut last) = (Vec::new(), String::new());
    while let Some(encoded) = next.query_row([&last], |row| row.get::<_, Option<String>>(0))? {
        let lane = Lane::decode(&encoded)?;
        if overlay.jobs_of(&lane.tenant).next().is_none() || head(db, overlay, &lane, 0)?.more {
            lanes.push(lane);
        }
        last = encoded;
    }
    Ok(lanes)
}
