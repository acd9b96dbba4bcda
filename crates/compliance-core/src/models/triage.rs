//! What people say of findings.

use super::StoredFinding;
use crate::{FindingId, Timestamp};

words! {
    /// What people say of a finding. Scans never set it.
    #[derive(Default)]
    pub enum Triage {
        #[default]
        None = "none",
        Confirmed = "confirmed",
        FalsePositive = "false_positive",
        AcceptedRisk = "accepted_risk",
    }
}

wire! {
    /// A person's verdict on a finding.
    pub struct TriageRequest {
        pub triage: Triage,
        pub reason: String,
        /// When the finding goes back to `none`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub expires_at: Option<Timestamp>,
    }

    /// One verdict on up to 1,000 findings: all of them, or none.
    pub struct BulkTriageRequest {
        pub ids: Vec<FindingId>,
        #[serde(flatten)]
        pub verdict: TriageRequest,
    }

    /// The findings that a bulk triage changed.
    pub struct TriagedFindings {
        pub findings: Vec<StoredFinding>,
    }
}

impl Triage {
    /// Whether it says that the finding needs no action.
    pub fn dismisses(self) -> bool {
        matches!(self, Self::FalsePositive | Self::AcceptedRisk)
    }
}

impl TriageRequest {
    /// A verdict that does not expire.
    pub fn new(triage: Triage, reason: impl Into<String>) -> Self {
        Self { triage, reason: reason.into(), expires_at: None }
    }
}

impl BulkTriageRequest {
    /// The same verdict on each of `ids`.
    pub fn new(ids: Vec<FindingId>, verdict: TriageRequest) -> Self {
        Self { ids, verdict }
    }
}

impl TriagedFindings {
    /// The answer to a bulk triage.
    pub fn new(findings: Vec<StoredFinding>) -> Self {
        Self { findings }
    }
}
