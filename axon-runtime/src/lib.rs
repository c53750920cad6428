//! Runs AXON programs. Users depend on the `axon` crate, which re-exports this one.

pub mod decode;
pub mod detect;
mod digest;
pub mod document;
pub mod files;
pub mod model;
pub mod providers;
pub mod quote;
pub mod recording;
