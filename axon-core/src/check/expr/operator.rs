//! Operators.

use super::Val;
use crate::check::Checker;
use crate::check::types::{Slot, Wrapper};
use crate::diagnostic::Code;
use crate::ir::BinaryOp::{self, Add, And, Divide, Equal, NotEqual, Or};
use crate::ir::{Expr, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind};
use crate::syntax::operator::{compares, spelling};

impl Checker<'_> {
    pub(super) fn not(&mut self, test: &ast::Expr, span: Span) -> Option<Val> {
        let test = self.test(test)?;
        self.boolean(&[test], Expr::Not(test.expr), span)
    }

    pub(super) fn negate(&mut self, number: &ast::Expr, span: Span) -> Option<Val> {
        let number = self.expr(number, None)?;
        let ty = match self.kind(self.sure(number)) {
            TypeKind::Integer(_) => self.builtin("Integer"),
            TypeKind::Float(_) => self.builtin("Float"),
            _ => return self.unfit_operand(number, "`-` needs a number"),
        };
        self.computed(&[number], Expr::Negate(number.expr), ty, span)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Option<Val> {
        if matches!(op, And | Or) {
            let a = self.test(left);
            let scope = self.body.scope.open();
            self.assume(left, op == And);
            let b = self.test(right);
            self.body.scope.close(scope);
            return self.boolean(&[a?, b?], Expr::Binary(op, a?.expr, b?.expr), span);
        }
        // A side with no type of its own takes that of the other.
        let swapped = self.is_untyped(left);
        let (first, second) = if swapped { (right, left) } else { (left, right) };
        let first = self.expr(first, None)?;
        let hint = Some(first.ty).filter(|_| self.is_untyped(second));
        let second = self.expr(second, hint)?;
        let (a, b) = if swapped { (second, first) } else { (first, second) };
        if compares(op) { self.compare(op, a, b, span) } else { self.arithmetic(op, a, b, span) }
    }

    pub(in crate::check) fn is_untyped(&self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ExprKind::Null | ExprKind::Record(None, _) => true,
            ExprKind::List(items) => items.iter().all(|item| self.is_untyped(item)),
            ExprKind::Name(name) => {
                let tested = self.body.subject.and_then(|subject| subject.value);
                self.body.scope.lookup(&name.text).is_none()
                    && !tested.is_some_and(|value| self.has_field(value, &name.text))
                    && !matches!(name.text.as_str(), "value" | "self" | "confidence" | "length")
            }
            _ => false,
        }
    }

    fn compare(&mut self, op: BinaryOp, a: Val, b: Val, span: Span) -> Option<Val> {
        if !matches!(op, Equal | NotEqual) {
            for value in [a, b] {
                let ty = self.sure(value);
                if !self.is_number(ty) && !self.is_text(ty) && *self.kind(ty) != TypeKind::Duration
                {
                    let needs = format!("`{}` needs numbers, durations or texts", spelling(op));
                    return self.unfit_operand(value, &needs);
                }
            }
        }
        self.comparable(a, b, span)?;
        self.within_reach(a, b)?;
        self.within_reach(b, a)?;
        self.boolean(&[a, b], Expr::Binary(op, a.expr, b.expr), span)
    }

    pub(super) fn comparable(&mut self, a: Val, b: Val, span: Span) -> Option<()> {
        self.join(self.core(a.ty), self.core(b.ty)).map(drop).or_else(|| {
            let [a, b] =
                [a, b].map(|v| format!("`{}` (`{}`)", self.text_at(v.span), self.type_name(v.ty)));
            self.fail(Code::BadOperand, span, format!("cannot compare {a} with {b}"))
        })
    }

    /// Refuses a threshold that a bounded number could never come near.
    fn within_reach(&mut self, bounded: Val, threshold: Val) -> Option<()> {
        let (low, high, slack) = match *self.kind(self.core(bounded.ty)) {
            TypeKind::Float(Some((low, high))) => (low, high, 0.0),
            TypeKind::Integer(Some((low, high))) => (low as f64, high as f64, 1.0),
            _ => return Some(()),
        };
        let number = match self.program[threshold.expr] {
            Expr::Integer(number) => number as f64,
            Expr::Float(number) => number,
            _ => return Some(()),
        };
        if (low - slack..=high + slack).contains(&number) {
            return Some(());
        }
        let (name, ty) = (self.text_at(bounded.span), self.type_name(bounded.ty));
        let message =
            format!("`{name}` is `{ty}`, from {low} to {high}, so {number} decides nothing");
        self.fail(Code::OutOfRange, threshold.span, message)
    }

    fn arithmetic(&mut self, op: BinaryOp, a: Val, b: Val, span: Span) -> Option<Val> {
        let (left, right) = (self.sure(a), self.sure(b));
        let both = |is: fn(&Self, _) -> bool| is(self, left) && is(self, right);
        let ty = match (self.kind(left), self.kind(right)) {
            _ if both(Self::is_integer) && op != Divide => "Integer",
            _ if both(Self::is_number) => "Float",
            _ if both(Self::is_text) && op == Add => "String",
            (TypeKind::Duration, TypeKind::Duration) if op == Add => "Duration",
            (TypeKind::List(_), TypeKind::List(_)) if op == Add => return self.concat(a, b, span),
            _ => {
                let needs = match op {
                    Add => "`+` needs two numbers, texts, lists or durations".into(),
                    _ => format!("`{}` needs two numbers", spelling(op)),
                };
                let left_is_fine = self.is_number(left)
                    || op == Add && self.inside(Wrapper::Optional, left).is_none();
                return self.unfit_operand(if left_is_fine { b } else { a }, &needs);
            }
        };
        let zero = matches!(self.program[b.expr], Expr::Integer(0) | Expr::Float(0.0));
        if zero && matches!(op, Divide | BinaryOp::Remainder) {
            return self.fail(Code::OutOfRange, b.span, "this divides by zero");
        }
        let ty = self.builtin(ty);
        self.computed(&[a, b], Expr::Binary(op, a.expr, b.expr), ty, span)
    }

    fn concat(&mut self, a: Val, b: Val, span: Span) -> Option<Val> {
        let slot = Slot { ty: self.common_type(&[a, b], span)?, role: "this", name: "+" };
        let (a, b) = (self.fit(a, slot)?, self.fit(b, slot)?);
        Some(self.holding(&[a, b], Expr::Binary(Add, a.expr, b.expr), slot.ty, span))
    }
}
