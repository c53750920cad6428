//! Gives a value a type that it fits, and checks that type's bounds and conditions.

use super::{Evaluator, Path, Violation};
use crate::ir::{Program, Rule, Type, TypeId, TypeKind};
use crate::value::{Text, Value};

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
    walk(program, value, ty, &Path::WHOLE, &mut |value, ty, path| {
        let name = &program[ty].name;
        let mut fail = |message| found.push(path.violation(message));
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
    walk(program, value, ty, &Path::WHOLE, &mut |value, ty, path| {
        if !program[ty].rules.is_empty() || matches!(program[ty].kind, TypeKind::Extern(_)) {
            visit(value, ty, path.to_string());
        }
    });
}

/// Visits each part of a value whose type has something to check beyond its shape.
fn walk(
    program: &Program,
    value: &Value,
    ty: TypeId,
    path: &Path<'_>,
    visit: &mut dyn FnMut(&Value, TypeId, &Path<'_>),
) {
    let Type { kind, rules, .. } = &program[ty];
    if matches!(value, Value::Null) {
        return;
    }
    if !rules.is_empty()
        || matches!(kind, TypeKind::Float(_) | TypeKind::Integer(Some(_)) | TypeKind::Extern(_))
    {
        visit(value, ty, path);
    }
    match (kind, value) {
        (TypeKind::Optional(inner) | TypeKind::Uncertain(inner), _) => {
            walk(program, value, *inner, path, visit);
        }
        (TypeKind::List(item), Value::List(items)) => {
            for (index, value) in items.iter().enumerate() {
                walk(program, value, *item, &Path::Index(path, index), visit);
            }
        }
        (TypeKind::Record(fields), Value::Record(values)) => {
            for (field, (_, value)) in fields.iter().zip(values.iter()) {
                walk(program, value, field.ty, &Path::Field(path, &field.name), visit);
            }
        }
        _ => {}
    }
}
