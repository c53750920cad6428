//! Runs AXON programs. Users depend on the `axon` crate, which re-exports this one.

pub mod decode;
pub mod detect;
pub mod document;
pub mod model;
pub mod providers;
pub mod quote;
