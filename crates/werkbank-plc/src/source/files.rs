//! Finds the PLC files under a directory and decodes them.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::limits;

/// How much of an XML file is read to tell whether it is a PLCopen project.
const SNIFF_BYTES: u64 = 16 << 10;

pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Whether `path` is a Structured Text file or a PLCopen XML project, or a directory with one in it.
pub fn holds_program(path: &Path) -> bool {
    if path.is_dir() {
        return !discover(path, &AtomicBool::new(false)).files.is_empty();
    }
    has_extension(path, "st")
        || has_extension(path, "xml") && read_start(path, SNIFF_BYTES).is_ok_and(|start| is_plcopen(&decode(&start)))
}

fn is_plcopen(start: &str) -> bool {
    let opens_project = start.contains("<project") || start.contains(":project");
    opens_project && (start.contains("plcopen.org/xml/tc6") || start.contains("<pous"))
}

fn read_start(path: &Path, bytes: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would block for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut start = Vec::new();
    File::open(path)?.take(bytes).read_to_end(&mut start)?;
    Ok(start)
}

pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = read_start(path, limits::FILE_BYTES + 1)?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB; split it", limits::FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// UTF-8, UTF-16 or Windows-1252 with any line ending, as text with `\n`.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let encoding = match (Encoding::for_bom(bytes), bytes) {
        (Some((encoding, _)), _) => encoding,
        (None, [1..=255, 0, ..]) => UTF_16LE,
        (None, [0, 1..=255, ..]) => UTF_16BE,
        (None, _) if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        (None, _) => WINDOWS_1252,
    };
    encoding.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// What a walk found, each under its path relative to the root, in the order of those paths.
#[derive(Default)]
pub(crate) struct Found {
    pub files: Vec<(String, PathBuf)>,
    pub unreadable: Vec<(String, io::Error)>,
}

/// Links are not followed: scanned code must not lead us out of its directory.
pub(crate) fn discover(root: &Path, cancel: &AtomicBool) -> Found {
    let mut found = Found::default();
    if root.is_file() {
        let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        found.files.extend(holds_program(root).then(|| (name, root.to_owned())));
        return found;
    }
    let mut directories = vec![(String::new(), root.to_owned())];
    while let Some((prefix, directory)) = directories.pop().filter(|_| !cancel.load(Ordering::Relaxed)) {
        let entries = match fs::read_dir(&directory) {
            Ok(entries) => entries,
            Err(error) => {
                found.unreadable.push((if prefix.is_empty() { ".".to_owned() } else { prefix }, error));
                continue;
            }
        };
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && name != ".git" => {
                    directories.push((format!("{prefix}{name}/"), entry.path()));
                }
                // macOS archives hold a binary `._name` beside each file.
                Ok(kind) if kind.is_file() && !name.starts_with("._") && holds_program(&entry.path()) => {
                    found.files.push((format!("{prefix}{name}"), entry.path()));
                }
                _ => {}
            }
        }
    }
    found.files.sort();
    found.unreadable.sort_by(|a, b| a.0.cmp(&b.0));
    found
}
