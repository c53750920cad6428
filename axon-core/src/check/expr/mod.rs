//! Expressions.

mod literal;
mod member;
mod name;
mod operator;

use super::Checker;
use super::standing::{Maker, Taint};
use super::types::{Slot, Wrapper};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{self, Condition, Expr, ExprId, TypeId, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind};

pub(super) use name::{Subject, root};

/// A checked expression.
#[derive(Clone, Copy)]
pub(super) struct Val {
    pub expr: ExprId,
    pub ty: TypeId,
    /// The standing that it has beside the labels in its type.
    pub taint: Taint,
    /// What gave it those labels.
    pub maker: Maker,
    pub span: Span,
    /// Whether it is a literal, all the way down.
    pub constant: bool,
}

impl Val {
    /// The same value, by another expression.
    pub fn with(self, expr: ExprId) -> Self {
        Self { expr, ..self }
    }
}

impl Checker<'_> {
    /// A plain value.
    pub(super) fn val(&mut self, expr: Expr, ty: TypeId, span: Span) -> Val {
        let maker = Maker { noun: "value", span };
        Val { expr: self.emit(expr), ty, taint: None, maker, span, constant: false }
    }

    /// Checks an expression. The hint gives a type to literals that have none of their own.
    pub(super) fn expr(&mut self, expr: &ast::Expr, hint: Option<TypeId>) -> Option<Val> {
        let span = expr.span;
        self.spend(1, span)?;
        match &expr.kind {
            ExprKind::Name(name) => self.name_value(name, hint),
            ExprKind::Field(of, name) => self.field_of(expr, of, name),
            ExprKind::Method(of, name, args) => self.method(of, name, args, span),
            ExprKind::Index(list, index) => self.index(list, index, span),
            ExprKind::Not(test) => self.not(test, span),
            ExprKind::Negate(number) => self.negate(number, span),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, span),
            ExprKind::List(items) => self.list_literal(items, hint, span),
            ExprKind::Record(ty, fields) => self.record_literal(ty.as_ref(), fields, hint, span),
            ExprKind::Call(name, args) => self.call(name, args, span),
            _ => self.literal(expr, hint),
        }
        .map(|value| self.narrow(expr, value))
    }

    pub(super) fn expr_in(&mut self, expr: &ast::Expr, slot: Slot) -> Option<Val> {
        let value = self.expr(expr, Some(slot.ty))?;
        self.fit(value, slot)
    }

    /// Checks every item, even after one fails.
    pub(super) fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut check: impl FnMut(&mut Self, I) -> Option<T>,
    ) -> Option<Vec<T>> {
        let checked: Vec<_> = items.into_iter().map(|item| check(self, item)).collect();
        checked.into_iter().collect()
    }

    /// Checks an expression that must be true or false.
    pub(super) fn test(&mut self, expr: &ast::Expr) -> Option<Val> {
        let value = self.expr(expr, None)?;
        match self.kind(self.sure(value)) {
            TypeKind::Boolean => Some(value),
            _ => self.unfit_operand(value, "a condition must be `Boolean`"),
        }
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Option<Condition> {
        Some(Condition { test: self.test(expr)?.expr, source: expr.to_string().into() })
    }

    /// A `where` condition of a type.
    pub(super) fn type_condition(&mut self, ty: TypeId, test: &ast::Expr) -> Option<Condition> {
        self.constant(|c| {
            let value = Some(c.val(Expr::Subject, ty, test.span));
            c.body.subject = Some(Subject { value, node: None });
            c.condition(test)
        })
    }

    /// The type of a value, doubt aside.
    pub(super) fn sure(&self, value: Val) -> TypeId {
        self.without(Wrapper::Uncertain, value.ty)
    }

    /// A part of a value, which is as uncertain as the whole.
    pub(super) fn part(&mut self, of: Val, expr: Expr, ty: TypeId, span: Span) -> Option<Val> {
        let ty = if self.sure(of) == of.ty { ty } else { self.uncertain(ty, span)? };
        Some(Val { taint: self.carried(of), maker: of.maker, ..self.val(expr, ty, span) })
    }

    /// An unlabelled value that is computed from others, and is as uncertain as any of them.
    fn computed(&mut self, from: &[Val], expr: Expr, ty: TypeId, span: Span) -> Option<Val> {
        let doubted = from.iter().any(|value| self.sure(*value) != value.ty);
        let ty = if doubted { self.uncertain(ty, span)? } else { ty };
        Some(Val { taint: self.worst_of(from.iter().copied()), ..self.val(expr, ty, span) })
    }

    fn boolean(&mut self, from: &[Val], expr: ir::Expr, span: Span) -> Option<Val> {
        let ty = self.builtin("Boolean");
        self.computed(from, expr, ty, span)
    }

    /// Reports a value whose type does not allow what is asked of it.
    pub(super) fn unfit_operand<T>(&mut self, value: Val, needs: &str) -> Option<T> {
        let (text, ty) = (self.text_at(value.span), self.type_name(value.ty));
        let text =
            if text.len() > 60 || text.contains('\n') { "this" } else { &format!("`{text}`") };
        let message = format!("{needs}, but {text} is `{ty}`");
        self.refuse(match self.inside(Wrapper::Optional, self.sure(value)) {
            Some(_) => Diagnostic::new(Code::MaybeNull, value.span, message)
                .help("it may be null: test `.is_null` first"),
            None => Diagnostic::new(Code::BadOperand, value.span, message),
        })
    }
}
