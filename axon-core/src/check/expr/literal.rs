//! Literals: scalars, strings, lists and records.

use super::Val;
use crate::check::fields::owned;
use crate::check::standing::{level, worst};
use crate::check::types::{Members, Slot, Wrapper};
use crate::check::{Checker, listed, one_of};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Expr, Standing, Str, TypeId, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Name, Text, TextPart};

impl Checker<'_> {
    pub(super) fn literal(&mut self, expr: &ast::Expr, hint: Option<TypeId>) -> Option<Val> {
        let span = expr.span;
        let (literal, ty) = match &expr.kind {
            ExprKind::Boolean(value) => (Expr::Boolean(*value), "Boolean"),
            ExprKind::Integer(value) => (Expr::Integer(*value), "Integer"),
            ExprKind::Float(value) => (Expr::Float(*value), "Float"),
            ExprKind::Duration(millis) => match u64::try_from(*millis) {
                Ok(millis) => (Expr::Duration(millis), "Duration"),
                Err(_) => {
                    return self.fail(Code::OutOfRange, span, "a duration cannot be negative");
                }
            },
            ExprKind::Text(text) => match text.literal() {
                Some(text) => (Expr::Text(self.copied(text, span)?), "String"),
                None => return self.template(text),
            },
            ExprKind::Null => return self.null(hint, span),
            ExprKind::Error => return None,
            _ => {
                return self.fail(
                    Code::BadValue,
                    span,
                    format!("`{expr}` is an action, not a value"),
                );
            }
        };
        let ty = self.builtin(ty);
        Some(Val { constant: true, ..self.val(literal, ty, span) })
    }

    /// Text for the IR, where one literal may appear many times.
    pub(in crate::check) fn copied(&mut self, text: &str, span: Span) -> Option<Str> {
        self.spend(text.len() / 8, span).map(|()| owned(text))
    }

    pub(in crate::check) fn null(&mut self, hint: Option<TypeId>, span: Span) -> Option<Val> {
        let ty = hint.or_else(|| self.needs_type("`null`", span))?;
        if self.inside(Wrapper::Optional, self.without(Wrapper::Uncertain, ty)).is_none() {
            let name = self.type_name(ty);
            let error = Diagnostic::new(Code::Mismatch, span, format!("`{name}` cannot be null"));
            return self.refuse(error.help(format!("only `{name}?` can")));
        }
        Some(Val { constant: true, ..self.val(Expr::Null, ty, span) })
    }

    fn needs_type<T>(&mut self, what: &str, span: Span) -> Option<T> {
        let error = Diagnostic::new(Code::NeedsType, span, format!("{what} has no type here"));
        self.refuse(error.help("name its type, as in `let name: Type = …`"))
    }

    fn template(&mut self, text: &Text) -> Option<Val> {
        let ty = self.string();
        let parts = self.each(&text.parts, |c, part| match part {
            TextPart::Literal(words) => {
                let words = c.copied(words, text.span)?;
                Some(c.val(Expr::Text(words), ty, text.span))
            }
            TextPart::Insert(path) => c.expr(path, None),
        })?;
        let template = Expr::Template(parts.iter().map(|part| part.expr).collect());
        let taint = self.worst_of(parts);
        let value = Val { taint, ..self.val(template, ty, text.span) };
        // At run time only text has a standing, so that of an inserted number or variant is put back.
        let label = match level(taint) {
            Standing::Plain => return Some(value),
            Standing::Subjective => self.builtin("Opinion"),
            Standing::Uncertain => self.builtin("Uncertainty"),
        };
        Some(value.with(self.emit(Expr::Convert(value.expr, label))))
    }

    /// A value that holds these others under their own types.
    pub(in crate::check) fn holding(
        &mut self,
        parts: &[Val],
        expr: Expr,
        ty: TypeId,
        span: Span,
    ) -> Val {
        let whole = self.val(expr, ty, span);
        let labels = parts.iter().map(|part| self.label(part.ty, part.maker));
        Val {
            taint: worst(parts.iter().map(|part| self.carried(*part))),
            maker: worst(labels).map_or(whole.maker, |o| o.maker),
            constant: parts.iter().all(|part| part.constant),
            ..whole
        }
    }

    pub(super) fn list_literal(
        &mut self,
        items: &[ast::Expr],
        hint: Option<TypeId>,
        span: Span,
    ) -> Option<Val> {
        let item = hint.and_then(|ty| self.inside(Wrapper::List, self.core(ty)));
        let values = self.each(items, |c, value| c.expr(value, item))?;
        let item = match item {
            Some(item) => item,
            None => self.common_type(&values, span)?,
        };
        let ty = self.wrap(Wrapper::List, item, span)?;
        let slot = Slot { ty: item, role: "an item of", name: &self.type_name(ty) };
        let values = self.each(values, |c, value| c.fit(value, slot))?;
        Some(self.holding(&values, Expr::List(values.iter().map(|v| v.expr).collect()), ty, span))
    }

    pub(super) fn common_type(&mut self, values: &[Val], span: Span) -> Option<TypeId> {
        let first = values.first().or_else(|| self.needs_type("an empty list", span))?;
        values.iter().try_fold(first.ty, |common, value| {
            self.join(common, value.ty).or_else(|| {
                let (a, b) = (self.type_name(common), self.type_name(value.ty));
                let message = format!("one list cannot hold both `{a}` and `{b}`");
                self.fail(Code::Mismatch, value.span, message)
            })
        })
    }

    pub(super) fn record_literal(
        &mut self,
        name: Option<&Name>,
        fields: &[(Name, ast::Expr)],
        hint: Option<TypeId>,
        span: Span,
    ) -> Option<Val> {
        let ty = match name {
            Some(name) => self.named_type(name)?,
            None => {
                hint.map(|ty| self.core(ty)).or_else(|| self.needs_type("this record", span))?
            }
        };
        let (members, type_name) = (self.members(ty), self.type_name(ty));
        if !matches!(self.kind(ty), TypeKind::Record(_)) {
            let message = format!("`{type_name}` is not a record, so braces cannot make one");
            return self.fail(Code::Mismatch, name.map_or(span, |name| name.span), message);
        }
        self.spend(members.list.len(), span)?;
        let mut given: Vec<Option<Val>> = vec![None; members.list.len()];
        self.each(fields, |c, (name, value)| {
            let Some(index) = members.position(&name.text) else {
                let message = format!("`{type_name}` has no field `{name}`");
                let error = Diagnostic::new(Code::NoSuchMember, name.span, message);
                let error = one_of(error, &name.text, members.names());
                return if members.broken { None } else { c.refuse(error) };
            };
            let slot = Slot { ty: members.list[index].ty?, role: "the field", name: &name.text };
            let value = c.expr_in(value, slot)?;
            c.note_value(name.span, members.list[index].span, value);
            let Some(first) = given[index].replace(value) else { return Some(()) };
            c.report_repeat(&name.text, first.span, name.span);
            None
        })?;
        let values = self.fill_absent(&members, given, span, |missing| {
            let message = format!("this `{type_name}` lacks {}", listed(missing, "and"));
            Diagnostic::new(Code::MissingField, span, message)
        })?;
        let record = members.names().map(owned).zip(values.iter().map(|value| value.expr));
        let record = self.holding(&values, Expr::Record(record.collect()), ty, span);
        self.under_rules(record)
    }

    /// Gives null to each absent member that may be null. Any other is an error.
    pub(in crate::check) fn fill_absent(
        &mut self,
        members: &Members,
        given: Vec<Option<Val>>,
        span: Span,
        error: impl FnOnce(Vec<&str>) -> Diagnostic,
    ) -> Option<Vec<Val>> {
        let mut missing = Vec::new();
        let values = self.each(members.list.iter().zip(given), |c, (member, value)| {
            let optional = member.ty.and_then(|ty| c.inside(Wrapper::Optional, ty)).is_some();
            if value.is_none() && !optional {
                missing.push(member.name.as_str());
                return None;
            }
            value.or_else(|| c.null(member.ty, span))
        });
        if missing.is_empty() || members.broken { values } else { self.refuse(error(missing)) }
    }
}
