//! The server's flags for retention, metrics and webhooks.

use clap::value_parser;
use werkbank_service::{AllowedHost, Retention, Settings};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Operations")]
pub(crate) struct OperationFlags {
    /// Also serve /metrics on this address, without a credential
    #[arg(long, env = "WERKBANK_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// Where webhooks may go: names, *.domains, addresses and CIDR ranges [default: nowhere]
    #[arg(long, env = "WERKBANK_WEBHOOK_ALLOW_HOSTS", value_name = "HOST,…", value_delimiter = ',', value_parser = host)]
    webhook_allow_hosts: Vec<Entry>,
    /// Keep jobs' logs for this many days; 0 is for ever
    #[arg(long, env = "WERKBANK_KEEP_LOGS_DAYS", value_name = "N", value_parser = days())]
    #[arg(default_value_t = Retention::default().log_days)]
    keep_logs_days: u32,
    /// Keep the findings that a preview saw for this many days; 0 is for ever
    #[arg(long, env = "WERKBANK_KEEP_PREVIEWS_DAYS", value_name = "N", value_parser = days())]
    #[arg(default_value_t = Retention::default().preview_days)]
    keep_previews_days: u32,
    /// Keep an artifact that nothing needs for this many days after its last use; 0 is for ever
    #[arg(long, env = "WERKBANK_KEEP_ARTIFACTS_DAYS", value_name = "N", value_parser = days())]
    #[arg(default_value_t = Retention::default().artifact_days)]
    keep_artifacts_days: u32,
    /// List a runner for this many days after its last contact; 0 is for ever
    #[arg(long, env = "WERKBANK_KEEP_RUNNERS_DAYS", value_name = "N", value_parser = days())]
    #[arg(default_value_t = Retention::default().runner_days)]
    keep_runners_days: u32,
}

/// `None` for a blank one, as an empty variable or a trailing comma gives.
type Entry = Option<AllowedHost>;

fn host(text: &str) -> Result<Entry, String> {
    Some(text).filter(|text| !text.trim().is_empty()).map(str::parse).transpose()
}

fn days() -> clap::builder::RangedI64ValueParser<u32> {
    value_parser!(u32).range(..=36_500)
}

impl OperationFlags {
    pub(crate) fn apply(&self, mut settings: Settings) -> Settings {
        settings.webhook_hosts = self.webhook_allow_hosts.iter().flatten().cloned().collect();
        settings.retention = Some(Retention {
            log_days: self.keep_logs_days,
            preview_days: self.keep_previews_days,
            artifact_days: self.keep_artifacts_days,
            runner_days: self.keep_runners_days,
        });
        settings
    }

    pub(crate) fn metrics_address(&self) -> Option<&str> {
        self.metrics_listen.as_deref().filter(|address| !address.trim().is_empty())
    }
}
