//! The log on stderr.

use std::io::{IsTerminal, stderr};

use tracing_subscriber::EnvFilter;

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum LogFormat {
    #[default]
    Text,
    Json,
}

/// A server or a runner says what it does. Other commands log only what is wrong.
pub(crate) fn start(format: LogFormat, long_running: bool) {
    let chosen = std::env::var("WERKBANK_LOG").ok().filter(|filter| !filter.trim().is_empty());
    let default = if long_running { "warn,werkbank=info" } else { "warn" };
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(chosen.as_deref().unwrap_or(default)))
        .with_writer(stderr)
        .with_target(false)
        // It would report a closed stderr on stderr, and panic.
        .log_internal_errors(false)
        .with_ansi(stderr().is_terminal() && crate::output::colour_allowed());
    match format {
        LogFormat::Json => log.json().flatten_event(true).init(),
        LogFormat::Text if long_running => log.init(),
        LogFormat::Text => log.without_time().init(),
    }
}
