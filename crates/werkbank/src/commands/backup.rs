//! `werkbank backup` and `werkbank restore`: all of a store, as one file.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use werkbank_store::{Counts, Location, StoreError};

use crate::{
    exit::Stop,
    host::{Claim, claim},
    options::Globals,
    output::{self, count},
    signals::Signals,
    units::bytes_text,
};

#[derive(Debug, clap::Args)]
#[command(after_help = "The store is the data directory, or the database that --store names. To move to MongoDB:
  werkbank backup all.tar.gz
  werkbank restore all.tar.gz --store mongodb://db.example.com/werkbank")]
pub(crate) struct Args {
    /// The backup file
    file: PathBuf,
}

pub(crate) async fn backup(args: Args, globals: &Globals) -> Result<()> {
    let (location, counts) = transfer(globals, &args.file, werkbank_store::backup).await?;
    report(globals, counts, format!("Saved {} from {location} to {}.", contents(counts), args.file.display()))
}

pub(crate) async fn restore(args: Args, globals: &Globals) -> Result<()> {
    let (location, counts) = transfer(globals, &args.file, werkbank_store::restore).await?;
    report(globals, counts, format!("Restored {} into {location}.", contents(counts)))
}

async fn transfer(
    globals: &Globals,
    file: &Path,
    work: impl AsyncFn(&Location, &Path) -> Result<Counts, StoreError>,
) -> Result<(Location, Counts)> {
    ensure!(
        globals.server().is_none(),
        "this works on the store itself, not through a server: drop --server and WERKBANK_SERVER, and give --data-dir \
         or --store"
    );
    let location = globals.location()?;
    // Giving up on a signal, where dying would not, removes the unfinished file.
    match Signals::listen()?.or_stop(claim(&location, async || work(&location, file).await)).await? {
        Claim::Ours(counts) => Ok((location, counts)),
        Claim::Served(_) => bail!(Stop::Failed(format!("a server is running on {location}: stop it first"))),
    }
}

fn contents(counts: Counts) -> String {
    let (jobs, findings) = (count(counts.jobs, "job"), count(counts.findings, "finding"));
    let (records, files) = (count(counts.records, "other record"), count(counts.blobs, "file"));
    format!("{jobs}, {findings}, {records} and {files} ({})", bytes_text(counts.blob_bytes))
}

fn report(globals: &Globals, counts: Counts, text: String) -> Result<()> {
    output::either(globals, &counts, || output::line(text))
}
