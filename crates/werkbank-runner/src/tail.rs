//! The end of a program's output, which is where it says why it failed.

/// The last `max_bytes` of a program's output, from the start of a line where there is one.
pub(crate) fn ending(bytes: &[u8], max_bytes: usize) -> &[u8] {
    let Some(start) = bytes.len().checked_sub(max_bytes).filter(|start| *start > 0) else { return bytes };
    let end = &bytes[start..];
    end.trim_ascii_end().iter().position(|byte| *byte == b'\n').map_or(end, |at| &end[at + 1..])
}

/// Keeps the end of a stream of any length.
#[derive(Debug)]
pub(crate) struct Tail {
    bytes: Vec<u8>,
    max_bytes: usize,
}

impl Tail {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { bytes: Vec::new(), max_bytes }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > 2 * self.max_bytes {
            // One byte too many stays, by which `ending` knows that the first line is incomplete.
            self.bytes.drain(..self.bytes.len() - self.max_bytes - 1);
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        ending(&self.bytes, self.max_bytes)
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).trim().to_owned()
    }
}
