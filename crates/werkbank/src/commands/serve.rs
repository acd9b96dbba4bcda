//! `werkbank serve`: the control plane.

use anyhow::Result;
use serde_json::json;

use crate::{
    host::{Server, ServerFlags},
    options::Globals,
    output,
    signals::Signals,
};

#[derive(Debug, clap::Args)]
#[command(after_help = "The runner API needs WERKBANK_RUNNER_TOKEN or --scoped-runners, and the admin API needs \
                        ADMIN_API_TOKEN. WERKBANK_RUNNER_TOKEN_PREVIOUS is accepted too, while runners move to a new \
                        token. For each variable, NAME_FILE names a file that holds the token.")]
pub(crate) struct Args {
    #[command(flatten)]
    server: ServerFlags,
}

pub(crate) async fn run(args: Args, globals: &Globals) -> Result<()> {
    let mut signals = Signals::listen()?;
    // A waiting runner touches a little of each of its buffers, and huge pages would keep all of them resident.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let gates = args.server.gates()?;
    if gates.runner_tokens.is_empty() && !gates.scoped_runners {
        tracing::warn!("no runner can connect: set WERKBANK_RUNNER_TOKEN, or give --scoped-runners");
    }
    let server = signals.or_stop(Server::start(globals, &args.server, gates)).await?;
    output::either(globals, &json!({"url": server.url}), || output::line(format_args!("Listening on {}", server.url)))?;
    signals.next().await;
    signals
        .or_stop(async {
            server.stop().await;
            Ok(())
        })
        .await
}
