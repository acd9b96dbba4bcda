//! The sightings of a result that waits to land, kept as a blob.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Write},
    sync::Arc,
};

use tokio_util::io::SyncIoBridge;
use werkbank_store::{BlobKey, Store};

use super::prepare::Sighting;
use crate::Result;

pub(super) async fn save(store: &dyn Store, key: &BlobKey, sightings: Arc<Vec<Sighting>>) -> Result<()> {
    let spool = store.spool()?;
    let written = tokio::task::spawn_blocking(move || {
        let mut writer = BufWriter::with_capacity(4 << 20, Synced(spool.as_file()));
        serde_json::to_writer(&mut writer, &sightings)?;
        writer.flush()?;
        drop(writer);
        io::Result::Ok(spool)
    });
    Ok(store.put_blob(key, written.await??).await?)
}

/// `None` if the blob is missing or damaged.
pub(super) async fn load(store: &dyn Store, key: &BlobKey) -> Result<Option<Arc<Vec<Sighting>>>> {
    let Some(stored) = store.open_blob(key).await? else { return Ok(None) };
    let reader = BufReader::with_capacity(1 << 20, SyncIoBridge::new(stored.reader));
    match tokio::task::spawn_blocking(|| serde_json::from_reader(reader)).await? {
        Err(error) if error.is_io() => Err(io::Error::from(error).into()),
        read => Ok(read.ok()),
    }
}

/// Syncs each write. One sync of a whole large result would keep the disk from every commit for as long as it took.
struct Synced<'a>(&'a File);

impl Write for Synced<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes)?;
        self.0.sync_data().map(|()| written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
