//! Signatures and identifiers.

use axon_runtime::digest::hex;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

/// HMAC-SHA256.
pub fn sign(secret: &str, bytes: &[u8]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("any length of key will do");
    hex(&mac.chain_update(bytes).finalize().into_bytes())
}

/// Equality, in a time that does not tell where two secrets differ.
pub fn same(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}

/// 122 bits from the system's source of randomness.
pub fn uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}
