//! What one attempt at a step made, and what is wrong with it.

use axon_core::eval::Violation;
use axon_core::ir::{Retry, Str};
use axon_core::value::Value;

use super::judge::Question;
use crate::{Failure, StepResult};

#[derive(Default)]
pub(super) struct Draft {
    /// The value, as long as it is known to be of the step's type.
    pub value: Option<Value>,
    pub failures: Vec<Failure>,
    /// What is left for the judge.
    pub questions: Vec<Question>,
    /// Whether another attempt is ruled out: the model declined, or something has been changed.
    pub is_last: bool,
    /// The error name of a gate's `raise`, with the rule that led to it.
    pub raise: Option<(Str, Failure)>,
    /// The policy of a gate's `refine(…)`.
    pub policy: Option<Retry>,
    /// Warnings of gates, which count only if the draft is kept.
    pub warnings: Vec<String>,
    /// All that is known of it but its value.
    pub result: StepResult,
}

impl Draft {
    pub fn of(value: Value) -> Self {
        Self { value: Some(value), ..Self::default() }
    }

    /// Records that the value is not of the step's type, so that no policy may keep it.
    pub fn spoil(&mut self, violations: impl IntoIterator<Item = Violation>) {
        for violation in violations {
            self.failures.push(violation.into());
            self.value = None;
        }
    }
}
