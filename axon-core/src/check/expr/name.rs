//! Names as values, and what testing for null proves about them.

use super::Val;
use crate::check::fields::switch;
use crate::check::names::Item;
use crate::check::standing::level;
use crate::check::types::Wrapper;
use crate::check::{Checker, MAX_CANDIDATES, one_of};
use crate::diagnostic::{CURSOR, Code, Diagnostic};
use crate::ir::{BinaryOp, Expr, Slot, TypeId, TypeKind};
use crate::outline::Reference;
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Name};

/// What a `where` rule or a gate tests.
#[derive(Clone, Copy)]
pub(in crate::check) struct Subject {
    /// The value whose fields and properties may be named bare.
    pub value: Option<Val>,
    /// The node that a gate stands on.
    pub node: Option<Slot>,
}

/// The name that a path starts with.
pub(in crate::check) fn root(path: &ast::Expr) -> Option<&Name> {
    match &path.kind {
        ExprKind::Field(of, _) | ExprKind::Index(of, _) => root(of),
        _ => path.word(),
    }
}

impl Checker<'_> {
    pub(super) fn name_value(&mut self, name: &Name, hint: Option<TypeId>) -> Option<Val> {
        let (text, span) = (name.text.as_str(), name.span);
        let subject = self.body.subject;
        if let Some(node) = subject.and_then(|subject| subject.value.and(subject.node))
            && text == "confidence"
        {
            return self.reported_confidence(node, span);
        }
        let tested = subject.and_then(|subject| subject.value).map(|value| Val { span, ..value });
        if let Some(value) = tested.filter(|value| self.has_field(*value, text)) {
            return self.member(value, name, span);
        }
        if let Some(local) = self.body.scope.lookup(text) {
            return self.read_named(local, span);
        }
        match tested {
            Some(value) if matches!(text, "value" | "self") => return Some(value),
            Some(value) if super::member::PROPERTIES.contains(&text) => {
                return self.member(value, name, span);
            }
            _ => {}
        }
        let hint = hint.map(|ty| self.core(ty));
        let variants = hint.filter(|ty| matches!(self.kind(*ty), TypeKind::Enum(_)));
        if let Some(ty) = variants.filter(|ty| self.members(*ty).get(text).is_some()) {
            return self.variant(ty, name, span);
        }
        if let Some(flag) = switch(text) {
            let ty = self.builtin("Boolean");
            return Some(Val { constant: true, ..self.val(Expr::Boolean(flag), ty, span) });
        }
        self.unknown_name(name, tested.map(|value| self.sure(value)).into_iter().chain(variants))
    }

    fn unknown_name<T>(&mut self, name: &Name, near: impl Iterator<Item = TypeId>) -> Option<T> {
        let near: Vec<_> = near.map(|ty| self.members(ty)).collect();
        let may_be_lost = self.body.scope.broken || near.iter().any(|members| members.broken);
        if may_be_lost && name.text != CURSOR {
            return None;
        }
        if let Some(error) = self.body.scope.why_hidden(name) {
            return self.refuse(error);
        }
        if let Some(symbol) = self.names.get(name) {
            return self.wrong_kind(name, symbol, "value");
        }
        let message = format!("there is no value named `{name}` here");
        let error = Diagnostic::new(Code::UnknownName, name.span, message);
        if name.text == "confidence" {
            let help = "only a gate's rule can read the model's `confidence`; for a floor, \
                        give the step a `confidence_floor`";
            return self.refuse(error.help(help));
        }
        let members = near.iter().flat_map(|members| members.names());
        let gate = self.body.subject.and_then(|subject| subject.node).map(|_| "confidence");
        let candidates = members.chain(gate).chain(self.body.scope.visible()).take(MAX_CANDIDATES);
        let error = one_of(error, &name.text, candidates);
        self.refuse(error)
    }

    fn reported_confidence(&mut self, node: Slot, span: Span) -> Option<Val> {
        if !self.body.asks_model(node) {
            let message = "no model made this value here, so it has no `confidence`";
            let error = Diagnostic::new(Code::BadGate, span, message);
            return self
                .refuse(error.help("validate it in the block of the step that asks for it"));
        }
        let ty = self.builtin("ConfidenceScore");
        Some(self.val(Expr::Confidence, ty, span))
    }

    pub(in crate::check) fn variant(&mut self, ty: TypeId, name: &Name, span: Span) -> Option<Val> {
        let variants = self.members(ty);
        let Some(variant) = variants.get(&name.text) else {
            let message = format!("`{}` has no variant `{name}`", self.type_name(ty));
            let error = Diagnostic::new(Code::NoSuchMember, name.span, message);
            let error = one_of(error, &name.text, variants.names());
            return if variants.broken { None } else { self.refuse(error) };
        };
        let value = self.val(Expr::Variant(name.text.clone().into()), ty, span);
        self.note_value(name.span, variant.span, value);
        Some(Val { constant: true, ..value })
    }

    /// The enum that `of` names in `of.variant`.
    pub(super) fn enum_named(&mut self, of: &ast::Expr) -> Option<TypeId> {
        let name = of.word().filter(|name| self.body.scope.lookup(&name.text).is_none())?;
        let Item::Type(ty) = self.names.get(name)?.item else { return None };
        matches!(self.kind(ty), TypeKind::Enum(_)).then(|| self.named_type(name))?
    }

    pub(in crate::check) fn note_value(&mut self, span: Span, definition: Option<Span>, of: Val) {
        let standing = Some(level(self.standing(of)));
        self.outline.references.push(Reference { span, definition, ty: Some(of.ty), standing });
    }

    /// Whether this is the `.output` of a step, which is the step's value.
    pub(in crate::check) fn is_output(&self, of: &ast::Expr, field: &Name) -> bool {
        let local = of.word().and_then(|name| self.body.scope.lookup(&name.text));
        field.text == "output" && local.is_some_and(|local| self.body.scope[local].is_step)
    }

    /// A key for a path that always has the same value.
    fn place(&self, path: &ast::Expr) -> Option<String> {
        Some(match &path.kind {
            ExprKind::Name(name) => {
                let tested = self.body.subject.and_then(|subject| subject.value);
                let is_field = tested.is_some_and(|value| self.has_field(value, &name.text));
                match self.body.scope.lookup(&name.text).filter(|_| !is_field) {
                    Some(local) => format!("{name}@{}", self.body.scope[local].span.start),
                    None => name.text.clone(),
                }
            }
            ExprKind::Field(of, name) if self.is_output(of, name) => self.place(of)?,
            ExprKind::Field(of, name) => format!("{}.{name}", self.place(of)?),
            ExprKind::Index(of, index) => match index.kind {
                ExprKind::Integer(index) => format!("{}[{index}]", self.place(of)?),
                _ => format!("{}[{}]", self.place(of)?, self.place(index)?),
            },
            _ => return None,
        })
    }

    /// Notes the paths that cannot be null, given how a test came out.
    pub(in crate::check) fn assume(&mut self, test: &ast::Expr, outcome: bool) {
        let present = match (&test.kind, outcome) {
            (ExprKind::Not(inner), _) => return self.assume(inner, !outcome),
            (ExprKind::Binary(BinaryOp::And, a, b), true)
            | (ExprKind::Binary(BinaryOp::Or, a, b), false) => {
                self.assume(a, outcome);
                return self.assume(b, outcome);
            }
            (ExprKind::Field(of, name) | ExprKind::Method(of, name, _), false)
                if name.text == "is_null" && !self.body.null_fields.contains(&name.span) =>
            {
                of
            }
            (ExprKind::Binary(BinaryOp::NotEqual, a, b), true)
            | (ExprKind::Binary(BinaryOp::Equal, a, b), false) => match (&a.kind, &b.kind) {
                (_, ExprKind::Null) => a,
                (ExprKind::Null, _) => b,
                _ => return,
            },
            _ => return,
        };
        if let Some(place) = self.place(present) {
            self.body.scope.assume_present(place);
        }
    }

    /// Drops the `?` of a value that a test has shown to be there.
    pub(super) fn narrow(&mut self, path: &ast::Expr, value: Val) -> Val {
        let Some(inner) = self.inside(Wrapper::Optional, self.sure(value)) else { return value };
        if !self.place(path).is_some_and(|place| self.body.scope.is_present(&place)) {
            return value;
        }
        let doubted = self.sure(value) != value.ty;
        let ty = if doubted { self.uncertain(inner, value.span) } else { Some(inner) };
        Val { ty: ty.unwrap_or(value.ty), ..value }
    }
}
