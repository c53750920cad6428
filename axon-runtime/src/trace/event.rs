//! The events of a trace.

use axon_core::value::Citation;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::model::{Purpose, Role, Stop, ToolCall, Usage};
use crate::{Conflict, Failure};

/// Something that happened in a step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event_type", content = "data", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
#[non_exhaustive]
pub enum Event {
    /// The step's inputs are ready; `after` names the steps that it waited for.
    StepStart { after: Vec<String> },
    /// The step ended, with a value or an error.
    StepEnd { duration_ms: f64, value: Json, citations: Vec<Citation>, error: Option<String> },
    /// A request went to a model.
    ModelCall { model: String, purpose: Purpose, attempt: u32, messages: Vec<TracedMessage> },
    /// Its reply came; `stored` if from the folder of `effort: strict`.
    ModelResponse {
        duration_ms: f64,
        model: String,
        content: String,
        tool_calls: Vec<ToolCall>,
        stop: Stop,
        usage: Usage,
        stored: bool,
    },
    /// An anchor looked at an answer.
    AnchorCheck { anchor: String },
    /// It passed.
    AnchorPass { anchor: String },
    /// It did not.
    AnchorBreach { anchor: String, failures: Vec<Failure> },
    /// An attempt met its type and its gates, after these repairs to its form.
    ValidationPass { repairs: Vec<String> },
    /// It did not.
    ValidationFail { failures: Vec<Failure> },
    /// Another attempt begins, after a wait.
    RetryAttempt { attempt: u32, wait_ms: f64, failures: Vec<Failure> },
    /// The first attempt failed, and there may be this many in all.
    RefineStart { max_attempts: u32 },
    /// A tool is called, with arguments that have passed their types.
    ToolCall { tool: String, arguments: Json },
    /// It ended, with a result or an error; `stub` if it did not really run.
    ToolResult { tool: String, duration_ms: f64, result: Json, error: Option<String>, stub: bool },
    /// A model's call was not made: the step has no such tool, or the arguments fail a check.
    ToolRefused { tool: String, reason: String },
    /// A `recall` found this many entries.
    MemoryRead { memory: String, query: String, entries: usize },
    /// A `remember` stored this many entries.
    MemoryWrite { memory: String, entries: usize },
    /// A reported confidence was held against a floor.
    ConfidenceCheck { confidence: Option<f64>, floor: f64, passed: bool },
    /// A step reasoned by this strategy's template.
    Strategy { name: String, template_version: u32, depth: u32 },
    /// A weave was composed; `audit` is `weave:<target>:composed`.
    WeaveComposed {
        audit: String,
        sources: Vec<WeaveSource>,
        rule: String,
        conflicts: Vec<Conflict>,
    },
    /// The flow as a whole ended with this error.
    FlowFailed { error: String },
    /// The model declined to answer.
    Declined { reason: String },
    /// Something was amiss, and the run went on.
    Warning { message: String },
    /// A `log` action.
    Log { message: String },
    /// The escalation handler was asked, and said `accept`, `replace` or `reject`.
    Escalation { resolution: String },
}

/// A message of a prompt. [`Trace::text_of`](super::Trace::text_of) gives its text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TracedMessage {
    /// Whose turn it is.
    pub role: Role,
    /// Its text, in pieces.
    pub parts: Vec<TracedPart>,
}

/// A piece of a message.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TracedPart {
    /// Text.
    Text(String),
    /// An index into [`Trace::texts`](super::Trace::texts).
    Shared(usize),
}

/// A source of a weave.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WeaveSource {
    /// Its name.
    pub name: String,
    /// The seed that it was sampled with, where the provider has one.
    pub seed: Option<u64>,
}
