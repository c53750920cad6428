//! A step's fields and clauses, sorted by what they are for.

use super::call::Argument;
use super::inputs::Given;
use super::weave;
use crate::check::Checker;
use crate::check::fields::{Entries, items};
use crate::ir::TypeId;
use crate::source::Span;
use crate::syntax::ast::{
    self, Clause, ClauseKind, Expr, Fields, GateRule, Reason, Recall, Text, Use, Weave,
};

const STEP_FIELDS: &[&str] = &["given", "ask", "output", "confidence_floor", "apply", "tools"];
const REASON_FIELDS: &[&str] =
    &["given", "ask", "output", "about", "depth", "show_work", "chain_of_thought"];

#[derive(Default)]
pub(super) struct Plan<'a> {
    /// Those of the step, its `reason` and its `weave`, but for `given` and `ask`.
    pub fields: Entries<'a>,
    pub givens: Vec<&'a Expr>,
    pub asks: Vec<Option<&'a Text>>,
    /// `Some(None)` if it is at fault.
    pub output: Option<Option<(TypeId, Span)>>,
    pub probe: Option<(Span, (&'a Expr, &'a Expr))>,
    pub reason: Option<(Span, &'a Reason)>,
    pub weave: Option<(Span, &'a Weave)>,
    pub refine: Option<(Span, &'a Fields)>,
    pub uses: Vec<&'a Use>,
    pub recalls: Vec<&'a Recall>,
    pub validates: Vec<(&'a Expr, &'a ast::Type, &'a [GateRule])>,
}

impl<'a> Plan<'a> {
    pub fn asks_model(&self) -> bool {
        !self.asks.is_empty() || self.probe.is_some() || self.weave.is_some()
    }

    /// Its `given`, as the arguments of a call.
    pub fn given(&self) -> Given<'a> {
        let args = self.givens.iter().flat_map(|given| items(given)).map(Argument::from);
        (!self.givens.is_empty()).then(|| args.collect())
    }
}

impl<'a> Checker<'a> {
    pub(super) fn plan(&mut self, fields: Option<&'a Fields>, clauses: &'a [Clause]) -> Plan<'a> {
        let mut plan = Plan::default();
        for Clause { kind, keyword, .. } in clauses {
            match kind {
                ClauseKind::Probe(value, keys) => {
                    self.once(&mut plan.probe, *keyword, (value, keys))
                }
                ClauseKind::Reason(reason) => self.once(&mut plan.reason, *keyword, reason),
                ClauseKind::Weave(weave) => self.once(&mut plan.weave, *keyword, weave),
                ClauseKind::Refine(policy) => self.once(&mut plan.refine, *keyword, policy),
                ClauseKind::Use(call) => plan.uses.push(call),
                ClauseKind::Recall(recall) => plan.recalls.push(recall),
                ClauseKind::Validate(value, ty, rules) => plan.validates.push((value, ty, rules)),
            }
        }
        if let Some(fields) = fields {
            let more = if plan.weave.is_some() { weave::FIELDS } else { &[] };
            self.add_fields(&mut plan, "a step", fields, &[STEP_FIELDS, more].concat());
        }
        if let Some(fields) = plan.reason.and_then(|(_, reason)| reason.fields.as_ref()) {
            self.add_fields(&mut plan, "`reason`", fields, REASON_FIELDS);
        }
        if let Some((_, weave)) = plan.weave {
            self.add_fields(&mut plan, "a weave", &weave.fields, weave::FIELDS);
        }
        let output = plan.fields.get("output");
        plan.output = output.map(|field| Some((self.type_field(field)?, field.value.span())));
        plan
    }

    fn once<T>(&mut self, place: &mut Option<(Span, T)>, keyword: Span, clause: T) {
        match place {
            Some((first, _)) => {
                let word = self.text_at(keyword);
                self.report_repeat(&word, *first, keyword);
            }
            None => *place = Some((keyword, clause)),
        }
    }

    fn add_fields(&mut self, plan: &mut Plan<'a>, owner: &str, fields: &'a Fields, known: &[&str]) {
        let entries = self.entries(owner, fields, known);
        plan.fields.broken |= entries.broken;
        for field in entries.fields {
            let same = |first: &ast::Field| {
                self.text_at(first.value.span()) == self.text_at(field.value.span())
            };
            match field.name.text.as_str() {
                "given" => match self.value(Some(field)) {
                    Some(given) => plan.givens.push(given),
                    None => plan.fields.broken = true,
                },
                "ask" => plan.asks.push(self.question_text(Some(field))),
                "output" if plan.fields.get("output").is_some_and(same) => {}
                _ => self.add_entry(&mut plan.fields, field),
            }
        }
    }
}
