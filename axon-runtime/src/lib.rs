//! Runs AXON programs. Users depend on the `axon` crate, which re-exports this one.

mod call;
mod check;
#[cfg(feature = "sqlite")]
#[doc(hidden)]
pub mod database;
pub mod decode;
pub mod detect;
#[doc(hidden)]
pub mod digest;
pub mod document;
mod error;
mod escape;
mod executor;
pub mod files;
mod hooks;
#[cfg(feature = "sqlite")]
mod journal;
mod memo;
pub mod memory;
pub mod model;
mod program;
mod prompt;
pub mod providers;
pub mod quote;
pub mod recording;
mod results;
mod run;
pub mod testing;
pub mod trace;
mod typed;

pub use axon_core::value::{Citation, CitedFact, Speaker, Turn, Value};
pub use call::{Batch, Call, Partial, Row, Update, Updates, batch};
pub use error::{Error, ErrorKind, Failure, Level};
pub use executor::{Executor, Limits};
pub use hooks::{Answer, Escalation, Progress, Resolution, StepId, Warning};
#[cfg(feature = "sqlite")]
pub use journal::Journal;
pub use model::{ModelClient, ModelError, ModelRequest, ModelResponse, Usage, async_trait};
pub use program::{Flow, Inputs, Program};
pub use results::{
    Conflict, ExecutionResult, Position, RetryResult, StepResult, Traced, UnitResult,
    ValidationResult,
};
#[doc(hidden)]
#[cfg(feature = "remote")]
pub use run::remote;
pub use trace::Trace;
pub use typed::{
    Chunk, ConfidenceScore, Conversation, Document, EntityMap, FactualClaim, Opinion, OutOfRange,
    PartialFact, RankedClaim, ReasoningChain, ReportRisk, RiskScore, SentimentScore, Speculation,
    StructuredReport, Summary, Translation, Typed, Uncertain, Uncertainty,
};

/// For generated code and the `axon` crate. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::typed::glue::*;

    pub use axon_core::ir;
    pub use axon_core::value::{Text, Value};
    pub use serde;
    pub use serde_json::Value as Json;

    pub use crate::program::{EMPTY_TEXT, EmptyList, Module, Native};
    pub use crate::typed::{InRange, OutOfRange, Typed, foreign};
}
pub mod tools;
