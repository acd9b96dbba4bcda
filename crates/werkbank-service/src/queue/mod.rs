//! The job queue.
//!
//! [`job`] and [`rules`] say what a job is and how it may change. The [`dispatcher`] and the [`editor`] each gather
//! concurrent requests into a [`turn`], which is one commit. [`runners`] is the face that runners see.

mod dispatcher;
mod editor;
mod grant;
mod inbox;
mod job;
mod lanes;
mod leasing;
mod logs;
mod rules;
mod runners;
mod sweep;
mod turn;
mod waiters;

pub use grant::RunnerGrant;
pub(crate) use inbox::{Inbox, Placed};
pub(crate) use job::{Answer, JobDoc, Outcome, Rank, StoredJob};
pub(crate) use logs::{LogChunk, read_log};
pub(crate) use rules::Standing;
pub use runners::JobQueue;
pub(crate) use sweep::sweep;
