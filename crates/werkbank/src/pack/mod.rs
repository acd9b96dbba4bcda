//! Turns a directory, an archive or one file into an artifact, and says which files it holds.

mod archive;
mod git;
mod listing;
mod revision;
mod tarball;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use compliance_core::models::Source;
use tempfile::TempDir;
use werkbank_client::Client;

pub(crate) use self::revision::Revision;

/// Holds the files that packing makes, until it is dropped.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        let directory = tempfile::Builder::new().prefix("werkbank-").tempdir();
        Ok(Self(directory.context("cannot create a temporary directory: check TMPDIR")?))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

/// What is to be scanned, before it is packed.
#[derive(Clone)]
pub(crate) struct Contents {
    /// Where `files` can be read. For an archive, it has only the start of those that are told apart by content.
    pub root: PathBuf,
    /// Relative and sorted.
    pub files: Vec<PathBuf>,
    /// The archive or single file, which is uploaded as it is.
    whole: Option<PathBuf>,
    pub is_archive: bool,
}

impl Contents {
    /// `path` has no links in it.
    pub(crate) async fn of(path: PathBuf, data_dir: PathBuf, scratch: &Scratch) -> Result<Self> {
        let samples = scratch.path("samples");
        tokio::task::spawn_blocking(move || Self::read(&path, &data_dir, samples)).await?
    }

    fn read(path: &Path, data_dir: &Path, samples: PathBuf) -> Result<Self> {
        let metadata = fs::metadata(path).with_context(|| unreadable(path))?;
        if metadata.is_dir() {
            return Ok(Self::directory(path.to_owned(), listing::files(path, data_dir)?));
        }
        let (Some(parent), Some(name), true) = (path.parent(), path.file_name(), metadata.is_file()) else {
            bail!("{} is neither a file nor a directory", path.display());
        };
        if metadata.len() == 0 {
            bail!("cannot scan {}: the file is empty", path.display());
        }
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let entries =
            archive::entries(file, path, &samples).with_context(|| format!("cannot scan {}", path.display()))?;
        let (is_archive, whole) = (entries.is_some(), Some(path.to_owned()));
        Ok(match entries {
            Some(files) => Self { root: samples, files, whole, is_archive },
            None => Self { root: parent.to_owned(), files: vec![name.into()], whole, is_archive },
        })
    }

    fn directory(root: PathBuf, files: Vec<PathBuf>) -> Self {
        Self { root, files, whole: None, is_archive: false }
    }

    pub(crate) fn is_one_file(&self) -> bool {
        self.whole.is_some() && !self.is_archive
    }

    pub(crate) async fn upload(&self, client: &Client, scratch: &Scratch) -> Result<Source> {
        if let Some(path) = &self.whole {
            let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
            return Ok(Source::artifact(client.upload_artifact_file(path).await?.sha256, name));
        }
        let (contents, path) = (self.clone(), scratch.path("source.tar.gz"));
        let file = File::create(&path)?;
        tokio::task::spawn_blocking(move || tarball::write(&contents.root, &contents.files, file)).await??;
        Ok(Source::artifact(client.upload_artifact_file(&path).await?.sha256, None))
    }
}

/// Leaving it out would make its findings read as fixed.
fn unreadable(path: &Path) -> String {
    format!("cannot read {} (make it readable, or list it in .gitignore)", path.display())
}

fn create_file(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}

/// Whether `path` stays below the directory that it is joined to.
fn stays_inside(path: &Path) -> bool {
    use std::path::Component::{CurDir, Normal};

    path.components().all(|component| matches!(component, Normal(_) | CurDir))
}
