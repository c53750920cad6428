//! `validate` and `refine`: checks and policies on the node that made a value.

use super::body::{Held, Site, Worker};
use super::scope::Local;
use crate::check::Checker;
use crate::check::declarations::Operand;
use crate::check::expr::{Subject, Val, root};
use crate::check::fields::{owned, phrase};
use crate::check::standing::{level, told};
use crate::check::types::{Likeness, Wrapper};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, Gate, GateAction, GateRule, Slot, Standing, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, Fields};

impl Checker<'_> {
    /// Gates a value, and gives it as later statements read it.
    pub(super) fn validate(
        &mut self,
        value: &ast::Expr,
        against: &ast::Type,
        rules: &[ast::GateRule],
    ) -> Option<Val> {
        self.body.worker = Worker::Broken;
        let (against, span) = (self.resolve_type(against), against.span);
        let whole = self.expr(value, None)?;
        let site = Site::keyword("validate", value.span);
        let Some(local) = root(value).and_then(|name| self.body.scope.lookup(&name.text)) else {
            let held = self.compute(site, whole);
            self.gate(held, None, Some((against?, span)), rules)?;
            return Some(self.read_held(held, value.span));
        };
        let local = self.body.scope[local].clone();
        let mut held = local.held?;
        let here = self.body.frame.holds(held.slot)
            && self.body.node(held.slot).is_some_and(|node| node.guard == self.body.guard);
        if !here {
            // Its maker also runs when this statement does not, so the gate goes on a copy.
            let original = self.read_held(held, value.span);
            held = self.compute(Site { name: &local.name, ..site }, original);
            self.body.scope.push(Local { held: Some(held), ..local });
        }
        self.gate(held, Some(value), Some((against?, span)), rules)?;
        self.expr(value, None)
    }

    /// Adds a gate on a node's value, or on the part of it at `path`.
    pub(super) fn gate(
        &mut self,
        on: Held,
        path: Option<&ast::Expr>,
        against: Option<(TypeId, Span)>,
        rules: &[ast::GateRule],
    ) -> Option<()> {
        // Each mention of the value in a rule stands for its whole path.
        let length = |span: Span| span.range().len();
        let mentions: usize = rules.iter().map(|rule| length(rule.span)).sum();
        self.spend(mentions * (path.map_or(0, |path| length(path.span)) / 64), on.maker.span)?;
        let node = Some(on.slot);
        self.body.subject = Some(Subject { value: None, node });
        let value = match path {
            Some(path) => self.expr(path, None),
            None => Some(on.as_val(on.maker.span).with(self.emit(Expr::Subject))),
        };
        self.body.subject = Some(Subject { value, node });
        let rules = value.and_then(|_| self.each(rules, |c, rule| c.gate_rule(on.slot, rule)));
        self.body.subject = None;
        let value = value?;
        if let Some((against, span)) = against {
            // A value that may be absent is checked when it is there.
            let present = Val { ty: self.core(value.ty), ..value };
            let likeness = self.same_shape(present, self.core(against), span)?;
            if let Some(origin) = self.standing(value).filter(|_| likeness.adds_fact) {
                let name = self.type_name(against);
                let message = format!("no check makes `{name}` of {}", self.story(origin));
                return self.refuse(told(Diagnostic::new(Code::NotAFact, span, message), origin));
            }
        }
        let against = against.map_or(value.ty, |(against, _)| against);
        let against = match self.inside(Wrapper::Optional, self.sure(value)) {
            Some(_) => self.wrap(Wrapper::Optional, against, value.span)?,
            None => against,
        };
        let gate = Gate { value: value.expr, against, rules: rules?.into() };
        let reads = self.slots_in(gate.operands());
        self.depend(on.slot, &reads);
        let draft = self.body.draft(on.slot);
        draft.needed = true;
        draft.node.as_mut()?.gates.to_mut().push(gate);
        self.body.worker = Worker::Node(on.slot);
        Some(())
    }

    fn same_shape(&mut self, value: Val, ty: TypeId, span: Span) -> Option<Likeness> {
        let (a, b) = match self.likeness(value, ty)? {
            Ok(likeness) => return Some(likeness),
            Err(parts) => parts,
        };
        let [found, wanted, a, b] = [value.ty, ty, a, b].map(|ty| self.type_name(ty));
        let message = format!("a `{found}` never has the shape of a `{wanted}`");
        let error = Diagnostic::new(Code::Mismatch, span, message);
        self.refuse(if a == found {
            error.help(format!("have the step that makes it yield `{wanted}`"))
        } else {
            error.help(format!("one has `{a}` where the other has `{b}`"))
        })
    }

    /// A checked value under another type of the same shape.
    pub(super) fn rename(&mut self, value: Val, ty: TypeId, span: Span) -> Option<Val> {
        let doubted = value.ty != ty && level(self.standing(value)) == Standing::Uncertain;
        let ty = if doubted { self.uncertain(ty, span)? } else { ty };
        if value.ty == ty {
            return Some(value);
        }
        let likeness = self.same_shape(value, ty, span)?;
        if likeness.adds_fact {
            let (found, wanted) = (self.type_name(value.ty), self.type_name(ty));
            let message = format!("a check cannot turn `{found}` into `{wanted}`");
            let error = match self.standing(value) {
                Some(origin) => {
                    let message = format!("{message}, as it rests on {}", self.story(origin));
                    told(Diagnostic::new(Code::NotAFact, span, message), origin)
                }
                None => Diagnostic::new(Code::NotAFact, span, message),
            };
            return self.refuse(error.help("renaming a value never makes it a fact"));
        }
        let renamed = self.retype(value, ty, true);
        Some(if likeness.changes_label {
            Val { taint: self.standing(value), ..renamed }
        } else {
            renamed
        })
    }

    fn gate_rule(&mut self, node: Slot, rule: &ast::GateRule) -> Option<GateRule> {
        let when = self.condition(&rule.condition);
        let verbs = ["refine", "raise", "warn", "pass"];
        let (verb, operand) = self.verb("if … ->", &rule.action, &verbs)?;
        let then = match (verb.text.as_str(), operand) {
            ("refine", _) if !self.body.can_rerun(node) => {
                return when.and_then(|_| self.nothing_to_rerun(verb.span));
            }
            ("refine", Operand::None) => GateAction::Refine(None),
            ("refine", _) => {
                let ty = self.body.node(node).map(|node| node.ty);
                GateAction::Refine(Some(self.retry_in(verb, operand, ty)?))
            }
            ("raise", Operand::One(error)) => GateAction::Raise(self.error_name(error)?),
            ("warn", Operand::None) => GateAction::Warn(rule.condition.to_string().into()),
            ("warn", Operand::One(text)) => GateAction::Warn(owned(
                phrase(text).or_else(|| self.expected("warn", text, "a plain string"))?,
            )),
            ("pass", Operand::None) => GateAction::Pass,
            _ => return self.malformed_action(verb, rule.action.span),
        };
        Some(GateRule { when: when?, then })
    }

    fn nothing_to_rerun<T>(&mut self, span: Span) -> Option<T> {
        let error = Diagnostic::new(Code::BadGate, span, "`refine` has no step to run again here");
        self.refuse(
            error.help("put it in a step that asks or calls, or after it in the same block"),
        )
    }

    /// Sets the retry policy of the latest work.
    pub(super) fn refine(&mut self, fields: &Fields, keyword: Span) {
        let slot = match self.body.worker {
            Worker::Node(slot) if self.body.can_rerun(slot) => Some(slot),
            Worker::Broken => None,
            _ => self.nothing_to_rerun(keyword),
        };
        let retry =
            self.retry(fields, slot.and_then(|slot| self.body.node(slot)).map(|node| node.ty));
        if let Some(node) = slot.and_then(|slot| self.body.draft(slot).node.as_mut())
            && node.retry.replace(retry).is_some()
        {
            let message = format!("`{}` already has a `refine`", node.name);
            self.report(Diagnostic::new(Code::Repeated, keyword, message));
        }
    }
}
