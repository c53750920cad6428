//! What a run shows to the caller's code: progress, answers to check, and escalations.

use std::fmt;
use std::time::Duration;

use axon_core::ir::Str;
use axon_core::value::Value;
use serde::{Deserialize, Serialize};

use crate::error::summarise;
use crate::{Error, Failure, Typed};

/// One execution of a step.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StepId {
    /// The flow that declares it.
    #[serde(rename = "flow_name")]
    pub flow: Str,
    /// Its name.
    #[serde(rename = "step_name")]
    pub name: Str,
    /// The loop items and `apply` steps that it runs inside, each followed by `/`, as in
    /// `for[2]/Review/`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub within: String,
}

impl fmt::Display for StepId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.within, self.name)
    }
}

/// News of a step. It displays as a line for a person to read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// Its inputs are ready.
    Started(StepId),
    /// An attempt failed its checks, and another follows.
    Retrying {
        /// The step.
        step: StepId,
        /// The attempt that follows, from 2.
        attempt: u32,
        /// What was wrong.
        failures: Vec<Failure>,
    },
    /// Its value passed.
    Finished {
        /// The step.
        step: StepId,
        /// How long it took.
        duration: Duration,
    },
    /// Something is amiss, but the run goes on.
    Warning(Warning),
}

/// Something amiss in a run that went on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Warning {
    /// The step; its name is empty for the flow as a whole.
    pub step: StepId,
    /// What is amiss.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.step.name {
            "" => write!(f, "warning: flow {}: {}", self.step.flow, self.message),
            _ => write!(f, "warning: step {}: {}", self.step, self.message),
        }
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started(step) => write!(f, "{step}: started"),
            Self::Retrying { step, attempt, failures } => {
                write!(f, "{step}: attempt {attempt}, because {}", summarise(failures))
            }
            Self::Finished { step, duration } => write!(f, "{step}: done in {duration:.1?}"),
            Self::Warning(warning) => warning.fmt(f),
        }
    }
}

/// A model's answer, for a checker to decide on. Under `reject`, it may also be the arguments that
/// the model gives a tool.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer<'a> {
    /// The step that gave it.
    pub step: &'a StepId,
    /// The value.
    pub value: &'a Value,
    /// All the text in the value and in any work that it shows, a line apart.
    pub text: &'a str,
}

/// A case for the handler of [`Executor::on_escalation`](crate::Executor::on_escalation).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Escalation {
    /// The step; its name is empty under a flow's `on_failure`.
    pub step: StepId,
    /// The last value of the right type, if there was one.
    pub value: Option<Value>,
    /// The error that the run would end with; `None` for a `human_review` of a value that passed.
    pub error: Option<Error>,
}

/// The handler's decision.
#[derive(Debug, Clone)]
pub enum Resolution {
    /// Go on with the value. If there is none, the run fails.
    Accept,
    /// Go on with this value, which must be of the step's or flow's type.
    Replace(Value),
    /// Fail, for this reason. After a review, the model is told and tries again if it may.
    Reject(String),
}

impl Resolution {
    /// Goes on with a Rust value.
    pub fn replace(value: impl Typed) -> Self {
        Self::Replace(value.to_value())
    }
}
