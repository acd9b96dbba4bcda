//! Tells how a file is packed. The command line asks too, so that it refuses early what a runner would refuse.

use std::io::{self, Read};

pub(super) const BLOCK: usize = 512;
const OTHER_COMPRESSIONS: [&[u8]; 5] = [b"\xfd7zXZ\0", b"BZh91AY", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a"];

/// What a file's first bytes say. Rule out tar first: it starts with a file's name, which can be anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Zip,
    Gzip,
    /// Compressed in a way that is not read.
    Unsupported,
    Plain,
}

impl Packing {
    pub fn of(head: &[u8]) -> Self {
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0x1f, 0x8b, ..] => Self::Gzip,
            _ if OTHER_COMPRESSIONS.iter().any(|magic| head.starts_with(magic)) => Self::Unsupported,
            _ => Self::Plain,
        }
    }
}

/// As much as a tar header takes, or all of a shorter file.
pub fn first_block(content: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    content.take(BLOCK as u64).read_to_end(&mut head).map(|_| head)
}

pub fn is_named_as_archive(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [".tar", ".tgz", ".tar.gz", ".zip"].iter().any(|ending| name.ends_with(ending))
}
