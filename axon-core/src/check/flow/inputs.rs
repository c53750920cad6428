//! What reaches a model's prompt.

use std::collections::{HashMap, HashSet};

use super::body::Held;
use super::call::Argument;
use super::trail::Passed;
use crate::check::Checker;
use crate::check::expr::Val;
use crate::check::types::Wrapper;
use crate::ir::{Expr, Input, Piece, Slot};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Field, Text, TextPart};

/// The arguments that a step writes, if it writes any.
pub(super) type Given<'e> = Option<Vec<Argument<'e>>>;

#[derive(Default)]
pub(super) struct Inputs {
    pub list: Vec<Input>,
    /// Those of `list`, and the interpolated ones.
    pub values: Vec<Val>,
    /// How many have asked for each name.
    names: HashMap<String, usize>,
    /// The slots that it has whole.
    whole: HashSet<Slot>,
    /// Whether one is at fault.
    pub broken: bool,
}

impl Checker<'_> {
    pub(super) fn add_input(&mut self, inputs: &mut Inputs, name: &str, value: Option<Val>) {
        let Some(value) = value else { return inputs.broken = true };
        if let Expr::Slot(slot) = self.program[value.expr] {
            inputs.whole.insert(slot);
        }
        let count = *inputs.names.entry(name.to_owned()).and_modify(|n| *n += 1).or_insert(1);
        // No path has a space in it, so this name is free.
        let name = if count == 1 { name.to_owned() } else { format!("{name} {count}") };
        inputs.list.push(Input { name: name.into(), value: value.expr });
        inputs.values.push(value);
    }

    /// What a prompt calls a value: its path without `.output`.
    pub(super) fn input_name(&self, value: &ast::Expr) -> Option<String> {
        Some(match &value.kind {
            ExprKind::Name(name) => name.text.clone(),
            ExprKind::Field(of, name) if self.is_output(of, name) => self.input_name(of)?,
            ExprKind::Field(of, name) => format!("{}.{name}", self.input_name(of)?),
            ExprKind::Index(of, index) => match index.kind {
                ExprKind::Integer(index) => format!("{}[{index}]", self.input_name(of)?),
                _ => format!("{}[{}]", self.input_name(of)?, self.input_name(index)?),
            },
            _ => return None,
        })
    }

    /// Adds the values of one list, which may name none twice.
    pub(super) fn add_listed(&mut self, inputs: &mut Inputs, list: &[ast::Expr]) {
        let mut seen = HashMap::new();
        for item in list {
            let (name, value) = (self.input_name(item), self.expr(item, None));
            let Some(name) = name else {
                self.add_input(inputs, "input", value);
                continue;
            };
            if let Some(first) = seen.insert(name.clone(), item.span) {
                inputs.broken = true;
                self.report_repeat(&name, first, item.span);
            } else if !inputs.names.contains_key(&name) {
                self.add_input(inputs, &name, value);
            }
        }
    }

    /// Adds a value that the step does not name, unless it has it.
    pub(super) fn add_held(&mut self, inputs: &mut Inputs, held: Option<Held>, span: Span) {
        if held.is_some_and(|held| inputs.whole.contains(&held.slot)) {
            return;
        }
        let name = held.map(|held| self.body.draft(held.slot).name.clone()).unwrap_or_default();
        let value =
            self.spend(2 + name.len() / 8, span).and(held).map(|held| self.read_held(held, span));
        self.add_input(inputs, &name, value);
    }

    pub(super) fn add_passed(&mut self, inputs: &mut Inputs, passed: Vec<Passed>, span: Span) {
        self.spend(passed.len(), span);
        for passed in passed {
            let held = self.if_made(passed);
            self.add_held(inputs, held, span);
        }
    }

    pub(super) fn add_params(&mut self, inputs: &mut Inputs, span: Span) {
        let is_iterated = |held: Held| self.body.iterated.contains(&Some(held.slot));
        let params = self.body.params.iter().filter(|held| !held.is_some_and(is_iterated));
        let params = params.map(|&held| Passed { held, when: None }).collect();
        self.add_passed(inputs, params, span);
    }

    /// A value that is null if its branch did not run.
    pub(super) fn if_made(&mut self, passed: Passed) -> Option<Held> {
        let held = passed.held?;
        match passed.when {
            Some(_) => {
                Some(Held { ty: self.wrap(Wrapper::Optional, held.ty, held.maker.span)?, ..held })
            }
            None => Some(held),
        }
    }

    pub(in crate::check) fn question_text<'f>(
        &mut self,
        field: Option<&'f Field>,
    ) -> Option<&'f Text> {
        let value = self.value(field)?;
        match &value.kind {
            ExprKind::Text(text) if text.literal().is_none_or(|words| !words.trim().is_empty()) => {
                Some(text)
            }
            _ => self.expected("ask", value, "a string with words in it"),
        }
    }

    /// A question, and the values that it interpolates.
    pub(in crate::check) fn question(&mut self, text: &Text) -> Option<(Vec<Piece>, Vec<Val>)> {
        let mut values = Vec::new();
        let pieces = self.each(&text.parts, |c, part| match part {
            TextPart::Literal(words) => c.copied(words, text.span).map(Piece::Literal),
            TextPart::Insert(path) => {
                let value = c.expr(path, None)?;
                values.push(value);
                Some(Piece::Insert(Input { name: c.input_name(path)?.into(), value: value.expr }))
            }
        })?;
        Some((pieces, values))
    }
}
