//! Hashes of data, for the trace's chain and for the names of stored replies.

use std::io;

use ring::digest::{Context, SHA256};
use serde::Serialize;

struct Hasher(Context);

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The SHA-256 of the compact JSON of some data, in hex.
pub(crate) fn digest(data: &impl Serialize) -> String {
    let mut hasher = Hasher(Context::new(&SHA256));
    // The hasher takes every write and our keys are all strings, so this cannot fail.
    let _ = serde_json::to_writer(&mut hasher, data);
    hex(hasher.0.finish().as_ref())
}

/// The SHA-256 of some bytes, in hex.
pub fn digest_bytes(bytes: &[u8]) -> String {
    hex(ring::digest::digest(&SHA256, bytes).as_ref())
}

/// Bytes in lower-case hex.
pub fn hex(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}
