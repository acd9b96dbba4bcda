//! `werkbank runners`: who is there to take jobs.

use anyhow::Result;
use compliance_core::models::{Overview, Runner};

use crate::{
    connection,
    options::Globals,
    output::{self, Table, or_dash},
    units::time_text,
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the runners that may serve your tenant
    List {
        /// List every tenant's runners and jobs; needs ADMIN_API_TOKEN
        #[arg(long)]
        all: bool,
    },
    /// Show each tenant's queue, and the jobs that no runner takes; needs ADMIN_API_TOKEN
    Overview,
}

const NOBODY: &str = "No runner has asked for a job.";

pub(crate) async fn run(args: Args, globals: &Globals) -> Result<()> {
    connection::with(globals, async |connection| match args.action {
        Action::List { all: false } => {
            let header = ["id", "status", "last contact", "version", "types", "labels", "jobs"];
            output::list(globals, &connection.customer().await?.all_runners().await?, NOBODY, header, row)
        }
        Action::List { all: true } => {
            let header = ["id", "status", "last contact", "version", "tenants", "types", "labels", "jobs"];
            output::list(globals, &connection.admin()?.fleet().await?, NOBODY, header, |runner| {
                let [id, status, contact, version, types, labels, jobs] = row(runner);
                let tenants = runner.tenants.as_ref().map_or("any".into(), joined);
                [id, status, contact, version, tenants, types, labels, jobs]
            })
        }
        Action::Overview => {
            let overview = connection.admin()?.overview().await?;
            output::either(globals, &overview, || print_overview(&overview))
        }
    })
    .await
}

fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    or_dash(Some(items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")))
}

fn row(runner: &Runner) -> [String; 7] {
    [
        runner.id.clone(),
        if runner.online { "online" } else { "offline" }.into(),
        time_text(runner.last_seen_at),
        or_dash(runner.version.as_ref()),
        if runner.job_types.is_empty() { "any".into() } else { joined(&runner.job_types) },
        joined(&runner.labels),
        joined(runner.jobs.iter().map(|job| &job.id)),
    ]
}

fn print_overview(overview: &Overview) -> Result<()> {
    output::line(format_args!("Runners: {} online, {} offline", overview.runners_online, overview.runners_offline))?;
    let rows = overview.tenants.iter().map(|tenant| {
        let [queued, running, landing] =
            [tenant.jobs.queued, tenant.jobs.running, tenant.jobs.landing].map(|n| n.to_string());
        let waited = format!("{} s", tenant.jobs.oldest_wait_secs);
        [tenant.id.to_string(), tenant.status.to_string(), queued, running, landing, waited]
    });
    Table::new(["tenant", "status", "queued", "running", "landing", "oldest wait"], rows).print()?;
    for tenant in &overview.tenants {
        tenant.unserved.iter().try_for_each(|reason| output::line(format_args!("{}: {reason}", tenant.id)))?;
    }
    Ok(())
}
