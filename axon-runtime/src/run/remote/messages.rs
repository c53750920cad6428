//! What callers and workers send each other. None of it has a place for a key.

use axon_core::ir::{Binding, Effort, FlowId, GraphId, PersonaId, Slot};
use axon_core::value::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::super::finished::Finished;
use super::super::judge::Stake;
use crate::memory::StoredValue;
use crate::{Error, ErrorKind, Executor, Failure, Limits, StepId, Usage};

/// What a job and each of its tasks run under.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Terms {
    pub flow: FlowId,
    pub binding: Binding,
    pub session: String,
    pub limits: Limits,
    pub token_budget: Option<u64>,
}

impl Terms {
    pub fn apply(&self, executor: &Executor) -> Executor {
        executor.clone().changed(|settings| {
            settings.session = self.session.as_str().into();
            settings.stores.has_one_user = false;
            settings.limits = self.limits;
            settings.token_budget =
                self.token_budget.into_iter().chain(settings.token_budget).min();
            (settings.journal, settings.remote, settings.deadline, settings.stop) =
                Default::default();
            // Warnings go back to the caller, and not to the worker's standard error.
            settings.observer.get_or_insert_with(|| std::sync::Arc::new(|_| {}));
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub terms: Terms,
    pub args: Vec<StoredValue>,
    pub is_traced: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub result: Result<StoredValue, Error>,
    pub usage: Usage,
    pub warnings: Vec<(StepId, String)>,
    /// The calls that may have changed something.
    pub effects: Vec<String>,
    /// Empty unless the job is traced.
    pub steps: Vec<(StepId, Finished)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub terms: Terms,
    /// By the whole run, when the task was sent.
    pub spent: Usage,
    pub site: StepId,
    pub persona: Option<PersonaId>,
    pub effort: Option<Effort>,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Work {
    /// Gives a [`Finished`].
    Step(StepWork),
    /// Gives a [`Verdicts`]. Each question is its rule, subject, path and stake.
    Judge(Vec<(String, StoredValue, String, Stake)>),
    /// Gives an optional [`Decision`].
    Escalate { value: Option<StoredValue>, error: Option<Error> },
    /// Adds the run to its context's history, and gives nothing.
    AddToHistory { args: Vec<StoredValue>, value: StoredValue },
}

#[derive(Serialize, Deserialize)]
pub(super) struct StepWork {
    pub flow: FlowId,
    pub graph: GraphId,
    pub node: usize,
    pub binding: Binding,
    pub feedback: Vec<Failure>,
    pub slots: Vec<(Slot, StoredValue)>,
}

pub(super) type Verdicts = Vec<(Stake, Failure)>;

#[derive(Serialize, Deserialize)]
pub(super) enum Decision {
    Accept,
    Replace(StoredValue),
    Reject(String),
}

/// What came of a task, and what it added to the state of its run.
#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    pub result: Result<Json, Error>,
    pub usage: Usage,
    pub changes: u64,
    pub effects: Vec<String>,
    pub warnings: Vec<String>,
    pub judged: Vec<String>,
}

pub(super) fn encode(message: &impl Serialize) -> Json {
    // Every key is a string, so this cannot fail.
    serde_json::to_value(message).unwrap_or_default()
}

pub(super) fn decode<T: DeserializeOwned>(message: Json) -> Result<T, Error> {
    serde_json::from_value(message).map_err(|why| {
        Error::new(ErrorKind::Storage, format!("a message between workers is unfit: {why}"))
    })
}

pub(super) fn store_all(values: &[Value]) -> Vec<StoredValue> {
    values.iter().map(StoredValue::with_files).collect()
}

pub(super) fn restore_all(values: Vec<StoredValue>) -> Result<Vec<Value>, Error> {
    values.into_iter().map(Value::try_from).collect()
}
