//! Giving a verdict, on one finding or on the ticked ones.

use axum::response::Response;
use compliance_core::{
    FindingId, Timestamp,
    models::{StoredFinding, Triage, TriageRequest},
};
use maud::{Markup, html};
use werkbank_service::Error;

use super::PATH;
use crate::console::{
    problem::{Answer, done},
    view,
    visitor::{Posted, Visitor},
};

const VERDICTS: [Triage; 4] = [Triage::Confirmed, Triage::FalsePositive, Triage::AcceptedRisk, Triage::None];

pub(super) fn name(triage: Triage) -> String {
    if triage == Triage::None { "Not triaged".into() } else { view::label(triage.as_str()) }
}

fn date(time: Timestamp) -> String {
    time.to_string()[..10].to_owned()
}

/// The browser refuses what the service would, so that a typed reason is not lost to an error page.
fn until(visitor: &Visitor, value: Option<Timestamp>) -> Markup {
    html! { input type="date" name="until" min=(date(visitor.now)) max="9999-12-31" value=[value.map(date)]; }
}

fn way_back(visitor: &Visitor) -> Markup {
    html! { (visitor.form_token()) input type="hidden" name="back" value=(visitor.here); }
}

pub(super) fn bulk_bar(visitor: &Visitor) -> Markup {
    html! {
        .bulk data-triage {
            (way_back(visitor))
            b data-ticked { "Selected" }
            select name="triage" aria-label="Verdict" {
                (view::options(VERDICTS.map(|each| (each.as_str(), name(each))), None))
            }
            input name="reason" required pattern=".*\\S.*" maxlength="1000" aria-label="Reason" placeholder="Reason";
            label.row { span.muted { "Until" } (until(visitor, None)) }
            button.button.primary { "Triage" }
        }
    }
}

pub(super) fn form(visitor: &Visitor, finding: &StoredFinding) -> Markup {
    html! {
        form.stack.padded data-triage method="post" action={ (PATH) "/triage" } {
            (way_back(visitor))
            input type="hidden" name="id" value=(finding.id);
            .choices role="radiogroup" aria-label="Verdict" {
                @for each in VERDICTS {
                    label.choice {
                        input type="radio" name="triage" value=(each) checked[each == finding.triage]; (name(each))
                    }
                }
            }
            (view::field("Reason", "", html! {
                textarea name="reason" rows="2" required maxlength="1000" placeholder="Why, for whoever reads this next"
                    {}
            }))
            (view::field("Until", "Optional. The verdict ends with this day, in UTC.",
                until(visitor, finding.triage_expires_at)))
            div { button.button.primary { "Save verdict" } }
        }
    }
}

pub(crate) async fn save(Posted { visitor, fields }: Posted) -> Answer<Response> {
    let ids: Result<Vec<FindingId>, _> = fields.all("id").map(str::parse).collect();
    let ids = ids.map_err(|_| Error::NotFound("finding"))?;
    if ids.is_empty() {
        return Err(Error::Invalid("no finding is selected; go back and tick at least one".into()).into());
    }
    let triage = fields.parse("triage")?.ok_or_else(|| Error::Invalid("go back and choose a verdict".into()))?;
    let mut verdict = TriageRequest::new(triage, fields.get("reason").unwrap_or(""));
    let end_of_day = fields.get("until").map(|day| format!("{day}T23:59:59Z").parse()).transpose();
    verdict.expires_at = end_of_day.map_err(|_| Error::Invalid("until: must be a date, such as 2030-01-31".into()))?;
    let count = visitor.scope.triage(ids, verdict).await?.len() as u64;
    let notice = format!("Marked {} as {}.", view::counted(count, "finding"), name(triage).to_lowercase());
    Ok(done(fields.local_path("back", PATH), &notice))
}
