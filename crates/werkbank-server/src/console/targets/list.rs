//! The list of targets, with how each stands.

use compliance_core::Timestamp;
use maud::{Markup, html};
use werkbank_service::{Health, TargetStanding};

use super::{PATH, path};
use crate::console::{
    PAGE_SIZE,
    fields::Fields,
    problem::Answer,
    view::{self, Icon, Section, Tab},
    visitor::Visitor,
};

pub(crate) async fn show(visitor: Visitor, query: Fields) -> Answer {
    let mut standings = visitor.scope.standings().await?;
    let (none_at_all, needle) = (standings.is_empty(), query.get("q").unwrap_or("").to_lowercase());
    standings.retain(|each| each.target.name.to_lowercase().contains(&needle));
    let attention = query.get("show") == Some("attention");
    let tab = |text: &str, name: &str, count: usize| Tab {
        href: query.link(PATH, &[("show", name)]),
        text: text.into(),
        count: Some(count as u64),
        current: attention != name.is_empty(),
    };
    let doubtful = |each: &TargetStanding| each.health != Health::Current;
    let doubtful_count = standings.iter().filter(|each| doubtful(each)).count();
    let tabs = [tab("All", "", standings.len()), tab("Need a scan", "attention", doubtful_count)];
    if attention {
        standings.retain(doubtful);
        standings.sort_by_key(|each| each.health);
    }
    let start = query.parse("cursor")?.unwrap_or(0).min(standings.len());
    let end = standings.len().min(start + PAGE_SIZE as usize);
    let next = (end < standings.len()).then(|| end.to_string());
    let summary = format!("{} of {}", end - start, view::counted(standings.len() as u64, "target"));

    let body = html! {
        (view::heading("Targets", "What is scanned, and how it stands.", html! {
            @if !none_at_all { (super::add_button(&visitor)) }
        }))
        @if none_at_all { .panel { (super::first_steps(&visitor)) } } @else {
            #views data-live { (view::tabs("Views", tabs)) }
            .panel {
                form.filters role="search" action=(PATH) {
                    @if attention { input type="hidden" name="show" value="attention"; }
                    input type="search" name="q" value=[query.get("q")] aria-label="Search"
                        placeholder="Search by name";
                    button.button { "Apply" }
                }
                #targets data-live {
                    @if start == end {
                        (view::empty(Icon::Search, "No targets match", "Try the other tab, or another name.", html! {
                            .row { a.button href=(PATH) { "Show all targets" } }
                        }))
                    } @else {
                        (table(&standings[start..end], visitor.now))
                        (view::pager(PATH, &query, next.as_deref(), &summary))
                    }
                }
            }
        }
    };
    Ok(visitor.live_page(Section::Targets, "Targets", 10, body))
}

pub(crate) fn table(standings: &[TargetStanding], now: Timestamp) -> Markup {
    let rows = html! {
        @for each in standings {
            @let target = &each.target;
            tr {
                td.grow {
                    a.clip data-row href=(path(&target.id)) title=(target.name) { (target.name) }
                    span.clip.under {
                        @match (each.failures.first(), &target.source) {
                            (Some(job), _) => {
                                (job.job_type) ": " (view::excerpt(job.error.as_deref().unwrap_or("failed")))
                            }
                            (None, Some(source)) => (super::describe(source)),
                            (None, None) => "No source",
                        }
                    }
                }
                td { (view::health(each.health)) }
                td {
                    @if !each.open.is_empty() { (view::severity_counts(&each.open)) }
                    @else if each.health == Health::Current { "None" }
                    @else { span.muted { "Unknown" } }
                }
                td.muted { @match each.scanned_at() { Some(at) => (view::when(at, now)), None => "Never" } }
                td.muted { @match target.next_scan_at { Some(at) => (view::when(at, now)), None => "On request" } }
            }
        }
    };
    view::table(&["Target", "Status", "Needs action", "Last full scan", "Next scan"], rows)
}
