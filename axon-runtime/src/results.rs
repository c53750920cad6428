//! What a run gives back besides its value.

use std::time::Duration;

use axon_core::value::{Citation, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::decode::Repair;
use crate::model::{ModelResponse, Usage};
use crate::{Error, Failure, StepId, Trace, Warning};

/// A flow's value, with how it came about.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Traced<T> {
    /// The value.
    pub value: T,
    /// Every event of the run, prompts and replies included.
    pub trace: Trace,
    /// What the run spent, failed attempts included.
    pub usage: Usage,
    /// The lowest confidence that a step reported. A step reports one only under a floor or a gate
    /// that reads it.
    pub confidence: Option<f64>,
    /// The verified quotes of every step.
    pub citations: Vec<Citation>,
    /// What was amiss.
    pub warnings: Vec<Warning>,
    /// Each step, in the order in which they finished.
    pub steps: Vec<StepResult>,
}

impl<T> Traced<T> {
    /// The result of the step of this name; of several, the last to finish.
    pub fn step(&self, name: &str) -> Option<&StepResult> {
        self.steps.iter().rfind(|result| result.step.name == name)
    }
}

/// The outcome of a program's `run` statements.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ExecutionResult {
    /// One for each `run`, in order. One that fails does not stop the next.
    pub unit_results: Vec<UnitResult>,
    /// The events of them all.
    pub trace: Trace,
    /// How long they took.
    pub duration: Duration,
}

impl ExecutionResult {
    /// Whether every `run` succeeded.
    pub fn success(&self) -> bool {
        self.unit_results.iter().all(|unit| unit.result.is_ok())
    }

    /// What they spent together.
    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.unit_results.iter().for_each(|unit| total += unit.usage);
        total
    }
}

/// The outcome of one `run`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnitResult {
    /// The flow.
    pub flow_name: String,
    /// Its value, or why it has none.
    pub result: Result<Value, Error>,
    /// Each step that finished, in the order in which they did.
    pub step_results: Vec<StepResult>,
    /// What was amiss.
    pub warnings: Vec<Warning>,
    /// What it spent.
    pub usage: Usage,
    /// How long it took.
    pub duration: Duration,
}

/// The outcome of one step.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct StepResult {
    /// The step.
    pub step: StepId,
    /// Its value.
    pub value: Value,
    /// The model's last reply.
    pub response: Option<ModelResponse>,
    /// The model's own report of its confidence.
    pub confidence: Option<f64>,
    /// Its verified quotes.
    pub citations: Vec<Citation>,
    /// Its reasoning, under `show_work` or an anchor that requires `step_by_step`.
    pub reasoning: Option<Json>,
    /// Where the sources of a weave disagree.
    pub conflicts: Vec<Conflict>,
    /// How the last attempt fared.
    pub validation: ValidationResult,
    /// How the earlier attempts fared.
    pub retry_info: RetryResult,
    /// How long it took.
    pub duration: Duration,
}

/// How a step's last attempt fared.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ValidationResult {
    /// The checks that it failed. There are some only if the program let the step go on, with
    /// `warn`, `log`, `fallback` or `escalate`.
    pub violations: Vec<Failure>,
    /// What was mended in the reply's form.
    pub repairs: Vec<Repair>,
}

impl ValidationResult {
    /// Whether it passed every check.
    pub fn is_valid(&self) -> bool {
        self.violations.is_empty()
    }
}

/// How a step's earlier attempts fared.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct RetryResult {
    /// The failures of each attempt that was followed by another.
    pub failed: Vec<Vec<Failure>>,
}

impl RetryResult {
    /// The attempts in all.
    pub fn attempts(&self) -> u32 {
        self.failed.len() as u32 + 1
    }
}

/// A point on which the sources of a weave disagree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    /// The point. Under `synthesise`, the model's account of the disagreement.
    pub topic: String,
    /// What the sources say; empty under `synthesise`.
    pub positions: Vec<Position>,
}

/// What some of a weave's sources say on a point.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The claim.
    pub claim: String,
    /// The sources that back it.
    pub sources: Vec<String>,
    /// Whether it went into the result.
    #[serde(default)]
    pub kept: bool,
}
