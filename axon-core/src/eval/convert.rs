//! Gives a value a type that it fits, and checks that type's bounds and conditions.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use super::Evaluator;
use crate::ir::{Program, Rule, TypeId, TypeKind};
use crate::value::{Text, Value};

/// One way in which a value fails a check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    /// Where in the value, such as `risks[2].score`; empty for the whole.
    pub path: String,
    /// What is wrong.
    pub message: String,
}

impl Violation {
    /// A violation at a path.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "`{path}`: {}", self.message),
        }
    }
}

/// The value in the representation of a type that it fits. Text keeps its standing and place.
pub fn convert(program: &Program, value: &Value, ty: TypeId) -> Value {
    match (&program[ty].kind, value) {
        (TypeKind::Optional(_), Value::Null) => Value::Null,
        (TypeKind::Optional(inner) | TypeKind::Uncertain(inner), _) => {
            convert(program, value, *inner)
        }
        (TypeKind::Float(_), Value::Integer(number)) => Value::Float(*number as f64),
        (TypeKind::Text(kind), _) => {
            let text = (value.as_text().cloned())
                .unwrap_or_else(|| Text::from(&*value.display()).tainted(value.standing()));
            text.tainted(kind.label().unwrap_or_default()).into()
        }
        (TypeKind::List(item), Value::List(items)) => {
            Value::List(items.iter().map(|value| convert(program, value, *item)).collect())
        }
        (TypeKind::Record(fields), Value::Record(_)) => Value::Record(
            (fields.iter())
                .map(|field| {
                    let found = value.field(&field.name).unwrap_or(&Value::Null);
                    (field.name.clone(), convert(program, found, field.ty))
                })
                .collect(),
        ),
        _ => value.clone(),
    }
}

/// The bounds and `where` conditions that a value breaks, at every depth.
pub fn violations(program: &Program, value: &Value, ty: TypeId) -> Vec<Violation> {
    let mut found = Vec::new();
    walk(program, value, ty, &mut Vec::new(), &mut |value, ty, path| {
        let name = &program[ty].name;
        let mut fail = |message| found.push(Violation::new(show(path), message));
        match (&program[ty].kind, value.as_float()) {
            (TypeKind::Float(_), Some(number)) if !number.is_finite() => {
                fail(format!("a `{name}` must be a finite number, not {number}"));
            }
            (TypeKind::Float(Some((low, high))), Some(n)) if !(*low..=*high).contains(&n) => {
                fail(format!("a `{name}` must be from {low} to {high}, not {n}"));
            }
            (TypeKind::Integer(Some((low, high))), Some(n)) if !matches!(value, Value::Integer(whole) if (low..=high).contains(&whole)) =>
            {
                fail(format!("a `{name}` must be a whole number from {low} to {high}, not {n}"));
            }
            _ => {}
        }
        for rule in program[ty].rules.iter() {
            let Rule::Condition(rule) = rule else { continue };
            match Evaluator::new(program).with_subject(value, None).holds(rule.test) {
                Ok(true) => {}
                Ok(false) => fail(format!("a `{name}` must meet `{}`", rule.source)),
                Err(why) => fail(format!("`{}` cannot be tested: {why}", rule.source)),
            }
        }
    });
    found
}

/// Visits each part of a value whose type is extern or has a rule, with its type and path.
pub fn for_each_rule(
    program: &Program,
    value: &Value,
    ty: TypeId,
    mut visit: impl FnMut(&Value, TypeId, String),
) {
    walk(program, value, ty, &mut Vec::new(), &mut |value, ty, path| {
        if !program[ty].rules.is_empty() || matches!(program[ty].kind, TypeKind::Extern(_)) {
            visit(value, ty, show(path));
        }
    });
}

enum Segment<'a> {
    Field(&'a str),
    Index(usize),
}

fn show(path: &[Segment<'_>]) -> String {
    let mut text = String::new();
    for segment in path {
        let _ = match segment {
            Segment::Field(name) if text.is_empty() => write!(text, "{name}"),
            Segment::Field(name) => write!(text, ".{name}"),
            Segment::Index(index) => write!(text, "[{index}]"),
        };
    }
    text
}

fn walk<'a>(
    program: &'a Program,
    value: &Value,
    ty: TypeId,
    path: &mut Vec<Segment<'a>>,
    visit: &mut impl FnMut(&Value, TypeId, &[Segment<'a>]),
) {
    if matches!(value, Value::Null) {
        return;
    }
    visit(value, ty, path);
    match (&program[ty].kind, value) {
        (TypeKind::Optional(inner) | TypeKind::Uncertain(inner), _) => {
            walk(program, value, *inner, path, visit);
        }
        (TypeKind::List(item), Value::List(items)) => {
            for (index, value) in items.iter().enumerate() {
                path.push(Segment::Index(index));
                walk(program, value, *item, path, visit);
                path.pop();
            }
        }
        (TypeKind::Record(fields), Value::Record(values)) => {
            for (field, (_, value)) in fields.iter().zip(values.iter()) {
                path.push(Segment::Field(&field.name));
                walk(program, value, field.ty, path, visit);
                path.pop();
            }
        }
        _ => {}
    }
}
