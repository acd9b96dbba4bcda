//! Notices a process that ends when no fault has ended it.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::harness::Process;

/// The processes that should be alive, by name. It goes by their ids, since the faults borrow the processes themselves.
#[derive(Clone, Default)]
pub struct Watch(Arc<Mutex<BTreeMap<String, Pid>>>);

impl Watch {
    pub(super) fn add(&self, name: &str, process: &Process) {
        self.0.lock().unwrap().insert(name.to_owned(), process.pid());
    }

    /// Must come before the process is ended on purpose.
    pub(super) fn remove(&self, name: &str) {
        self.0.lock().unwrap().remove(name);
    }

    /// Waits until one has ended, and says which and how.
    pub async fn death(&self) -> String {
        loop {
            if let Some(death) = self.0.lock().unwrap().iter().find_map(|(name, pid)| ending(name, *pid)) {
                return death;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

fn ending(name: &str, pid: Pid) -> Option<String> {
    // `NOWAIT` leaves the process for its owner to reap, so its id cannot pass to another.
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let status = waitid(WaitId::Pid(pid), options).unwrap()?;
    let how = match status.terminating_signal() {
        Some(signal) => format!("signal {signal}"),
        None => format!("exit code {}", status.exit_status()?),
    };
    Some(format!("{name} ended by itself, with {how} (process {})", pid.as_raw_nonzero()))
}
