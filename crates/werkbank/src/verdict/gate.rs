//! The gate: whether a scan or an import should fail a build.

use anyhow::{Result, bail, ensure};
use compliance_core::models::{Severity, StoredFinding, Target};
use werkbank_client::Client;

use super::{Verdict, is_added};
use crate::{exit::Stop, output::count, words};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Gate")]
pub(crate) struct Gate {
    /// Exit with 1 on a finding of this severity or worse, unless it is suppressed or dismissed by triage
    #[arg(long, value_name = "SEVERITY", ignore_case = true, value_parser = words::one_of(Severity::ALL, Severity::as_str))]
    fail_on: Option<Severity>,
    /// With --fail-on, let files that a scanner could not read pass
    #[arg(long)]
    allow_partial: bool,
    /// Change no finding: compare with the target's stored ones, and count only what would be added
    #[arg(long)]
    pub preview: bool,
}

impl Gate {
    pub(super) fn is_set(&self) -> bool {
        self.fail_on.is_some()
    }

    pub(super) fn tripping<'a>(&self, verdict: &'a Verdict) -> Vec<&'a StoredFinding> {
        let trips = |finding: &&StoredFinding| {
            self.fail_on.is_some_and(|least| finding.reported.severity >= least)
                && finding.is_actionable()
                && (!verdict.preview || is_added(finding))
        };
        verdict.seen.iter().filter(trips).collect()
    }

    /// Gives the exit code. A scan that is not whole (3) wins over a finding (1).
    pub(crate) fn judge(&self, verdict: &Verdict) -> Result<()> {
        verdict.require_success()?;
        let Some(least) = self.fail_on else { return Ok(()) };
        let mut unread: Vec<_> = verdict.unread().into_iter().map(|(path, _)| path).collect();
        unread.sort_unstable();
        unread.dedup();
        if !unread.is_empty() && !self.allow_partial {
            bail!(Stop::Failed(format!(
                "{} could not be read, so the gate cannot pass: repair that code, or add --allow-partial",
                count(unread.len(), "file")
            )));
        }
        let tripping = self.tripping(verdict).len();
        if tripping > 0 {
            let noun = if verdict.preview { "new finding" } else { "finding" };
            bail!(Stop::Gate(format!("{} at or above {least} (--fail-on)", count(tripping, noun))));
        }
        Ok(())
    }
}

/// The scanners that have covered a target. Without that, a preview would call every old finding new.
pub(crate) struct Baseline {
    target: String,
    scanners: Vec<String>,
}

impl Baseline {
    const FIX: &str = "Run the same command without --preview on the main branch first, or use `scan --base REF`";

    /// Refuses a target that is missing, or that no scan has covered.
    pub(crate) async fn of(client: &Client, name: &str, target: Option<&Target>) -> Result<Self> {
        let coverage = match target {
            Some(target) => client.coverage(&target.id).await?,
            None => Vec::new(),
        };
        ensure!(!coverage.is_empty(), "--preview needs an earlier full scan of the target {name:?}. {}", Self::FIX);
        Ok(Self { target: name.to_owned(), scanners: coverage.into_iter().map(|each| each.scanner).collect() })
    }

    /// Only a job's result says which scanners it ran: a job type may be named otherwise.
    pub(crate) fn check(&self, verdict: &Verdict) -> Result<()> {
        let covered = verdict.jobs.iter().flat_map(|job| job.covered.iter().flatten());
        let mut scanners = covered.chain(verdict.seen.iter().map(|finding| &finding.reported.scanner));
        match scanners.find(|scanner| !self.scanners.contains(scanner)) {
            Some(scanner) if verdict.unsuccessful().next().is_none() => bail!(
                "--preview needs an earlier full scan of the target {:?} by {scanner}; it has one only by {}. {}",
                self.target,
                self.scanners.join(", "),
                Self::FIX
            ),
            _ => Ok(()),
        }
    }
}
