//! Lists an archive, to choose scanners for it and to refuse a bad one before anything is stored.
//!
//! The runner unpacks it, and trusts nothing that was checked here.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use werkbank_runner::{Packing, first_block, is_named_as_archive};

use super::{create_file, stays_inside};
use crate::units::GIB;

const BROKEN: &str = "the archive is broken or cut off; pack it again";

/// Past these, the list is left unfinished: whether so much may be unpacked is the runner's setting.
const MAX_FILES: usize = 500_000;
const MAX_BYTES: u64 = 10 * GIB;

/// A PLC project is XML, and only its start tells it from other XML.
const SAMPLE_BYTES: u64 = 16 * 1024;
const MAX_SAMPLES: usize = 1_000;

/// The files in it, or `None` if it is no archive. The start of each XML file is written below `samples`.
pub(super) fn entries(mut file: File, path: &Path, samples: &Path) -> Result<Option<Vec<PathBuf>>> {
    let mut list = List { samples, sampled: 0, bytes: 0, files: Vec::new() };
    let head = first_block(&mut file)?;
    file.rewind()?;
    let (packing, named_as_one) = (Packing::of(&head), is_named_as_archive(&path.to_string_lossy()));
    if is_tar(&head, named_as_one) {
        list.tar(BufReader::new(file))?;
    } else if packing == Packing::Zip {
        list.zip(file)?;
    } else if packing == Packing::Gzip {
        let mut content = MultiGzDecoder::new(file);
        let head = first_block(&mut content).context(BROKEN)?;
        let mut content = head.as_slice().chain(content);
        if is_tar(&head, named_as_one) {
            list.tar(content)?;
        } else {
            list.file(path.file_stem().unwrap_or_default().into(), 0, &mut content)?;
        }
    } else if packing == Packing::Unsupported {
        bail!("this kind of archive is not read; use tar, tar.gz or zip");
    } else {
        ensure!(!named_as_one, BROKEN);
        return Ok(None);
    }
    list.files.sort();
    Ok(Some(list.files))
}

/// The oldest form of tar has no magic word.
fn is_tar(head: &[u8], named_as_one: bool) -> bool {
    matches!(head.get(257..263), Some(b"ustar\0" | b"ustar "))
        || (named_as_one && head.len() == 512 && tar::Header::from_byte_slice(head).cksum().is_ok())
}

struct List<'a> {
    samples: &'a Path,
    sampled: usize,
    bytes: u64,
    files: Vec<PathBuf>,
}

impl List<'_> {
    fn is_full(&self) -> bool {
        self.files.len() > MAX_FILES || self.bytes > MAX_BYTES
    }

    fn file(&mut self, name: PathBuf, size: u64, content: &mut dyn Read) -> Result<()> {
        ensure!(stays_inside(&name), "the archive's entry {name:?} points outside its directory; pack relative paths");
        let name: PathBuf = name.components().filter(|part| part.as_os_str() != ".").collect();
        if name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"))
            && self.sampled < MAX_SAMPLES
            && let Ok(mut sample) = create_file(&self.samples.join(&name))
        {
            io::copy(&mut content.take(SAMPLE_BYTES), &mut sample).context(BROKEN)?;
            self.sampled += 1;
        }
        self.bytes = self.bytes.saturating_add(size);
        self.files.push(name);
        Ok(())
    }

    fn tar(&mut self, content: impl Read) -> Result<()> {
        let mut archive = tar::Archive::new(content);
        let mut long_name = None;
        // Raw, because the tar crate would read a long name into memory whatever size it claims.
        for entry in archive.entries().context(BROKEN)?.raw(true) {
            let mut entry = entry.context(BROKEN)?;
            let (kind, size) = (entry.header().entry_type(), entry.size());
            if kind.is_gnu_longname() || kind.is_pax_local_extensions() {
                let mut text = Vec::new();
                (&mut entry).take(1 << 20).read_to_end(&mut text).context(BROKEN)?;
                let mut extensions = tar::PaxExtensions::new(&text).flatten();
                let path = extensions.find(|field| field.key_bytes() == b"path").map(|field| field.value_bytes());
                let name = if kind.is_gnu_longname() { text.split(|byte| *byte == 0).next() } else { path };
                long_name = name.map(super::git::path).or(long_name);
            } else if kind.is_file() || kind.is_hard_link() || kind.is_contiguous() {
                let name = long_name.take().unwrap_or_else(|| super::git::path(&entry.header().path_bytes()));
                self.file(name, size, &mut entry)?;
            } else if kind.is_symlink() {
                let name = long_name.take().unwrap_or_else(|| super::git::path(&entry.header().path_bytes()));
                // A long target is cut off in the header. That is left to the runner, which checks every link.
                let target = super::git::path(&entry.header().link_name_bytes().unwrap_or_default());
                let climbs = target.components().take_while(|part| part.as_os_str() == "..").count();
                ensure!(
                    target.is_relative() && climbs < name.components().filter(|part| part.as_os_str() != ".").count(),
                    "the archive's link {name:?} points outside its directory; pack it without that link"
                );
            } else if kind.is_gnu_sparse() {
                // Raw reading cannot step over one.
                break;
            } else if !kind.is_gnu_longlink() {
                long_name = None;
            }
            if self.is_full() {
                break;
            }
        }
        Ok(())
    }

    fn zip(&mut self, file: File) -> Result<()> {
        let mut archive = zip::ZipArchive::new(BufReader::new(file)).context(BROKEN)?;
        for index in 0..archive.len().min(MAX_FILES) {
            let mut entry = archive.by_index(index).context(BROKEN)?;
            if entry.is_file() {
                self.file(entry.name().replace('\\', "/").into(), 0, &mut entry)?;
            }
        }
        Ok(())
    }
}
