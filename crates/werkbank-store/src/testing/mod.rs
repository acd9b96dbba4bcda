//! Throwaway stores for tests.

mod databases;
mod mongod;

use std::sync::Arc;

use tempfile::TempDir;

use self::databases::Database;
pub use self::mongod::Mongod;
use crate::{Location, Store, location::IfMissing, sqlite::SqliteStore};

/// A fresh, empty store, removed on drop.
pub struct TestStore {
    location: Location,
    _directory: Option<TempDir>,
    _database: Option<Arc<Database>>,
}

impl TestStore {
    pub async fn sqlite() -> Self {
        let directory = TempDir::new().expect("a temporary directory");
        Self { location: Location::Sqlite(directory.path().join("data")), _directory: Some(directory), _database: None }
    }

    /// A database on a replica set of one member, which starts on first use and ends with this process.
    pub async fn mongo() -> Self {
        let database = Database::take().await;
        Self { location: Location::Mongo(database.uri.clone()), _directory: None, _database: Some(database) }
    }

    pub fn location(&self) -> Location {
        self.location.clone()
    }

    /// Opens it as a server would, except that SQLite folds its journal of jobs so often that every test meets that.
    /// On SQLite, every earlier handle must have been dropped.
    pub async fn open(&self) -> Arc<dyn Store> {
        let Location::Sqlite(directory) = &self.location else {
            return crate::open(&self.location).await.expect("the test store opens");
        };
        let store = SqliteStore::open(directory, IfMissing::Create, 4 << 10).await;
        Arc::new(store.expect("the test store opens").expect("it was created"))
    }
}

/// For each `async fn name(store: TestStore)`, declares the tests `sqlite::name` and `mongo::name`.
#[macro_export]
macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test($crate::testing::TestStore::sqlite().await).await;
            }
        )+}

        mod mongo {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs MongoDB"]
            async fn $test() {
                super::$test($crate::testing::TestStore::mongo().await).await;
            }
        )+}
    };
}

pub use on_every_store;
