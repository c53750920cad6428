//! Why a run failed.

use std::fmt;

use axon_core::eval::Violation;
use serde::{Deserialize, Serialize};

use crate::document::DocumentError;
use crate::model::{ModelError, ModelFault, Usage};
use crate::{OutOfRange, Trace};

/// A failed run. It names its flow and step, and keeps the usage so far.
#[derive(Clone)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Details {
    pub kind: ErrorKind,
    pub level: u8,
    pub message: String,
    pub flow: String,
    pub step: String,
    pub raised: Option<String>,
    pub attempts: u32,
    pub failures: Vec<Failure>,
    pub last_reply: Option<String>,
    pub usage: Usage,
    #[serde(skip)]
    pub trace: Option<Trace>,
}

/// The kinds of failed run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value failed its type or a gate, with no retry to mend it.
    Validation,
    /// An argument is missing, too large, of the wrong type, or against its type's rules.
    Input,
    /// The model's confidence was under the floor, with no retry to mend it.
    Confidence,
    /// The model declined: the inputs hold no answer, or a `refuse_if` applies.
    Declined,
    /// An anchor was breached, and it raises an error of its own or there was no retry.
    AnchorBreach,
    /// Every attempt failed; [`Error::failures`] says how the last did.
    RefineExhausted,
    /// The call to the model failed.
    Model(ModelFault),
    /// The reply ran out of tokens.
    CutOff,
    /// The provider refused the request.
    Refused,
    /// The run has spent its tokens or its calls.
    BudgetSpent,
    /// A tool failed.
    Tool,
    /// A memory, or a file that the run keeps, could not be read or written.
    Storage,
    /// The journal shows that the step has called a tool that changes something, and has no
    /// result for it as it now stands. The step was not run again.
    EffectNotRepeated,
    /// An expression had no value: a division by zero, an overflow, an index out of range.
    Evaluation,
    /// The run lacks something that it needs, such as a model, a tool or a checker.
    Setup,
    /// The signal given to [`Executor::with_stop`](crate::Executor::with_stop) came.
    Stopped,
    /// A deadline passed.
    Timeout,
}

/// The six levels that the kinds of error fall into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// A value is not what its type says.
    Validation = 1,
    /// The model was not sure enough, or declined.
    Confidence,
    /// An anchor was breached.
    AnchorBreach,
    /// Retries ran out.
    RefineExhausted,
    /// A model, a tool or the set-up failed.
    Runtime,
    /// Time ran out.
    Timeout,
}

impl ErrorKind {
    /// Its level.
    pub fn level(self) -> Level {
        match self {
            Self::Validation | Self::Input => Level::Validation,
            Self::Confidence | Self::Declined => Level::Confidence,
            Self::AnchorBreach => Level::AnchorBreach,
            Self::RefineExhausted => Level::RefineExhausted,
            Self::Timeout | Self::Model(ModelFault::Timeout) => Level::Timeout,
            _ => Level::Runtime,
        }
    }
}

/// One check that an attempt failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// `Validation`, `Confidence` or `AnchorBreach`.
    pub kind: ErrorKind,
    /// The anchor whose check it was.
    pub anchor: Option<String>,
    /// Where in the value, such as `risks[2].score`; empty for the whole.
    pub path: String,
    /// What was wrong.
    pub message: String,
}

impl Failure {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, anchor: None, path: String::new(), message: message.into() }
    }

    pub(crate) fn of_anchor(self, anchor: &str) -> Self {
        Self { anchor: Some(anchor.to_owned()), ..self }
    }
}

impl From<Violation> for Failure {
    fn from(violation: Violation) -> Self {
        Self { path: violation.path, ..Self::new(ErrorKind::Validation, violation.message) }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(anchor) = &self.anchor {
            write!(f, "anchor {anchor}: ")?;
        }
        if !self.path.is_empty() {
            write!(f, "`{}`: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

/// Failures on one line; a long list is cut.
pub(crate) fn summarise(failures: &[Failure]) -> String {
    const SHOWN: usize = 5;
    let mut lines: Vec<_> = failures.iter().take(SHOWN).map(Failure::to_string).collect();
    if failures.len() > SHOWN {
        lines.push(format!("and {} more", failures.len() - SHOWN));
    }
    lines.join("; ")
}

impl Error {
    /// An error that no flow or step has been blamed for yet.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            level: kind.level() as u8,
            message: message.into(),
            flow: String::new(),
            step: String::new(),
            raised: None,
            attempts: 0,
            failures: Vec::new(),
            last_reply: None,
            usage: Usage::default(),
            trace: None,
        }))
    }

    /// An error that is these failures.
    pub(crate) fn failed(kind: ErrorKind, failures: Vec<Failure>) -> Self {
        let mut error = Self::new(kind, summarise(&failures));
        error.0.failures = failures;
        error
    }

    /// Names the flow and step, unless an inner one is named already.
    pub(crate) fn at(mut self, flow: &str, step: &str) -> Self {
        if self.0.flow.is_empty() {
            self.0.flow = flow.to_owned();
        }
        if self.0.step.is_empty() && self.0.flow == flow {
            self.0.step = step.to_owned();
        }
        self
    }

    pub(crate) fn raising(mut self, name: Option<&str>) -> Self {
        self.0.raised = name.map(str::to_owned).or(self.0.raised);
        self
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The level of its kind.
    pub fn level(&self) -> Level {
        self.0.kind.level()
    }

    /// What happened. For a declined answer, the anchor's `unknown_response` if there is one.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The flow that failed; empty if none had been chosen.
    pub fn flow(&self) -> &str {
        &self.0.flow
    }

    /// The step that failed; empty if the flow failed before its first.
    pub fn step(&self) -> &str {
        &self.0.step
    }

    /// The `E` of the program's `raise E`.
    pub fn raised(&self) -> Option<&str> {
        self.0.raised.as_deref()
    }

    /// How many attempts the step made.
    pub fn attempts(&self) -> u32 {
        self.0.attempts
    }

    /// The checks that the last attempt failed.
    pub fn failures(&self) -> &[Failure] {
        &self.0.failures
    }

    /// The step's last reply. It failed its checks, so it is not fit to show to users.
    pub fn last_reply(&self) -> Option<&str> {
        self.0.last_reply.as_deref()
    }

    /// What the run had spent.
    pub fn usage(&self) -> Usage {
        self.0.usage
    }

    /// The trace so far, if the run was traced.
    pub fn trace(&self) -> Option<&Trace> {
        self.0.trace.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.flow(), self.step()) {
            ("", _) => {}
            (flow, "") => write!(f, "flow {flow}: ")?,
            (flow, step) => write!(f, "flow {flow}, step {step}: ")?,
        }
        if let Some(name) = self.raised() {
            write!(f, "{name}: ")?;
        }
        match self.kind() {
            ErrorKind::Declined => f.write_str("declined: ")?,
            ErrorKind::RefineExhausted => write!(f, "all {} attempts failed: ", self.attempts())?,
            _ => {}
        }
        f.write_str(self.message())
    }
}

/// Short, since `main` and `unwrap` print it, and without the unchecked reply.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} [{:?}]", self.kind())
    }
}

impl std::error::Error for Error {}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::deserialize(deserializer).map(Self)
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::new(ErrorKind::Model(error.fault), error.message)
    }
}

impl From<DocumentError> for Error {
    fn from(error: DocumentError) -> Self {
        Self::new(ErrorKind::Input, error.to_string())
    }
}

impl From<OutOfRange> for Error {
    fn from(error: OutOfRange) -> Self {
        Self::new(ErrorKind::Input, error.to_string())
    }
}
