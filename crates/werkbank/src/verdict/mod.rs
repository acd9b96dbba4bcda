//! What ended jobs amount to: what is printed, and the exit code.

mod gate;
mod summary;

use anyhow::{Result, bail};
use compliance_core::{
    TargetId,
    models::{Change, Counts, FindingFilter, FindingSort, FindingState, Job, JobState, StoredFinding},
};
use werkbank_client::Client;

pub(crate) use self::{
    gate::{Baseline, Gate},
    summary::counts_text,
};
use crate::{exit::Stop, options::Globals};

pub(crate) struct Verdict {
    pub target_id: TargetId,
    pub jobs: Vec<Job>,
    pub counts: Counts,
    /// What the jobs saw, each with its change. Fetched only if the gate or a preview needs it.
    seen: Vec<StoredFinding>,
    /// The target's open findings; for a preview, those that it would add.
    pub findings: Vec<StoredFinding>,
    preview: bool,
}

fn is_added(finding: &StoredFinding) -> bool {
    matches!(finding.change, Some(Change::New | Change::Reopened))
}

impl Verdict {
    /// `jobs` have ended. The target's other findings are not read.
    pub(crate) async fn of(client: &Client, target_id: TargetId, jobs: Vec<Job>, gate: &Gate) -> Result<Self> {
        let (mut counts, preview) = (Counts::default(), jobs.iter().any(|job| job.preview));
        jobs.iter().filter_map(|job| job.counts).for_each(|of_job| counts += of_job);
        let mut verdict = Self { target_id, jobs, counts, seen: Vec::new(), findings: Vec::new(), preview };
        if preview || gate.is_set() {
            verdict.fetch_seen(client).await?;
        }
        if preview {
            verdict.findings = verdict.seen.iter().filter(|finding| is_added(finding)).cloned().collect();
        }
        Ok(verdict)
    }

    async fn fetch_seen(&mut self, client: &Client) -> Result<()> {
        for job in &self.jobs {
            self.seen.extend(client.all_job_findings(&job.id).await?);
        }
        Ok(())
    }

    /// With the target's open findings; or, for a preview, checked against its `baseline`.
    pub(crate) async fn of_scan(
        client: &Client,
        target_id: TargetId,
        jobs: Vec<Job>,
        gate: &Gate,
        baseline: Option<Baseline>,
        globals: &Globals,
    ) -> Result<Self> {
        let verdict = Self::of(client, target_id, jobs, gate).await?;
        match baseline {
            Some(baseline) => baseline.check(&verdict).map(|()| verdict),
            None => verdict.with_open_findings(client, !globals.json()).await,
        }
    }

    async fn with_open_findings(mut self, client: &Client, for_people: bool) -> Result<Self> {
        let mut filter = FindingFilter::default();
        filter.target_id = Some(self.target_id.clone());
        (filter.state, filter.sort) = (Some(FindingState::Open), Some(FindingSort::Severity));
        self.findings = client.all_findings(&filter).await?;
        // The table marks what is new, unless nothing or everything is.
        let added = self.counts.new + self.counts.reopened;
        if for_people && self.seen.is_empty() && added > 0 && added < self.findings.len() as u64 {
            self.fetch_seen(client).await?;
        }
        Ok(self)
    }

    fn unsuccessful(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.state != JobState::Succeeded)
    }

    pub(crate) fn unread(&self) -> Vec<(&str, &str)> {
        let of_job = |job| unread_of(job).iter().map(move |path| (path.as_str(), job.job_type.as_str()));
        self.jobs.iter().flat_map(of_job).collect()
    }

    /// Exit code 3 unless every job succeeded.
    pub(crate) fn require_success(&self) -> Result<()> {
        let failures: Vec<String> = self.unsuccessful().map(failure_text).collect();
        if !failures.is_empty() {
            bail!(Stop::Failed(failures.join("\n")));
        }
        Ok(())
    }
}

fn unread_of(job: &Job) -> &[String] {
    job.unread_paths.as_deref().unwrap_or_default()
}

fn failure_text(job: &Job) -> String {
    let ended = if job.state == JobState::Cancelled { "was cancelled" } else { "failed" };
    let why = job.error.as_ref().map(|error| format!(": {}", error.trim_end())).unwrap_or_default();
    match job.job_type.as_str() {
        compliance_core::models::IMPORT_JOB_TYPE => format!("the report is of a run that failed{why}"),
        job_type => format!("the {job_type} job {ended}{why}"),
    }
}
