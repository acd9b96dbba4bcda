//! What a run consists of. `WERKBANK_FAULTS_JOBS`, `_SEED`, `_BINARY` and `_SOAK_SECS` change the defaults.

use std::{
    fmt::Debug,
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    str::FromStr,
    time::Duration,
};

use rand::{SeedableRng, rngs::StdRng};

use super::fault::Fault;

pub fn setting<T: FromStr<Err: Debug>>(name: &str) -> Option<T> {
    let name = format!("WERKBANK_FAULTS_{name}");
    Some(std::env::var(&name).ok()?.parse().unwrap_or_else(|error| panic!("{name} is not valid: {error:?}")))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StoreKind {
    Sqlite,
    SqliteOnSmallDisk,
    /// With two servers.
    Mongo {
        members: usize,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Script {
    /// These, in random order, until each has bitten and the run is long enough.
    Faults(Vec<Fault>),
    /// One `kill -9` of the server, and nothing else that could cost a lease.
    KillMidway,
    /// No fault, but on the way to the server each lease token is swapped for the job's newest.
    NoFencing,
    /// A runner dies without the rig's knowledge, and the script never ends.
    LoseRunner,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub store: StoreKind,
    pub script: Script,
    pub seed: u64,
    pub binary: PathBuf,
    /// The load goes on past this number, and past `duration`, for as long as the script does.
    pub jobs: usize,
    pub duration: Duration,
    pub jobs_per_sec: f64,
    pub clients: usize,
    pub runners: usize,
    /// The share of leases that is released; and as much again is abandoned, failed, or used late.
    pub mischief: f64,
    /// The share of results that hold findings.
    pub with_findings: f64,
    /// The mean pause between two faults.
    pub rest: Duration,
    /// Leaves the first server and the first runner alone.
    pub spare_first: bool,
}

impl Plan {
    pub fn new(store: StoreKind, script: Script) -> Self {
        let jobs: usize = setting("JOBS").unwrap_or(100);
        Self {
            store,
            script,
            seed: setting("SEED").unwrap_or(1),
            binary: setting("BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_werkbank").into()),
            jobs,
            duration: Duration::ZERO,
            jobs_per_sec: (jobs as f64 / 20.0).max(30.0),
            clients: (jobs / 400).clamp(16, 256),
            runners: 2,
            mischief: (1_000.0 / jobs as f64).min(0.05),
            with_findings: (4_000.0 / jobs as f64).min(0.3),
            rest: Duration::from_millis((jobs as u64 / 25).clamp(300, 4_000)),
            spare_first: false,
        }
    }

    pub fn servers(&self) -> usize {
        if matches!(self.store, StoreKind::Mongo { .. }) { 2 } else { 1 }
    }

    /// Each actor draws from its own sequence, so that the others' timing does not change its choices.
    pub fn dice(&self, actor: impl Hash) -> StdRng {
        let mut hasher = DefaultHasher::new();
        (self.seed, actor).hash(&mut hasher);
        StdRng::seed_from_u64(hasher.finish())
    }
}
