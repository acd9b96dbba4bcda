//! The task on each server that changes jobs which are named: heartbeats, completions, cancellations and the like.
//!
//! It commits beside the dispatcher, so that neither waits for the other's work. Where both change one job, the
//! store refuses the later commit, as it does between two servers.

use tokio::sync::mpsc;
use werkbank_store::{JobLookup, Lane};

use super::{
    inbox::Edit,
    turn::{TURN_JOBS, Turn},
};
use crate::{
    Error, Result, Service,
    records::{PATIENCE, pause_after_conflict},
};

pub(super) async fn run(service: Service, mut requests: mpsc::UnboundedReceiver<Box<dyn Edit>>) {
    // Those whose turn conflicted stay in here.
    let mut edits = Vec::new();
    loop {
        if edits.is_empty() && requests.recv_many(&mut edits, TURN_JOBS).await == 0 {
            return;
        }
        let waiting = std::iter::from_fn(|| requests.try_recv().ok());
        edits.extend(waiting.take(TURN_JOBS - edits.len()));
        let committed = match take_turn(&service, &mut edits).await {
            Err(Error::Contended) => {
                let weary = edits.extract_if(.., |edit| edit.since().elapsed() >= PATIENCE);
                weary.for_each(|edit| edit.answer(Err(Error::Contended)));
                pause_after_conflict().await;
                continue;
            }
            committed => committed,
        };
        if let Err(error) = &committed {
            service.uptime.interrupt();
            if matches!(error, Error::Unavailable(_)) {
                edits.extend(std::iter::from_fn(|| requests.try_recv().ok()).take(TURN_JOBS));
            }
        }
        let outcome = committed.as_ref().map(drop).map_err(Error::clone);
        // Before the answers, so that whoever released a job can lease it with the next request.
        service.inbox.edited(committed.ok());
        edits.drain(..).for_each(|edit| edit.answer(outcome.clone()));
    }
}

/// Returns the lane of each job that became runnable.
async fn take_turn(service: &Service, edits: &mut [Box<dyn Edit>]) -> Result<Vec<Lane>> {
    let lookups: Vec<JobLookup> = edits.iter().map(|edit| JobLookup::Key(edit.key().clone())).collect();
    let mut turn = Turn::begin(service, &lookups).await?;
    edits.iter_mut().for_each(|edit| turn.edit(edit.as_mut()));
    let joined = turn.commit().await?;
    // A server that answers heartbeats is up, even while its sweeper is slow.
    service.uptime.confirm(service.now());
    Ok(joined)
}
