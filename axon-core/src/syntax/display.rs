//! Expressions, types and paths as a program writes them.

use std::fmt::{Display, Formatter, Result};
use std::time::Duration;

use super::ast::{Arg, Expr, ExprKind, Name, RustPath, Text, TextPart, Type, TypeKind};
use super::operator;
use crate::value::duration_text;

/// Binds tighter than any binary operator.
const PREFIX: u8 = 10;
const POSTFIX: u8 = 11;

fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// An operand, in parentheses if it binds more loosely than this.
fn operand(expr: &Expr, least: u8) -> String {
    let strength = match &expr.kind {
        ExprKind::Binary(op, ..) => operator::strength(*op),
        ExprKind::Not(_) | ExprKind::Negate(_) => PREFIX,
        _ => POSTFIX,
    };
    if strength < least { format!("({expr})") } else { expr.to_string() }
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&self.text)
    }
}

impl Display for RustPath {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}{}", if self.global { "::" } else { "" }, joined(&self.segments, "::"))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.kind {
            TypeKind::Named(name, args) if args.is_empty() => name.fmt(f),
            TypeKind::Named(name, args) => write!(f, "{name}<{}>", joined(args, ", ")),
            TypeKind::Optional(inner) => write!(f, "{inner}?"),
            TypeKind::Error => f.write_str("…"),
        }
    }
}

impl Display for Arg {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.name {
            Some(name) => write!(f, "{name}: {}", self.value),
            None => self.value.fmt(f),
        }
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str("\"")?;
        for part in &self.parts {
            match part {
                TextPart::Literal(text) => {
                    let quoted = format!("{text:?}");
                    f.write_str(&quoted[1..quoted.len() - 1])?;
                }
                TextPart::Insert(path) => write!(f, "${{{path}}}")?,
            }
        }
        f.write_str("\"")
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.kind {
            ExprKind::Null => f.write_str("null"),
            ExprKind::Boolean(value) => value.fmt(f),
            ExprKind::Integer(value) => value.fmt(f),
            ExprKind::Float(value) => write!(f, "{value:?}"),
            ExprKind::Duration(ms) => {
                let length = duration_text(Duration::from_millis(ms.unsigned_abs()));
                write!(f, "{}{length}", if *ms < 0 { "-" } else { "" })
            }
            ExprKind::Text(text) => text.fmt(f),
            ExprKind::Name(name) => name.fmt(f),
            ExprKind::List(items) => write!(f, "[{}]", joined(items, ", ")),
            ExprKind::Record(ty, fields) => {
                if let Some(ty) = ty {
                    write!(f, "{ty} ")?;
                }
                let fields = fields.iter().map(|(name, value)| format!("{name}: {value}"));
                write!(f, "{{ {} }}", joined(fields, ", "))
            }
            ExprKind::Field(value, name) => write!(f, "{}.{name}", operand(value, POSTFIX)),
            ExprKind::Method(value, name, args) => {
                write!(f, "{}.{name}({})", operand(value, POSTFIX), joined(args, ", "))
            }
            ExprKind::Call(name, args) => write!(f, "{name}({})", joined(args, ", ")),
            ExprKind::Action(name, value) => write!(f, "{name} {value}"),
            ExprKind::Index(list, index) => write!(f, "{}[{index}]", operand(list, POSTFIX)),
            ExprKind::Not(value) => write!(f, "not {}", operand(value, PREFIX)),
            ExprKind::Negate(value) => write!(f, "-{}", operand(value, PREFIX)),
            ExprKind::Binary(op, left, right) => {
                let strength = operator::strength(*op);
                let left = operand(left, strength + u8::from(operator::compares(*op)));
                write!(f, "{left} {} {}", operator::spelling(*op), operand(right, strength + 1))
            }
            ExprKind::Error => f.write_str("…"),
        }
    }
}
