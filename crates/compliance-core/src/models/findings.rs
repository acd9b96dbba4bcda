//! Findings as they are stored: their state, their history, and how they are listed.

use super::{Finding, Severity, Triage};
use crate::{FindingId, JobId, TargetId, Timestamp, macros::or_default};

words! {
    /// Whether a finding came from reading the target or from running it.
    pub enum FindingKind {
        Static = "static",
        Dast = "dast",
    }
}

words! {
    /// What scans say of a finding. People never set it.
    pub enum FindingState {
        Open = "open",
        Fixed = "fixed",
    }
}

words! {
    /// What one scan's sighting meant for a finding.
    pub enum Change {
        New = "new",
        Unchanged = "unchanged",
        Reopened = "reopened",
    }
}

words! {
    /// A step in a finding's history.
    pub enum FindingEventKind {
        Opened = "opened",
        Fixed = "fixed",
        Reopened = "reopened",
        Triaged = "triaged",
        TriageExpired = "triage_expired",
    }
}

words! {
    /// The order of a list of findings.
    #[derive(Default)]
    pub enum FindingSort {
        /// In the order in which they were first stored.
        #[default]
        Oldest = "oldest",
        Newest = "newest",
        /// The worst first, then the oldest.
        Severity = "severity",
    }
}

wire! {
    /// What a scan changed.
    #[derive(Copy, Default, Eq)]
    pub struct Counts {
        pub new: u64,
        pub unchanged: u64,
        pub reopened: u64,
        pub fixed: u64,
    }

    /// A finding of either kind, as the newest scan that saw it reported it.
    pub struct StoredFinding {
        pub id: FindingId,
        pub target_id: TargetId,
        pub kind: FindingKind,
        pub state: FindingState,
        #[serde(default, deserialize_with = "or_default")]
        pub triage: Triage,
        /// Its `fingerprint` is always set.
        #[serde(flatten)]
        pub reported: Finding,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub url: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub method: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub parameter: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub evidence: Option<String>,
        pub first_seen_at: Timestamp,
        pub last_seen_at: Timestamp,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub fixed_at: Option<Timestamp>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub triage_reason: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub triaged_by: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub triage_expires_at: Option<Timestamp>,
        /// Only in the list of what one job saw.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub change: Option<Change>,
    }

    /// One step in a finding's history.
    pub struct FindingEvent {
        pub at: Timestamp,
        pub event: FindingEventKind,
        /// The scan that caused it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub job_id: Option<JobId>,
        /// Who triaged it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub by: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub triage: Option<Triage>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub reason: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub expires_at: Option<Timestamp>,
    }

    /// Narrows a list of findings. Each field that is set must match.
    #[derive(Default)]
    pub struct FindingFilter {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub target_id: Option<TargetId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub state: Option<FindingState>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub severity: Option<Severity>,
        /// This severity or a worse one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub min_severity: Option<Severity>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub scanner: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub kind: Option<FindingKind>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub triage: Option<Triage>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub suppressed: Option<bool>,
        /// `false` for those that are suppressed, a false positive or an accepted risk; `true` for the others.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub actionable: Option<bool>,
        /// Text to look for, in any letter case.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub q: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub sort: Option<FindingSort>,
    }
}

impl Counts {
    /// Counts in the order in which they are shown.
    pub fn new(new: u64, unchanged: u64, reopened: u64, fixed: u64) -> Self {
        Self { new, unchanged, reopened, fixed }
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.new += other.new;
        self.unchanged += other.unchanged;
        self.reopened += other.reopened;
        self.fixed += other.fixed;
    }
}

impl StoredFinding {
    /// A finding that nobody has triaged.
    pub fn new(
        id: FindingId,
        target_id: TargetId,
        kind: FindingKind,
        state: FindingState,
        reported: Finding,
        first_seen_at: Timestamp,
        last_seen_at: Timestamp,
    ) -> Self {
        Self {
            id,
            target_id,
            kind,
            state,
            triage: Triage::default(),
            reported,
            url: None,
            method: None,
            parameter: None,
            evidence: None,
            first_seen_at,
            last_seen_at,
            fixed_at: None,
            triage_reason: None,
            triaged_by: None,
            triage_expires_at: None,
            change: None,
        }
    }

    /// Whether it needs action: neither the code nor a person has dismissed it.
    pub fn is_actionable(&self) -> bool {
        !self.reported.suppressed && !self.triage.dismisses()
    }

    /// Where it is: `file:line`, the URL, or nothing.
    pub fn location(&self) -> String {
        match (&self.url, &self.reported.file_path, self.reported.line_number) {
            (Some(url), ..) => url.clone(),
            (None, Some(path), Some(line)) => format!("{path}:{line}"),
            (None, path, _) => path.clone().unwrap_or_default(),
        }
    }
}

impl FindingEvent {
    /// A step without details.
    pub fn new(at: Timestamp, event: FindingEventKind) -> Self {
        Self { at, event, job_id: None, by: None, triage: None, reason: None, expires_at: None }
    }
}
