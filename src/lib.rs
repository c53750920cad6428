//! Typed flows for language models: checked when you build, and verified when they run.

mod ambient;
mod choose;
mod compile;
mod macros;
pub mod memory;

pub use ambient::forbid_executor_from_env;
pub use axon_core::{diagnostic, ir};
#[cfg(feature = "local")]
pub use axon_local::LocalModel;
pub use axon_runtime::decode::Repair;
pub use axon_runtime::document::DocumentError;
pub use axon_runtime::providers::{Fallback, HostedModel, Provider};
pub use axon_runtime::*;
#[cfg(feature = "temporal")]
pub use axon_temporal::Temporal;
pub use choose::{model, model_from_env, model_from_env_or_local};
pub use compile::{CompileError, compile, compile_file};

/// For generated code and the `axon` program. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use axon_macros::{include, inline};
    pub use axon_runtime::__private::*;

    pub use crate::ambient::last_resort;
    pub use crate::compile::program;
    pub use crate::memory::default_embedder;
}
