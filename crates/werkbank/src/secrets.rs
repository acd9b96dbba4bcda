//! Secrets come from the variable `NAME`, or from the file that `NAME_FILE` names. A flag would show in `ps`.

use std::{env, fs, path::Path};

use anyhow::{Context, Result, bail};
use werkbank_service::Secret;

pub(crate) const CUSTOMER_TOKEN: &str = "WERKBANK_TOKEN";
pub(crate) const RUNNER_TOKEN: &str = "WERKBANK_RUNNER_TOKEN";
/// The server also takes this one, while runners move to a new token.
pub(crate) const PREVIOUS_RUNNER_TOKEN: &str = "WERKBANK_RUNNER_TOKEN_PREVIOUS";
pub(crate) const ADMIN_TOKEN: &str = "ADMIN_API_TOKEN";

/// `None` if it is unset or blank.
pub(crate) fn read(name: &str) -> Result<Option<Secret>> {
    let direct = env::var_os(name).and_then(|value| Secret::new(&value.to_string_lossy()));
    let Some(path) = env::var_os(format!("{name}_FILE")).filter(|path| !path.is_empty()) else { return Ok(direct) };
    if direct.is_some() {
        bail!("both {name} and {name}_FILE are set: unset one");
    }
    let bytes = fs::read(&path).with_context(|| format!("cannot read {name}_FILE ({})", Path::new(&path).display()))?;
    Ok(Secret::new(&decode(&bytes)))
}

/// `purpose` finishes the sentence "set NAME to …".
pub(crate) fn require(name: &str, purpose: &str) -> Result<Secret> {
    read(name)?.with_context(|| format!("set {name} to {purpose}, or {name}_FILE to a file that holds it"))
}

/// Windows tools save UTF-16, or UTF-8 with a byte order mark.
fn decode(bytes: &[u8]) -> String {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_saved_on_windows_holds_the_same_secret() {
        for saved in [&b"ab"[..], b"\xef\xbb\xbfab", b"\xff\xfea\0b\0", b"\xfe\xff\0a\0b"] {
            assert_eq!(decode(saved), "ab");
        }
    }
}
