//! A step's accepted result, in a form that a journal keeps and a worker sends back.

use axon_core::value::{Citation, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::site::Site;
use crate::memory::StoredValue;
use crate::{Conflict, Error, Failure, RetryResult, StepResult, ValidationResult};

/// All of a [`StepResult`] but the raw reply and its repairs.
#[derive(Serialize, Deserialize)]
pub(super) struct Finished {
    value: StoredValue,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    citations: Vec<Citation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reasoning: Option<Json>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<Conflict>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    violations: Vec<Failure>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failed: Vec<Vec<Failure>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Finished {
    pub fn new(result: &StepResult, warnings: Vec<String>) -> Self {
        Self {
            value: StoredValue::with_files(&result.value),
            confidence: result.confidence,
            citations: result.citations.clone(),
            reasoning: result.reasoning.clone(),
            conflicts: result.conflicts.clone(),
            violations: result.validation.violations.clone(),
            failed: result.retry_info.failed.clone(),
            warnings,
        }
    }

    /// The result, and the warnings that came with it.
    pub fn open(self) -> Result<(StepResult, Vec<String>), Error> {
        let Self { value, confidence, citations, reasoning, conflicts, violations, failed, .. } =
            self;
        let result = StepResult {
            value: Value::try_from(value)?,
            confidence,
            citations,
            reasoning,
            conflicts,
            validation: ValidationResult { violations, repairs: Vec::new() },
            retry_info: RetryResult { failed },
            ..StepResult::default()
        };
        Ok((result, self.warnings))
    }
}

impl Site<'_> {
    /// The warnings from here, among those after the run's first `earlier`.
    pub fn warnings_since(&self, earlier: usize) -> Vec<String> {
        let state = self.run.state();
        let own = state.warnings[earlier..].iter().filter(|warning| warning.step == self.id);
        own.map(|warning| warning.message.clone()).collect()
    }
}
