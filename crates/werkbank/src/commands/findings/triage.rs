//! `werkbank findings triage`.

use anyhow::Result;
use compliance_core::{
    FindingId, Timestamp,
    models::{BulkTriageRequest, Triage, TriageRequest},
};

use crate::{
    connection::as_customer,
    exit::not_found,
    options::Globals,
    output::{self, count},
    units::{self, time_text},
    words,
};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  werkbank findings triage fnd_… --as accepted_risk --reason 'Internal tool; replaced in spring' --expires 90d")]
pub(crate) struct Args {
    /// Up to 1,000 findings; all of them are changed, or none
    #[arg(value_name = "ID", required = true)]
    ids: Vec<FindingId>,
    /// The verdict; `none` takes an earlier one back
    #[arg(long = "as", alias = "triage", value_name = "VERDICT", ignore_case = true)]
    #[arg(value_parser = words::one_of(Triage::ALL, Triage::as_str))]
    verdict: Triage,
    /// Why; it is kept in the finding's history
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// When the verdict lapses: 90d, 2030-01-31 or 2030-01-31T09:00:00Z [default: never]
    #[arg(long, alias = "expires-at", value_name = "WHEN", value_parser = units::future_time)]
    expires: Option<Timestamp>,
}

pub(crate) async fn run(args: Args, globals: &Globals) -> Result<()> {
    let missing = not_found(match &args.ids[..] {
        [id] => format!("there is no finding {id}: see `werkbank findings list`"),
        _ => "one of these findings does not exist, so none was changed: see `werkbank findings list`".into(),
    });
    let mut request = BulkTriageRequest::new(args.ids, TriageRequest::new(args.verdict, args.reason));
    request.verdict.expires_at = args.expires;
    let findings = as_customer(globals, async |client| client.triage_many(&request).await.map_err(missing)).await?;
    let until = args.expires.map(|until| format!(" until {}", time_text(until))).unwrap_or_default();
    output::either(globals, &findings, || {
        output::line(format_args!("Marked {} as {}{until}.", count(findings.len(), "finding"), args.verdict))
    })
}
