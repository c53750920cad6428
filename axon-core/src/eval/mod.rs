//! Evaluates expressions: for the checker on literals, and for the executor on everything.

mod convert;
mod operators;
mod path;

use std::time::Duration;

use crate::ir::{BinaryOp, Expr, ExprId, Program, Slot, Standing, TypeId};
use crate::value::{Text, Value};

pub use convert::{convert, for_each_rule, violations};
pub use path::{Path, Violation};

/// What an expression may read.
pub struct Evaluator<'a> {
    program: &'a Program,
    slots: &'a (dyn Fn(Slot) -> Option<Value> + Sync),
    subject: Option<&'a Value>,
    confidence: Option<f64>,
    /// Values that took a new type on the way. The caller checks that type's rules, since some
    /// need Rust code or a model.
    pub converted: Vec<(Value, TypeId)>,
}

impl<'a> Evaluator<'a> {
    /// An evaluator for expressions that read nothing.
    pub fn new(program: &'a Program) -> Self {
        Self { program, slots: &|_| None, subject: None, confidence: None, converted: Vec::new() }
    }

    /// Lets it read the slots of a graph.
    #[must_use]
    pub fn with_slots(self, slots: &'a (dyn Fn(Slot) -> Option<Value> + Sync)) -> Self {
        Self { slots, ..self }
    }

    /// Lets it read the value under test, and the confidence reported with that.
    #[must_use]
    pub fn with_subject(self, subject: &'a Value, confidence: Option<f64>) -> Self {
        Self { subject: Some(subject), confidence, ..self }
    }

    /// The value of an expression, or why it has none: an overflow, a division by zero, an index
    /// out of range.
    pub fn eval(&mut self, id: ExprId) -> Result<Value, String> {
        Ok(match &self.program[id] {
            Expr::Null => Value::Null,
            Expr::Boolean(value) => Value::Boolean(*value),
            Expr::Integer(value) => Value::Integer(*value),
            Expr::Float(value) => Value::Float(*value),
            Expr::Duration(millis) => Value::Duration(Duration::from_millis(*millis)),
            Expr::Text(text) => text.as_ref().into(),
            Expr::Variant(name) => Value::Variant(name.clone()),
            Expr::Slot(slot) => (self.slots)(*slot).ok_or("a value was read before it was made")?,
            Expr::Subject => self.subject.ok_or("no value is under test")?.clone(),
            Expr::Confidence => Value::Float(self.confidence.ok_or("no confidence was reported")?),
            Expr::Template(parts) => {
                let parts = self.eval_all(parts)?;
                let standing = parts.iter().map(Value::standing).max().unwrap_or(Standing::Plain);
                let mut text = String::new();
                for part in parts.iter().map(Value::display) {
                    operators::within_limit(text.len() + part.len())?;
                    text.push_str(&part);
                }
                Text::from(text).tainted(standing).into()
            }
            Expr::List(items) => Value::List(self.eval_all(items)?.into()),
            Expr::Record(fields) => Value::Record(
                (fields.iter())
                    .map(|(name, value)| Ok((name.clone(), self.eval(*value)?)))
                    .collect::<Result<_, String>>()?,
            ),
            Expr::Field(of, name) => operators::field(&self.eval(*of)?, name)?,
            Expr::Index(list, index) => operators::index(&self.eval(*list)?, &self.eval(*index)?)?,
            Expr::Not(test) => Value::Boolean(!self.holds(*test)?),
            Expr::Negate(number) => {
                operators::binary(BinaryOp::Subtract, &Value::Integer(0), &self.eval(*number)?)?
            }
            Expr::Binary(BinaryOp::And, a, b) => Value::Boolean(self.holds(*a)? && self.holds(*b)?),
            Expr::Binary(BinaryOp::Or, a, b) => Value::Boolean(self.holds(*a)? || self.holds(*b)?),
            Expr::Binary(op, a, b) => operators::binary(*op, &self.eval(*a)?, &self.eval(*b)?)?,
            Expr::Method(method, of, args) => {
                operators::method(*method, &self.eval(*of)?, &self.eval_all(args)?)?
            }
            Expr::Choose(test, then, otherwise) => {
                let chosen = if self.holds(*test)? { then } else { otherwise };
                self.eval(*chosen)?
            }
            Expr::Convert(value, ty) => {
                let value = convert(self.program, &self.eval(*value)?, *ty);
                self.converted.push((value.clone(), *ty));
                value
            }
        })
    }

    /// Whether an expression is `true`. The null of a skipped node counts as `false`.
    pub fn holds(&mut self, test: ExprId) -> Result<bool, String> {
        Ok(matches!(self.eval(test)?, Value::Boolean(true)))
    }

    /// The values of several expressions.
    pub fn eval_all(&mut self, ids: &[ExprId]) -> Result<Vec<Value>, String> {
        ids.iter().map(|id| self.eval(*id)).collect()
    }
}
