//! What there is to tell about a job that has ended.

use std::{cmp::Reverse, collections::HashMap};

use compliance_core::{
    FindingId,
    models::{Change, Job, JobState, Severity, StoredFinding, Triage, Webhook, WebhookEvent},
    text,
};
use serde_json::{Map, Value, json};

use crate::{Error, Result, TenantScope, findings::Tracked, queue::JobDoc};

/// A body lists this many findings, the most severe first, and counts the rest.
const LISTED: usize = 25;
const TEXT_BYTES: usize = 1_000;

pub(super) struct News {
    job: Job,
    target_name: String,
    by_severity: HashMap<Severity, u64>,
    worst: Vec<(Severity, Value)>,
}

impl News {
    /// `None` if the target has been deleted.
    pub(crate) async fn of(scope: &TenantScope, doc: &JobDoc) -> Result<Option<Self>> {
        let target_name = match scope.target(&doc.job.target_id).await {
            Err(Error::NotFound(_)) => return Ok(None),
            target => target?.name,
        };
        let mut news = Self { job: doc.job.clone(), target_name, by_severity: HashMap::new(), worst: Vec::new() };
        // A failed attempt's findings stay, and the next attempt calls them unchanged: so every attempt counts.
        let mut changes: HashMap<FindingId, Change> = HashMap::new();
        for lease in doc.leases.iter().filter(|lease| lease.answer.is_some_and(|answer| answer.adds_findings())) {
            for (id, change) in scope.added_findings(&doc.job.id, lease.ordinal).await? {
                changes.entry(id).or_insert(change);
            }
        }
        let mut ids: Vec<FindingId> = changes.keys().cloned().collect();
        ids.sort();
        for ids in ids.chunks(500) {
            let mut rows = scope.store().findings(&scope.tenant, ids).await?;
            rows.sort_by(|a, b| a.id.cmp(&b.id));
            for row in rows {
                let change = changes.get(&row.id).copied();
                news.add(Tracked::parse(row)?.view(), change);
            }
        }
        Ok(Some(news))
    }

    /// What would not trip a gate is no news either.
    fn add(&mut self, finding: StoredFinding, change: Option<Change>) {
        if finding.reported.suppressed || matches!(finding.triage, Triage::FalsePositive | Triage::AcceptedRisk) {
            return;
        }
        let (reported, severity) = (&finding.reported, finding.reported.severity);
        *self.by_severity.entry(severity).or_default() += 1;
        let place = self.worst.partition_point(|(listed, _)| Reverse(*listed) <= Reverse(severity));
        if place < LISTED {
            // No snippet and no evidence: code stays behind the API's credentials.
            let summary = json!({
                "id": finding.id, "change": change, "severity": severity, "scanner": reported.scanner,
                "rule_id": short(&reported.rule_id), "title": short(&reported.title),
                "file_path": reported.file_path.as_deref().map(short), "line_number": reported.line_number,
                "url": finding.url.as_deref().map(short),
            });
            self.worst.insert(place, (severity, summary));
            self.worst.truncate(LISTED);
        }
    }

    /// The events that `webhook` asks for, each with its `data`.
    pub(crate) fn for_webhook(&self, webhook: &Webhook) -> Vec<(WebhookEvent, Value)> {
        let wanted = |severity: Severity| Some(severity) >= webhook.min_severity;
        let counted = || self.by_severity.iter().filter(|(severity, _)| wanted(**severity));
        let (mut events, total) = (Vec::new(), counted().map(|(_, count)| count).sum::<u64>());
        if total > 0 {
            let mut data = self.about_job();
            data["total"] = total.into();
            data["by_severity"] = Map::from_iter(counted().map(|(key, count)| (key.to_string(), json!(count)))).into();
            let listed = self.worst.iter().filter(|(severity, _)| wanted(*severity));
            data["findings"] = listed.map(|(_, summary)| summary.clone()).collect();
            events.push((WebhookEvent::FindingsNew, data));
        }
        if self.job.state == JobState::Failed {
            events.push((WebhookEvent::JobFailed, self.about_job()));
        }
        events.retain(|(event, _)| webhook.events.contains(event));
        events
    }

    fn about_job(&self) -> Value {
        let job = &self.job;
        json!({
            "tenant": job.tenant,
            "target": {"id": job.target_id, "name": self.target_name},
            "job": {
                "id": job.id, "job_type": job.job_type, "state": job.state, "attempt": job.attempt,
                "requested_by": job.requested_by, "commit": job.commit, "error": job.error.as_deref().map(short),
            },
        })
    }
}

fn short(whole: &str) -> String {
    let mut short = whole.to_owned();
    text::cut(&mut short, TEXT_BYTES);
    short
}
