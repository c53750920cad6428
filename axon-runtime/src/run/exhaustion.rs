//! What happens once a step's attempts are spent: `on_exhaustion` and `on_violation`.

use axon_core::eval::{Evaluator, convert};
use axon_core::ir::{Action, Retry, TypeId};
use axon_core::value::Value;

use super::draft::Draft;
use super::site::Site;
use super::step::Step;
use crate::check::arguments::{Receiver, refused};
use crate::error::summarise;
use crate::{Error, ErrorKind, Escalation, Failure, Resolution, StepResult};

/// An action, and whether an anchor calls for it.
type Called<'a> = (&'a Action, bool);

impl Step<'_> {
    pub async fn exhausted(
        &self,
        mut draft: Draft,
        last_typed: Option<Box<Draft>>,
        policy: &Retry,
    ) -> Result<StepResult, Error> {
        let (action, by_anchor) = self.action(&draft.failures, policy);
        let mut error = failure(&draft, matches!(action, Action::Raise(Some(_))) && by_anchor);
        if let Some((name, rule)) = draft.raise {
            (error.0.kind, error.0.level) = (rule.kind, rule.kind.level() as u8);
            error.0.message = rule.to_string();
            error.0.failures.insert(0, rule);
            return Err(error.raising(Some(&name)));
        }
        if draft.value.is_none()
            && let Some(mut earlier) = last_typed
            && earlier.raise.is_none()
            && may_keep(action)
            && strictness(self.action(&earlier.failures, policy).0) <= strictness(action)
        {
            earlier.result.retry_info = draft.result.retry_info;
            draft = *earlier;
        }
        let kept = || format!("kept an answer that failed: {}", summarise(&draft.failures));
        match action {
            Action::Warn | Action::Log if draft.value.is_none() => return Err(error),
            Action::Warn => self.site.warn(kept()),
            Action::Log => self.site.log(kept()),
            _ => {
                let value =
                    rescue(&self.site, action, self.node.ty, draft.value.clone(), error).await?;
                if draft.value.as_ref() != Some(&value) {
                    // Nothing that the failed reply said is about this value.
                    let StepResult { response, retry_info, .. } = draft.result;
                    draft.result = StepResult { response, retry_info, ..StepResult::default() };
                    draft.warnings.clear();
                }
                draft.value = Some(value);
            }
        }
        Ok(self.accept(draft))
    }

    /// The strictest of the actions that these failures call for.
    pub fn action<'a>(&'a self, failures: &[Failure], policy: &'a Retry) -> Called<'a> {
        let program = self.site.run.ir();
        let own = &policy.on_exhaustion;
        let called = |failure: &Failure| -> Called<'a> {
            let anchors = self.frame.scope.binding.anchors.iter().map(|id| &program[*id]);
            let named = anchors.filter(|anchor| failure.anchor.as_deref() == Some(&anchor.name));
            match named.map(|anchor| &anchor.on_violation).max_by_key(|action| strictness(action)) {
                // An anchor that says nothing leaves it to the step, which may not keep the breach.
                Some(Action::Raise(None)) if !matches!(own, Action::Warn | Action::Log) => {
                    (own, false)
                }
                Some(action) => (action, true),
                None => (own, false),
            }
        };
        let strictest =
            failures.iter().rev().map(called).max_by_key(|(action, _)| strictness(action));
        strictest.unwrap_or((own, false))
    }
}

fn strictness(action: &Action) -> u8 {
    match action {
        Action::Log => 0,
        Action::Warn => 1,
        Action::Fallback(_) => 2,
        Action::Escalate => 3,
        Action::Raise(None) => 4,
        Action::Raise(Some(_)) => 5,
    }
}

/// Whether a value that failed may yet become the step's under this action.
pub(super) fn may_keep(action: &Action) -> bool {
    matches!(action, Action::Warn | Action::Log | Action::Escalate)
}

fn failure(draft: &Draft, is_raised_by_anchor: bool) -> Error {
    let attempts = draft.result.retry_info.attempts();
    let kind = match draft.failures.first() {
        _ if is_raised_by_anchor => ErrorKind::AnchorBreach,
        Some(first) if attempts == 1 => first.kind,
        _ => ErrorKind::RefineExhausted,
    };
    let mut error = Error::failed(kind, draft.failures.clone());
    error.0.attempts = attempts;
    error.0.last_reply =
        draft.result.response.as_ref().map(|response| response.said().into_owned());
    error
}

/// The value that `fallback` or `escalate` gives in place of an error, if the action is one of them.
pub(super) async fn rescue(
    site: &Site<'_>,
    action: &Action,
    ty: TypeId,
    value: Option<Value>,
    mut error: Error,
) -> Result<Value, Error> {
    let program = site.run.ir();
    match action {
        Action::Raise(name) => Err(error.raising(name.as_deref())),
        Action::Warn | Action::Log => Err(error),
        Action::Fallback(expr) => {
            let value = Evaluator::new(program).eval(*expr);
            let value = value.map_err(|why| Error::new(ErrorKind::Evaluation, why))?;
            let value = convert(program, &value, ty);
            let broken = site.check_type(&value, ty).await?;
            if !broken.is_empty() {
                error.0.message +=
                    &format!("; the fallback is no good either: {}", summarise(&broken));
                return Err(error);
            }
            site.warn(format!("used the fallback, because {}", error.message()));
            Ok(value)
        }
        Action::Escalate => {
            let named = error.clone().at(&site.id.flow, &site.id.name);
            let case =
                Escalation { step: site.id.clone(), value: value.clone(), error: Some(named) };
            match site.escalate(case).await {
                Some(Resolution::Accept) => value.ok_or(error),
                Some(Resolution::Replace(value)) => site.replacement(&value, ty).await,
                Some(Resolution::Reject(why)) => {
                    error.0.message += &format!("; the handler rejected it: {why}");
                    Err(error)
                }
                None => Err(error),
            }
        }
    }
}

impl Site<'_> {
    /// A value from the escalation handler, held against the type that it stands in for.
    pub async fn replacement(&self, value: &Value, ty: TypeId) -> Result<Value, Error> {
        let receiver = Receiver { program: self.run.ir(), is_source: false };
        let value = receiver.receive(value, ty, "replacement").map_err(|why| refused([why]))?;
        match self.check_type(&value, ty).await? {
            failures if failures.is_empty() => Ok(value),
            failures => Err(Error::failed(ErrorKind::Input, failures)),
        }
    }
}
