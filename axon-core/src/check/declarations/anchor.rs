//! Anchors.

use std::collections::HashSet;

use super::policy::Outcome;
use crate::check::Checker;
use crate::check::fields::{Entries, owned, words};
use crate::diagnostic::{CURSOR, Code, Diagnostic, did_you_mean, edit_distance};
use crate::ir::{Action, Anchor, AnchorId, Criterion, Expr, Standard, Word};
use crate::syntax::ast::{self, Field, Name};

pub(super) const FIELDS: &[&str] =
    &["require", "enforce", "reject", "confidence_floor", "unknown_response", "on_violation"];

impl<'a> Checker<'a> {
    pub(super) fn anchor(&mut self, name: &Name, fields: &Entries<'a>) {
        let mut require = self.criteria(fields.get("require"), true);
        require.extend(self.criteria(fields.get("enforce"), true));
        let id = AnchorId(self.program.anchors.len() as u32);
        let on_violation = match self.outcome(fields.get("on_violation")) {
            Some(Outcome::Plain(action)) => action,
            Some(Outcome::Fallback(value)) => {
                self.declared.fallbacks.push((id, value));
                Action::Raise(None)
            }
            None => Action::Raise(None),
        };
        let checks = ["require", "enforce", "reject", "confidence_floor"];
        let has = |field| fields.get(field).is_some();
        let only_answers = has("unknown_response") && !has("on_violation");
        if !(checks.into_iter().any(has) || only_answers || fields.broken) {
            let message = format!("the anchor `{name}` checks nothing");
            let error = Diagnostic::new(Code::MissingField, name.span, message);
            self.report(error.help("add `require`, `reject` or `confidence_floor`"));
        }
        let anchor = Anchor {
            name: owned(&name.text),
            require: require.into(),
            reject: self.criteria(fields.get("reject"), false).into(),
            confidence_floor: self.confidence(fields.get("confidence_floor")),
            unknown_response: self.text(fields.get("unknown_response")),
            on_violation,
        };
        self.program.anchors.to_mut().push(anchor);
    }

    fn criteria(&mut self, field: Option<&Field>, required: bool) -> Vec<Criterion> {
        let list = self.list(field).into_iter();
        list.filter_map(|(text, item)| self.criterion(text, item, required)).collect()
    }

    fn criterion(&mut self, text: &str, item: &ast::Expr, required: bool) -> Option<Criterion> {
        if item.word().is_none() {
            return Some(Criterion::Sentence(owned(text)));
        }
        if let Some(standard) = Standard::from_word(text) {
            if standard.is_requirement() != required {
                let place = if required { "reject" } else { "require" };
                return self.conflict(item.span, format!("`{text}` belongs under `{place}`"));
            }
            return Some(Criterion::Standard(standard));
        }
        if text == CURSOR {
            let fitting = Standard::ALL.iter().filter(|word| word.is_requirement() == required);
            let fitting: Vec<_> = fitting.map(|word| word.word()).collect();
            return self.unknown_word("an anchor", text, item.span, &fitting);
        }
        match did_you_mean(text, words::<Standard>()).filter(|near| edit_distance(text, near) <= 2)
        {
            Some(near) => {
                let message = format!("`{text}` is nearly a standard word");
                let error = Diagnostic::new(Code::UnknownWord, item.span, message);
                self.refuse(error.suggest(text, [near]))
            }
            None => Some(Criterion::Custom(owned(text))),
        }
    }

    /// Holds each anchor's `fallback` to the type of every step that the anchor guards.
    pub(in crate::check) fn check_anchor_fallbacks(&mut self) {
        for (anchor, value) in std::mem::take(&mut self.declared.fallbacks) {
            // As written, if it has a type of its own: the executor converts it for each step.
            let (mut lowered, fault) = self.attempt(|c| c.constant(|c| c.expr(value, None)));
            let mut seen = HashSet::new();
            let mut steps = self.steps_guarded_by(anchor, value.span);
            steps.retain(|(ty, _)| seen.insert(*ty));
            if steps.is_empty()
                && let Some(fault) = fault.filter(|fault| fault.code != Code::NeedsType)
            {
                self.report(fault);
            }
            for (ty, step) in steps {
                let Some(fitted) = self.fallback(value, ty, Some(step)) else { break };
                lowered.get_or_insert(fitted);
            }
            let value = lowered.map_or_else(|| self.emit(Expr::Null), |value| value.expr);
            self.program.anchors.to_mut()[anchor.0 as usize].on_violation = Action::Fallback(value);
        }
    }
}
