//! Data that a release wrote opens, whole, in this one.
//!
//! `tests/releases/NAME/` holds a data directory, a MongoDB dump and a backup, each with what the server
//! answered when it was written. Those files never change. To add a release's, run these tests with
//! `WERKBANK_WRITE_RELEASE=NAME`.

mod content;
mod dump;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use rustix::process::Signal;
use tempfile::TempDir;
use werkbank_store::{
    Location,
    testing::{Mongod, TestStore, on_every_store},
};

use self::content::Written;
use crate::harness::Home;

on_every_store!(a_released_backup_restores);

fn releases() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases");
    let releases: Vec<PathBuf> = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    releases
}

/// The directory for this release's `file`, if that was asked for and does not exist yet.
fn to_write(file: &str) -> Option<PathBuf> {
    let name = std::env::var_os("WERKBANK_WRITE_RELEASE")?;
    let release = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases").join(name);
    fs::create_dir_all(&release).unwrap();
    Some(release).filter(|release| !release.join(file).exists())
}

async fn fill(home: &Home, answers: &Path) {
    let mut server = home.serve(&[]);
    let written = Written::fill(home, &server).await;
    fs::write(answers, serde_json::to_string(&written).unwrap() + "\n").unwrap();
    // A clean stop would empty SQLite's log and the journal of jobs, which later releases must read too.
    server.process.stop(Signal::KILL);
}

async fn check(home: &Home, answers: &Path) {
    let written: Written = serde_json::from_slice(&fs::read(answers).unwrap()).unwrap();
    written.check(home, &home.serve(&[])).await;
}

fn pack(directory: &Path, archive: &Path) {
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(archive).unwrap(), Compression::best()));
    tar.mode(tar::HeaderMode::Deterministic);
    tar.append_dir_all(".", directory).unwrap();
    tar.into_inner().unwrap().finish().unwrap();
}

fn unpack(archive: &Path, directory: &Path) {
    tar::Archive::new(GzDecoder::new(File::open(archive).unwrap())).unpack(directory).unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_released_data_directory_opens() {
    if let Some(release) = to_write("data-directory.tar.gz") {
        let home = Home::new();
        fill(&home, &release.join("sqlite.json")).await;
        pack(&home.data_dir(), &release.join("data-directory.tar.gz"));
        home.run(&["backup", release.join("backup.tar.gz").to_str().unwrap()]).ok();
    }
    for release in releases() {
        let home = Home::new();
        unpack(&release.join("data-directory.tar.gz"), &home.data_dir());
        check(&home, &release.join("sqlite.json")).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs MongoDB"]
async fn a_released_mongodb_database_opens() {
    let mongod = Mongod::replica_set(1).await;
    if let Some(release) = to_write("mongodb-dump.tar.gz") {
        let (uri, files) = (mongod.uri("written"), TempDir::new().unwrap());
        fill(&Home::on(Location::Mongo(uri.clone())), &release.join("mongodb.json")).await;
        dump::save(&uri, files.path()).await;
        pack(files.path(), &release.join("mongodb-dump.tar.gz"));
    }
    for (index, release) in releases().into_iter().enumerate() {
        let (uri, files) = (mongod.uri(&format!("release{index}")), TempDir::new().unwrap());
        unpack(&release.join("mongodb-dump.tar.gz"), files.path());
        dump::load(&uri, files.path()).await;
        check(&Home::on(Location::Mongo(uri)), &release.join("mongodb.json")).await;
    }
}

async fn a_released_backup_restores(store: TestStore) {
    for release in releases() {
        let store = match store.location() {
            Location::Sqlite(_) => TestStore::sqlite().await,
            Location::Mongo(_) => TestStore::mongo().await,
        };
        let home = Home::on(store.location());
        home.run(&["restore", release.join("backup.tar.gz").to_str().unwrap()]).ok();
        check(&home, &release.join("sqlite.json")).await;
    }
}
