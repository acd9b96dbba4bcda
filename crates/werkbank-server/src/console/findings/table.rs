//! Findings as rows.

use compliance_core::{
    Timestamp,
    models::{Change, StoredFinding},
};
use maud::{Markup, html};

use super::PATH;
use crate::console::{targets::Names, view};

/// With `names`, it has a column for the target. With `ticks`, each row can be selected for triage.
pub(crate) fn of(findings: &[StoredFinding], names: Option<&Names>, ticks: bool, now: Timestamp) -> Markup {
    html! {
        .scroll {
            table {
                thead {
                    tr {
                        @if ticks {
                            td.tick {
                                input type="checkbox" aria-label="Select all on this page"
                                    data-tick-all data-needs-script hidden;
                            }
                        }
                        th { "Severity" } th { "Finding" } th { "Status" }
                        @if names.is_some() { th { "Target" } }
                        th { "Rule" } th { "First seen" }
                    }
                }
                tbody { @for finding in findings { (row(finding, names, ticks, now, true)) } }
            }
        }
    }
}

/// What a preview would have stored. These findings may not exist, so they are not links.
pub(crate) fn of_preview(findings: &[StoredFinding], now: Timestamp) -> Markup {
    let rows = html! { @for finding in findings { (row(finding, None, false, now, false)) } };
    view::table(&["Severity", "Finding", "Status", "Rule", "First seen"], rows)
}

fn row(finding: &StoredFinding, names: Option<&Names>, ticks: bool, now: Timestamp, stored: bool) -> Markup {
    let (reported, marks) = (&finding.reported, view::finding_marks(finding));
    let (title, location) = (view::excerpt(&reported.title), finding.location());
    let shown = view::with_quotes(title);
    let change = finding.change.filter(|change| *change != Change::Unchanged);
    html! {
        tr {
            @if ticks {
                td.tick { input type="checkbox" name="id" value=(finding.id) aria-label={ "Select " (title) }; }
            }
            td { (view::severity(reported.severity)) }
            td.grow {
                @if stored { a.clip data-row href={ (PATH) "/" (finding.id) } title=(title) { (shown) } }
                @else { b.clip title=(title) { (shown) } }
                span.clip.under.mono { (view::excerpt(&location)) }
            }
            td {
                @if let Some(change) = change {
                    (view::badge("high", view::Icon::Plus, &view::label(change.as_str()))) " "
                }
                @else if marks.0.is_empty() { span.muted { "Open" } }
                (marks)
            }
            @if let Some(names) = names { td.short { (names.link(&finding.target_id)) } }
            td.short {
                span.clip title=(view::excerpt(&reported.rule_id)) { (view::excerpt(&reported.rule_id)) }
                span.clip.under { (reported.scanner) }
            }
            td.muted { (view::when(finding.first_seen_at, now)) }
        }
    }
}
