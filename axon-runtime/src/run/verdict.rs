//! Checks a draft: by code first, then by the judge, and last by a person.

use axon_core::eval::{Violation, convert};
use axon_core::ir::{Gate, GateAction, TypeId};
use axon_core::value::Value;

use super::ask::Asking;
use super::draft::Draft;
use super::exhaustion::may_keep;
use super::judge::{Question, Stake};
use super::site::Site;
use super::step::Step;
use crate::check::rules;
use crate::trace::Event;
use crate::{Error, ErrorKind, Failure};

impl Step<'_> {
    pub async fn check(&self, draft: &mut Draft, asking: Option<&Asking<'_>>) -> Result<(), Error> {
        // A model's answer that is not declined; anything else has had its type checked.
        let answer = asking.filter(|asking| !asking.has_declined);
        if let (Some(value), Some(_)) = (&draft.value, answer) {
            let found = rules::check(self.site.run.module(), value, self.node.ty);
            draft
                .questions
                .extend(found.sentences.into_iter().map(|s| Question::of(s, Stake::Type)));
            draft.spoil(found.violations);
        }
        if let Some(value) = draft.value.clone() {
            if let Some(asking) = answer {
                asking.check_anchors(&value, draft);
            }
            for gate in self.node.gates.iter() {
                self.check_gate(gate, &value, draft, asking.is_some() && answer.is_none())?;
            }
        }

        // A judge costs a call, which is wasted on a draft that cannot be kept anyway.
        let is_open = |draft: &Draft| {
            let is_keepable = || may_keep(self.action(&draft.failures, &self.policy(draft)).0);
            draft.value.is_some()
                && draft.raise.is_none()
                && (draft.failures.is_empty() || is_keepable())
        };
        let mut is_decided = draft.value.is_some() && draft.questions.is_empty();
        if !draft.questions.is_empty() && is_open(draft) {
            let questions = std::mem::take(&mut draft.questions);
            let attempt = asking.map_or(1, Asking::attempt);
            let context = asking.map(Asking::brief);
            for (stake, failure) in Box::pin(self.site.judge(&questions, context, attempt)).await? {
                draft.value.take_if(|_| stake == Stake::Type);
                draft.failures.push(failure);
            }
            is_decided = true;
        }
        if let Some(asking) = answer {
            if asking.needs_review() && is_open(draft) {
                Box::pin(asking.review(draft)).await?;
            }
            asking.record_anchors(draft, is_decided);
        }
        self.site.event(|| {
            let is_own = |failure: &&Failure| failure.kind == ErrorKind::Validation;
            let raised = draft.raise.iter().map(|(_, rule)| rule);
            let failures: Vec<_> =
                draft.failures.iter().chain(raised).filter(is_own).cloned().collect();
            if !failures.is_empty() {
                return Event::ValidationFail { failures };
            }
            let repairs = draft.result.validation.repairs.iter().map(ToString::to_string);
            Event::ValidationPass { repairs: repairs.collect() }
        });
        Ok(())
    }

    fn check_gate(
        &self,
        gate: &Gate,
        value: &Value,
        draft: &mut Draft,
        is_declined: bool,
    ) -> Result<(), Error> {
        let subject = Some((value, draft.result.confidence));
        let run = self.site.run;
        let part = match self.frame.eval(gate.value, subject, &mut Vec::new()) {
            Err(_) if is_declined => return Ok(()),
            part => convert(run.ir(), &part?, gate.against),
        };
        let found = rules::check(run.module(), &part, gate.against);
        draft.failures.extend(found.violations.into_iter().map(Failure::from));
        draft.questions.extend(found.sentences.into_iter().map(|s| Question::of(s, Stake::Gate)));

        for rule in gate.rules.iter() {
            let source = &rule.when.source;
            match self.frame.eval(rule.when.test, subject, &mut Vec::new()) {
                Ok(Value::Boolean(true)) => {}
                Ok(_) => continue,
                // A model that declines reports no confidence.
                Err(_) if is_declined => continue,
                Err(why) => {
                    let message = format!("`{source}` cannot be tested: {}", why.message());
                    draft.failures.push(Violation::new("", message).into());
                    break;
                }
            }
            let failure =
                || Failure::new(ErrorKind::Validation, format!("`{source}` holds, and must not"));
            match &rule.then {
                GateAction::Warn(message) => {
                    draft.warnings.push(message.to_string());
                    continue;
                }
                GateAction::Refine(policy) => {
                    draft.failures.push(failure());
                    draft.policy = draft.policy.take().or_else(|| policy.clone());
                }
                GateAction::Raise(name) => {
                    _ = draft.raise.get_or_insert_with(|| (name.clone(), failure()))
                }
                GateAction::Pass => {}
            }
            break;
        }
        Ok(())
    }
}

impl Site<'_> {
    /// How a value that no model step made fails the bounds and rules of a type.
    pub async fn check_type(&self, value: &Value, ty: TypeId) -> Result<Vec<Failure>, Error> {
        let found = rules::check(self.run.module(), value, ty);
        if !found.violations.is_empty() || found.sentences.is_empty() || self.run.is_preview() {
            return Ok(found.violations.into_iter().map(Failure::from).collect());
        }
        let questions: Vec<_> =
            found.sentences.into_iter().map(|s| Question::of(s, Stake::Type)).collect();
        let failed = Box::pin(self.judge(&questions, None, 1)).await?;
        Ok(failed.into_iter().map(|(_, failure)| failure).collect())
    }
}
