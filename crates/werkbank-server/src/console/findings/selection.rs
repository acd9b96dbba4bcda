//! Which findings a query selects. The list and the export read it alike.

use compliance_core::models::{FindingFilter, FindingSort, FindingState};
use werkbank_service::{Error, FindingTally};

use crate::console::fields::Fields;

/// The fields that narrow a view.
pub(super) const FILTERS: [&str; 6] = ["q", "severity", "target_id", "scanner", "kind", "triage"];

/// A tab of the list.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct View {
    /// Empty for the default.
    pub name: &'static str,
    pub title: &'static str,
    state: Option<FindingState>,
    actionable: Option<bool>,
}

pub(super) const VIEWS: [View; 4] = [
    View { name: "", title: "Needs action", state: Some(FindingState::Open), actionable: Some(true) },
    View { name: "dismissed", title: "Dismissed", state: Some(FindingState::Open), actionable: Some(false) },
    View { name: "fixed", title: "Fixed", state: Some(FindingState::Fixed), actionable: None },
    View { name: "all", title: "All", state: None, actionable: None },
];

impl View {
    pub(crate) fn of(query: &Fields) -> Result<Self, Error> {
        let view = VIEWS.into_iter().find(|view| view.name == query.get("view").unwrap_or(""));
        view.ok_or_else(|| Error::Invalid("view: must be dismissed, fixed or all, or be left out".into()))
    }

    /// How many findings it shows, of those that the query's other filters select.
    pub(crate) fn count(self, query: &Fields, tallies: &[FindingTally]) -> Result<u64, Error> {
        let filter = self.filter(query)?;
        Ok(tallies.iter().filter(|tally| tally.is_selected_by(&filter)).map(|tally| tally.count).sum())
    }

    pub(crate) fn filter(self, query: &Fields) -> Result<FindingFilter, Error> {
        let mut filter = FindingFilter::default();
        (filter.state, filter.actionable) = (self.state, self.actionable);
        (filter.q, filter.scanner) = (query.text("q"), query.text("scanner"));
        (filter.target_id, filter.severity) = (query.parse("target_id")?, query.parse("severity")?);
        (filter.kind, filter.triage) = (query.parse("kind")?, query.parse("triage")?);
        filter.sort = query.parse("sort")?.or(Some(FindingSort::Severity));
        Ok(filter)
    }
}
