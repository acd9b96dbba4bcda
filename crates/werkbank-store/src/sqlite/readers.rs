//! A pool of connections that read, off the async threads.

use std::{path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::Semaphore;

use super::{
    blocking,
    jobs::{Overlay, Published},
    schema,
    sql::{first, run},
};
use crate::{Result, StoreError};

const CONNECTIONS: usize = 8;

pub(super) struct Readers {
    database: PathBuf,
    overlay: Published,
    idle: Mutex<Vec<Connection>>,
    turns: Arc<Semaphore>,
    /// A read of jobs waits for a commit of jobs, so those reads must leave some connections to the others.
    job_turns: Semaphore,
}

impl Readers {
    pub(super) fn new(database: PathBuf, overlay: Published) -> Arc<Self> {
        Arc::new(Self {
            database,
            overlay,
            idle: Mutex::default(),
            turns: Arc::new(Semaphore::new(CONNECTIONS)),
            job_turns: Semaphore::new(CONNECTIONS - 2),
        })
    }

    /// Runs `query` against the overlay alone, unless a commit is changing it. It never blocks.
    pub(super) fn peek<T>(&self, query: impl FnOnce(&Overlay) -> Option<T>) -> Option<T> {
        query(&*self.overlay.try_read()?)
    }

    /// Runs `query` against one snapshot, and the overlay of jobs that belongs to it.
    pub(super) async fn read_jobs<T: Send + 'static>(
        self: &Arc<Self>,
        query: impl FnOnce(&Connection, &Overlay) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _turn = self.job_turns.acquire().await.map_err(StoreError::unavailable)?;
        let published = Arc::clone(&self.overlay);
        self.read(move |db| {
            let lock = published.read();
            // A transaction takes its snapshot at its first read.
            first(db, "SELECT max(number) FROM job_changes", [], |_| Ok(()))?;
            let overlay = Arc::clone(&lock);
            drop(lock);
            query(db, &overlay)
        })
        .await
    }

    /// Runs `query` against one snapshot.
    pub(super) async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = Arc::clone(&self.turns).acquire_owned().await.map_err(StoreError::unavailable)?;
        let pool = Arc::clone(self);
        blocking(move || {
            let idle = pool.idle.lock().pop();
            let db = idle.map_or_else(|| schema::connect(&pool.database), Ok)?;
            run(&db, "BEGIN", [])?;
            // A connection that failed is closed, not reused.
            let found = query(&db)?;
            run(&db, "COMMIT", [])?;
            pool.idle.lock().push(db);
            drop(turn);
            Ok(found)
        })
        .await
    }
}
