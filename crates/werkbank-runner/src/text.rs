//! Reads text as people save it.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Decodes UTF-8 or UTF-16, with or without a byte order mark, and takes anything else as Windows-1252.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let encoding: &Encoding = match bytes {
        [1..=0x7f, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, ..] => UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    // A byte order mark overrides the guess.
    encoding.decode(bytes).0.into_owned()
}
