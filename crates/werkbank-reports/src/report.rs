//! A report after reading.

use std::collections::HashMap;

use compliance_core::models::{
    DastFinding, Finding,
    werkbank::{JobResult, ResultStatus},
};

use crate::{Format, Masker, findings::Excerpt};

/// What a report says, masked and fingerprinted.
#[derive(Debug, Clone)]
pub struct Report {
    pub format: Format,
    /// Here a `snippet` is the flagged statement alone.
    pub findings: Vec<Finding>,
    pub dast_findings: Vec<DastFinding>,
    /// The scanners that ran. They cover the target only if there is no `failure`.
    pub scanners: Vec<String>,
    /// Files that the scanner could not read, sorted.
    pub unread_paths: Vec<String>,
    /// Files that findings name and the given source lacks, sorted.
    pub missing_sources: Vec<String>,
    pub(crate) tool_version: Option<String>,
    /// Why the report is not one of a complete run: the run failed, did not run, or saw no input.
    pub failure: Option<String>,
    /// Knows the secrets that the report flags, for the scanner's other output.
    pub masker: Masker,
    /// By scanner and fingerprint.
    pub(crate) excerpts: HashMap<(String, String), Excerpt>,
}

impl Report {
    /// The result to land. A `partial` or failed one keeps its findings and closes nothing.
    ///
    /// A snippet that was read from the source gains the lines around it.
    pub fn into_result(mut self, partial: bool) -> JobResult {
        for finding in &mut self.findings {
            if self.excerpts.is_empty() {
                break;
            }
            let key = (finding.scanner.clone(), finding.fingerprint.clone().unwrap_or_default());
            if let Some(excerpt) = self.excerpts.remove(&key) {
                excerpt.show_in(finding);
            }
        }
        let mut result = match self.failure {
            Some(reason) => JobResult::failed(reason, false),
            None => {
                let mut result = JobResult::new(ResultStatus::Succeeded);
                result.covered = if partial { Vec::new() } else { self.scanners };
                result
            }
        };
        result.findings = self.findings;
        result.dast_findings = self.dast_findings;
        result.unread_paths = self.unread_paths;
        result.scanner_version = self.tool_version;
        result
    }
}
