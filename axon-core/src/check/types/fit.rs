//! Which types fit which slots.

use std::collections::HashSet;

use super::{Parts, Wrapper};
use crate::check::Checker;
use crate::check::expr::Val;
use crate::check::standing::{level, told};
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{Evaluator, convert, violations};
use crate::ir::{Expr, Standing, TextKind, TypeId, TypeKind};

/// A place that takes a value of one type.
#[derive(Clone, Copy)]
pub(in crate::check) struct Slot<'s> {
    pub ty: TypeId,
    /// Such as `the result of` or `the field`.
    pub role: &'s str,
    pub name: &'s str,
}

/// How two types of one shape differ.
#[derive(Default)]
pub(in crate::check) struct Likeness {
    /// Whether the second has a fact where the first has none.
    pub adds_fact: bool,
    /// Whether it has another label, or none, where the first has one.
    pub changes_label: bool,
}

impl Checker<'_> {
    /// Whether a value of one type may stand in a slot of another, and if so whether it must be
    /// converted.
    fn conversion(&self, from: TypeId, to: TypeId) -> Option<bool> {
        use TextKind::{Document, FactualClaim, String, Uncertainty};
        use TypeKind::{CitedFact, Float, Integer, List, Optional, Text, Uncertain};
        match (self.kind(from), self.kind(to)) {
            _ if from == to => Some(false),
            (List(a), List(b)) | (Optional(a), Optional(b)) | (Uncertain(a), Uncertain(b)) => {
                self.conversion(*a, *b)
            }
            (_, Optional(inner) | Uncertain(inner)) => self.conversion(from, *inner),
            (Uncertain(_), Text(Uncertainty))
            | (CitedFact, Text(FactualClaim))
            | (Text(_) | CitedFact, Text(String | Document))
            | (Integer(_) | Float(_), Float(None))
            | (Integer(_), Integer(None)) => Some(true),
            _ => None,
        }
    }

    pub(in crate::check) fn fits(&self, from: TypeId, to: TypeId) -> bool {
        self.conversion(from, to).is_some()
    }

    /// The least type that both fit.
    pub(in crate::check) fn join(&mut self, a: TypeId, b: TypeId) -> Option<TypeId> {
        if let (Some(a), Some(b)) = (self.inside(Wrapper::List, a), self.inside(Wrapper::List, b)) {
            return self.join(a, b).map(|item| self.wrapped(Wrapper::List, item));
        }
        let wider = match (a, b) {
            _ if self.fits(b, a) => return Some(a),
            _ if self.fits(a, b) => return Some(b),
            _ if self.is_integer(a) && self.is_integer(b) => "Integer",
            _ if self.is_number(a) && self.is_number(b) => "Float",
            _ if self.is_text(a) && self.is_text(b) => "String",
            _ => return None,
        };
        Some(self.builtin(wider))
    }

    /// The value as the slot holds it.
    pub(in crate::check) fn fit(&mut self, value: Val, slot: Slot) -> Option<Val> {
        let literal = match (&self.program[value.expr], self.kind(self.core(slot.ty))) {
            (Expr::Text(_), TypeKind::Text(_))
            | (Expr::Integer(_), TypeKind::Integer(_))
            | (Expr::Float(_), TypeKind::Float(_)) => Some(value.expr),
            (&Expr::Integer(n), TypeKind::Float(_)) => Some(self.emit(Expr::Float(n as f64))),
            _ => None,
        };
        if let Some(expr) = literal {
            let value = self.under_rules(Val { expr, ty: self.core(slot.ty), ..value })?;
            return Some(Val { ty: slot.ty, ..value });
        }
        match self.conversion(value.ty, slot.ty) {
            Some(converts) => Some(self.retype(value, slot.ty, converts)),
            None => self.refuse(self.misfit(value, slot)),
        }
    }

    /// Gives a value another type. What it loses in labels, it carries.
    pub(in crate::check) fn retype(&mut self, value: Val, ty: TypeId, converts: bool) -> Val {
        let label = |ty| level(self.label(ty, value.maker));
        let loses = label(ty) < label(value.ty);
        let taint = if loses { self.standing(value) } else { self.carried(value) };
        let expr = if converts { self.emit(Expr::Convert(value.expr, ty)) } else { value.expr };
        Val { expr, ty, taint, ..value }
    }

    /// Holds a literal to the rules of its type: now where that can be done, else at run time.
    pub(in crate::check) fn under_rules(&mut self, value: Val) -> Option<Val> {
        let ty = &self.program[value.ty];
        let labelled =
            matches!(ty.kind, TypeKind::Text(kind) if kind.label() > Some(Standing::Plain));
        let bounded = matches!(ty.kind, TypeKind::Integer(Some(_)) | TypeKind::Float(Some(_)));
        let mut undecided = !ty.rules.is_empty();
        if value.constant && (undecided || bounded) {
            let declared = self.types.declarations.get(value.ty.0 as usize);
            let rules = declared.map_or(&[][..], |(_, declaration)| &declaration.rules);
            let length = |rule: &_| match rule {
                crate::syntax::ast::Rule::Condition(test) => test.span.range().len(),
                _ => 1,
            };
            let size = 1 + value.span.range().len() / 256;
            self.spend(size * rules.iter().map(length).sum::<usize>() / 8, value.span)?;
            let known = Evaluator::new(&self.program).eval(value.expr).ok()?;
            let known = convert(&self.program, &known, value.ty);
            if let Some(broken) = violations(&self.program, &known, value.ty).first() {
                return self.fail(Code::BrokenRule, value.span, broken.to_string());
            }
            undecided &= self.parts(value.ty).has(Parts::UNDECIDED);
        }
        Some(self.retype(value, value.ty, labelled || undecided))
    }

    fn misfit(&self, value: Val, slot: Slot) -> Diagnostic {
        let (found, wanted) = (self.type_name(value.ty), self.type_name(slot.ty));
        let message = format!("{} `{}` takes `{wanted}`, not `{found}`", slot.role, slot.name);
        let error = |code, message| Diagnostic::new(code, value.span, message);
        let element = self.element(value.ty);
        let doubted = self.inside(Wrapper::Uncertain, element).is_some()
            && !self.parts(slot.ty).has(Parts::UNCERTAIN);
        let wants_fact = self.parts(slot.ty).has(Parts::FACT);
        if let Some(origin) = self.standing(value).filter(|_| doubted || wants_fact) {
            let message = format!("{message}, which rests on {}", self.story(origin));
            let (code, help) = match origin.standing {
                Standing::Uncertain => {
                    (Code::Uncertain, format!("doubt never wears off: take `Uncertain<{wanted}>`"))
                }
                _ => (Code::NotAFact, "only evidence makes a fact: ask for a `CitedFact`".into()),
            };
            return told(error(code, message), origin).help(help);
        }
        match self.inside(Wrapper::Optional, value.ty) {
            Some(inner) if self.fits(inner, slot.ty) => error(Code::MaybeNull, message)
                .help(format!("test `.is_null` first, or take `{wanted}?`")),
            _ if value.maker.noun == "tool" && value.span == value.maker.span => error(
                Code::Mismatch,
                message,
            )
            .help(
                "a flow yields its last value, which is this tool's; to yield another, `return` it",
            ),
            _ if self.is_text(value.ty) && self.is_text(slot.ty) => error(Code::Mismatch, message)
                .help(format!("types go by name: have a step yield `{wanted}`, or take `String`")),
            _ => error(Code::Mismatch, message),
        }
    }

    /// Compares two types by shape, whatever their names. If they differ, gives the parts that do.
    pub(in crate::check) fn likeness(
        &mut self,
        from: Val,
        to: TypeId,
    ) -> Option<Result<Likeness, (TypeId, TypeId)>> {
        use TypeKind::{CitedFact, Enum, Float, Integer, List, Optional, Record, Text, Uncertain};
        let mut likeness = Likeness::default();
        let (mut pairs, mut seen) = (vec![(from.ty, to)], HashSet::new());
        while let Some((a, b)) = pairs.pop() {
            if a == b || !seen.insert((a, b)) {
                continue;
            }
            let (ours, theirs) = (self.members(a), self.members(b));
            self.spend(1 + ours.list.len(), from.span)?;
            let covered = ours.names().all(|name| theirs.get(name).is_some());
            let fact = |ty| self.parts(ty).has(Parts::FACT);
            match (self.kind(a), self.kind(b)) {
                _ if ours.broken || theirs.broken => return None,
                (List(a), List(b)) | (Optional(a), Optional(b)) | (Uncertain(a), Uncertain(b)) => {
                    pairs.push((*a, *b));
                }
                (Uncertain(inner), _) => {
                    likeness.changes_label = true;
                    likeness.adds_fact |= fact(b);
                    pairs.push((*inner, b));
                }
                (_, Optional(inner) | Uncertain(inner)) => pairs.push((a, *inner)),
                (Text(_) | CitedFact, Text(_)) => {
                    likeness.adds_fact |= fact(b) && !fact(a);
                    likeness.changes_label |= self.label(a, from.maker).is_some();
                }
                (Integer(_), Integer(_) | Float(_)) | (Float(_), Float(_)) => {}
                (Enum(_), Enum(_)) if covered => {}
                (Record(_), Record(_)) if covered && ours.list.len() == theirs.list.len() => {
                    for field in &ours.list {
                        pairs.push((field.ty?, theirs.get(&field.name)?.ty?));
                    }
                }
                _ => return Some(Err((a, b))),
            }
        }
        Some(Ok(likeness))
    }
}
