//! Hashes of data, for the trace's chain and for the names of stored replies.

use std::io;

use serde::Serialize;
use sha2::{Digest, Sha256};

struct Hasher(Sha256);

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
    let mut hasher = Hasher(Sha256::new());
    // The hasher takes every write and our keys are all strings, so this cannot fail.
    let _ = serde_json::to_writer(&mut hasher, data);
    hex(&hasher.0.finalize())
}

/// The SHA-256 of some bytes, in hex.
pub(crate) fn digest_bytes(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

fn hex(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}
