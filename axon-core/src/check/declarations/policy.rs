//! What happens on failure: `on_violation`, `refine`, `on_exhaustion` and `on_failure`.

use crate::check::Checker;
use crate::check::expr::Val;
use crate::check::fields::owned;
use crate::check::types::Slot;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{self, Action, OnFailure, Retry, TypeId};
use crate::source::Span;
use crate::syntax::ast::{Arg, Expr, ExprKind, Field, Fields, Name};

const RETRY_FIELDS: &[&str] = &["max_attempts", "backoff", "pass_failure_context", "on_exhaustion"];
const OUTCOMES: &[&str] = &["raise", "warn", "log", "escalate", "fallback"];

/// An action whose fallback, if it has one, is yet to be given a type.
pub(super) enum Outcome<'f> {
    Plain(Action),
    Fallback(&'f Expr),
}

/// What follows an action's verb.
#[derive(Clone, Copy)]
pub(in crate::check) enum Operand<'f> {
    None,
    One(&'f Expr),
    Named(&'f [Arg]),
}

impl Checker<'_> {
    /// Splits `verb`, `verb x`, `verb(x)` or `verb(k: v)`, where the verb is one of these.
    pub(in crate::check) fn verb<'f>(
        &mut self,
        of: &str,
        action: &'f Expr,
        verbs: &[&str],
    ) -> Option<(&'f Name, Operand<'f>)> {
        let (verb, operand) = match &action.kind {
            ExprKind::Name(verb) => (verb, Operand::None),
            ExprKind::Action(verb, value) => (verb, Operand::One(value)),
            ExprKind::Call(verb, args) => match &args[..] {
                [] => (verb, Operand::None),
                [Arg { name: None, value }] => (verb, Operand::One(value)),
                _ => (verb, Operand::Named(args)),
            },
            _ => return self.expected(of, action, "an action"),
        };
        if !verbs.contains(&verb.text.as_str()) {
            return self.unknown_word(of, &verb.text, verb.span, verbs);
        }
        Some((verb, operand))
    }

    pub(in crate::check) fn malformed_action<T>(&mut self, verb: &Name, span: Span) -> Option<T> {
        let form = match verb.text.as_str() {
            "raise" => "as in `raise SomeError`",
            "fallback" => "as in `fallback(value)`",
            "retry" | "refine" => "alone, or with `(max_attempts: 2)`",
            _ => "alone",
        };
        self.fail(Code::BadValue, span, format!("`{verb}` is written {form} here"))
    }

    pub(super) fn outcome<'f>(&mut self, field: Option<&'f Field>) -> Option<Outcome<'f>> {
        let action = self.value(field)?;
        let (verb, operand) = self.verb(&field?.name.text, action, OUTCOMES)?;
        Some(Outcome::Plain(match (verb.text.as_str(), operand) {
            ("raise", Operand::None) => Action::Raise(None),
            ("raise", Operand::One(error)) => Action::Raise(Some(self.error_name(error)?)),
            ("warn", Operand::None) => Action::Warn,
            ("log", Operand::None) => Action::Log,
            ("escalate", Operand::None) => Action::Escalate,
            ("fallback", Operand::One(value)) => return Some(Outcome::Fallback(value)),
            _ => return self.malformed_action(verb, action.span),
        }))
    }

    pub(in crate::check) fn error_name(&mut self, error: &Expr) -> Option<ir::Str> {
        let name = error.word().or_else(|| self.expected("raise", error, "the name of an error"));
        name.map(|name| owned(&name.text))
    }

    /// A value that stands in for a failed result of this type.
    pub(super) fn fallback(&mut self, value: &Expr, ty: TypeId, step: Option<Span>) -> Option<Val> {
        self.spend(value.span.range().len(), value.span)?;
        let slot = Slot { ty, role: "this", name: "fallback" };
        let (fitted, fault) = self.attempt(|c| c.constant(|c| c.expr_in(value, slot)));
        let Some(mut fault) = fault else { return fitted };
        if let Some(step) = step {
            fault = fault.label(step, format!("it stands in for this `{}`", self.type_name(ty)));
        }
        let help = "a fallback is a constant that fits every result that it may replace";
        self.refuse(Diagnostic { code: Code::BadFallback, ..fault }.help(help))
    }

    /// A retry policy for work that yields this type.
    pub(in crate::check) fn retry(&mut self, fields: &Fields, ty: Option<TypeId>) -> Retry {
        let fields = self.entries("a retry policy", fields, RETRY_FIELDS);
        let default = Retry::DEFAULT;
        Retry {
            max_attempts: self.count(fields.get("max_attempts")).unwrap_or(default.max_attempts),
            backoff: self.word(fields.get("backoff")).unwrap_or(default.backoff),
            pass_failure_context: (self.flag(fields.get("pass_failure_context")))
                .unwrap_or(default.pass_failure_context),
            on_exhaustion: (self.typed_outcome(fields.get("on_exhaustion"), ty))
                .unwrap_or(default.on_exhaustion),
        }
    }

    /// The policy in `retry(…)` or `refine(…)`.
    pub(in crate::check) fn retry_in(
        &mut self,
        verb: &Name,
        operand: Operand,
        ty: Option<TypeId>,
    ) -> Option<Retry> {
        let fields = match operand {
            Operand::None => Fields::default(),
            Operand::Named(args) => self.args_as_fields(verb, args),
            Operand::One(value) => return self.malformed_action(verb, value.span),
        };
        Some(self.retry(&fields, ty))
    }

    fn typed_outcome(&mut self, field: Option<&Field>, ty: Option<TypeId>) -> Option<Action> {
        let written = self.value(field)?;
        let null = Expr { kind: ExprKind::Null, span: written.span };
        let value = match written.word() {
            Some(word) if word.text == "skip" => &null,
            _ => match self.outcome(field)? {
                Outcome::Plain(action) => return Some(action),
                Outcome::Fallback(value) => value,
            },
        };
        Some(Action::Fallback(self.fallback(value, ty?, None)?.expr))
    }

    /// The `on_failure` of a flow that yields this type.
    pub(in crate::check) fn on_failure(
        &mut self,
        field: Option<&Field>,
        ty: Option<TypeId>,
    ) -> Option<OnFailure> {
        let action = self.value(field)?;
        let verbs = ["retry", "raise", "log", "escalate", "fallback"];
        let (verb, operand) = self.verb("on_failure", action, &verbs)?;
        if verb.text == "retry" {
            return self.retry_in(verb, operand, ty).map(OnFailure::Retry);
        }
        Some(match self.typed_outcome(field, ty)? {
            Action::Raise(name) => OnFailure::Raise(name),
            Action::Log | Action::Warn => OnFailure::Log,
            Action::Escalate => OnFailure::Escalate,
            on_exhaustion @ Action::Fallback(_) => {
                OnFailure::Retry(Retry { max_attempts: 1, on_exhaustion, ..Retry::DEFAULT })
            }
        })
    }
}
