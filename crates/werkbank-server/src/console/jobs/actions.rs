//! Cancelling and retrying.

use axum::response::Response;
use compliance_core::{JobId, models::JobState};

use super::path;
use crate::console::{
    problem::{Answer, done},
    visitor::{Named, Posted},
};

pub(crate) async fn cancel(Named(id): Named<JobId>, posted: Posted) -> Answer<Response> {
    let notice = match posted.visitor.scope.cancel(&id).await?.state {
        JobState::Cancelled => "The job is cancelled.",
        JobState::Running => "The runner has been told to stop.",
        _ => "The scan had already ended.",
    };
    Ok(done(&path(&id), notice))
}

pub(crate) async fn retry(Named(id): Named<JobId>, posted: Posted) -> Answer<Response> {
    let again = posted.visitor.scope.retry(&id).await?;
    Ok(done(&path(&again.id), "Queued again, as this new job."))
}
