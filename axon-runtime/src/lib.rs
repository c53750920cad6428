//! Runs AXON programs. Users depend on the `axon` crate, which re-exports this one.

pub mod model;
