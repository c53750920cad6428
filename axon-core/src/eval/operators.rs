//! Operators, fields and built-in methods.

use std::cmp::Ordering;

use crate::ir::{BinaryOp, Method};
use crate::value::{Text, Value};

/// A few statements that each double a value would otherwise use up all memory.
const MAX_COMPUTED_BYTES: usize = 256 << 20;

pub(super) fn within_limit(bytes: usize) -> Result<(), String> {
    if bytes > MAX_COMPUTED_BYTES {
        return Err(format!("the result would take more than {} MiB", MAX_COMPUTED_BYTES >> 20));
    }
    Ok(())
}

pub(super) fn field(of: &Value, name: &str) -> Result<Value, String> {
    match (of, name) {
        (Value::Cited(fact), "claim") => Ok(fact.claim_text().clone().into()),
        (Value::Cited(fact), "quote") => Ok(fact.citation().to_text().into()),
        (Value::Cited(fact), "source") => Ok(fact.citation().source.as_str().into()),
        (Value::Cited(fact), "page") => {
            Ok(fact.citation().page.map_or(Value::Null, |page| Value::Integer(page.into())))
        }
        _ => of.field(name).cloned().ok_or_else(|| format!("the value has no field `{name}`")),
    }
}

pub(super) fn index(list: &Value, index: &Value) -> Result<Value, String> {
    let (Value::List(items), Value::Integer(index)) = (list, index) else {
        return Err("only a list can be indexed, by an integer".into());
    };
    (usize::try_from(*index).ok().and_then(|index| items.get(index)).cloned())
        .ok_or_else(|| format!("index {index} is outside a list of {}", items.len()))
}

pub(super) fn binary(op: BinaryOp, a: &Value, b: &Value) -> Result<Value, String> {
    let ordered = |wanted: fn(Ordering) -> bool| {
        order(a, b).map(|found| Value::Boolean(wanted(found))).ok_or("these values have no order")
    };
    Ok(match op {
        BinaryOp::Equal => Value::Boolean(equal(a, b)),
        BinaryOp::NotEqual => Value::Boolean(!equal(a, b)),
        BinaryOp::Less => ordered(Ordering::is_lt)?,
        BinaryOp::LessOrEqual => ordered(Ordering::is_le)?,
        BinaryOp::Greater => ordered(Ordering::is_gt)?,
        BinaryOp::GreaterOrEqual => ordered(Ordering::is_ge)?,
        _ => arithmetic(op, a, b)?,
    })
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Integer(a), Value::Integer(b)) => Some(a.cmp(b)),
        (Value::Duration(a), Value::Duration(b)) => Some(a.cmp(b)),
        _ => match (a.as_text(), b.as_text()) {
            (Some(a), Some(b)) => Some(a.as_str().cmp(b.as_str())),
            _ => order_floats(a.as_float()?, b.as_float()?),
        },
    }
}

/// Rounding alone makes no difference, or `0.1 + 0.2 == 0.3` would turn down a right answer.
fn order_floats(a: f64, b: f64) -> Option<Ordering> {
    let is_rounding = (a - b).abs() <= 1e-12 * a.abs().min(b.abs());
    if is_rounding { Some(Ordering::Equal) } else { a.partial_cmp(&b) }
}

fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| equal(a, b))
        }
        _ => order(a, b).map_or_else(|| a == b, Ordering::is_eq),
    }
}

fn arithmetic(op: BinaryOp, a: &Value, b: &Value) -> Result<Value, String> {
    use BinaryOp::{Add, Divide, Multiply, Remainder, Subtract};
    if matches!(op, Divide | Remainder) && b.as_float() == Some(0.0) {
        return Err("division by zero".into());
    }
    if let (Add, Some(a), Some(b)) = (op, a.as_text(), b.as_text()) {
        within_limit(a.as_str().len() + b.as_str().len())?;
        let joined = Text::from([a.as_str(), b.as_str()].concat());
        return Ok(joined.tainted(a.standing().max(b.standing())).into());
    }
    let result = match (op, a, b) {
        (Add, Value::List(a), Value::List(b)) => {
            within_limit(size_of_val(&a[..]) + size_of_val(&b[..]))?;
            Some(Value::List([&a[..], b].concat().into()))
        }
        (Add, Value::Duration(a), Value::Duration(b)) => a.checked_add(*b).map(Value::Duration),
        (Add, Value::Integer(a), Value::Integer(b)) => a.checked_add(*b).map(Value::Integer),
        (Subtract, Value::Integer(a), Value::Integer(b)) => a.checked_sub(*b).map(Value::Integer),
        (Multiply, Value::Integer(a), Value::Integer(b)) => a.checked_mul(*b).map(Value::Integer),
        (Remainder, Value::Integer(a), Value::Integer(b)) => a.checked_rem(*b).map(Value::Integer),
        _ => {
            let (a, b) = a.as_float().zip(b.as_float()).ok_or("arithmetic needs numbers")?;
            let result = match op {
                Add => a + b,
                Subtract => a - b,
                Multiply => a * b,
                Divide => a / b,
                _ => a % b,
            };
            result.is_finite().then_some(Value::Float(result))
        }
    };
    result.ok_or_else(|| "the result is too large".into())
}

pub(super) fn method(method: Method, of: &Value, args: &[Value]) -> Result<Value, String> {
    let result = match (method, of, args) {
        (Method::IsNull, _, []) => Some(Value::Boolean(matches!(of, Value::Null))),
        (Method::Length, _, []) => length(of).map(|length| Value::Integer(length as i64)),
        (Method::IsEmpty, _, []) => length(of).map(|length| Value::Boolean(length == 0)),
        (Method::Contains, Value::List(items), [wanted]) => {
            Some(Value::Boolean(items.iter().any(|item| equal(item, wanted))))
        }
        (Method::Contains, _, [part]) => text_test(of, part, |text, part| text.contains(part)),
        (Method::StartsWith, _, [part]) => text_test(of, part, |text, part| text.starts_with(part)),
        (Method::EndsWith, _, [part]) => text_test(of, part, |text, part| text.ends_with(part)),
        (Method::Flatten, Value::List(items), []) => {
            within_limit(items.iter().map(|item| size_of_val(elements(item))).sum())?;
            Some(Value::List(items.iter().flat_map(elements).cloned().collect()))
        }
        (Method::Sum, Value::List(items), []) => Some(
            (items.iter())
                .try_fold(Value::Integer(0), |sum, item| arithmetic(BinaryOp::Add, &sum, item))?,
        ),
        (Method::Chunks, _, [Value::Integer(size), Value::Integer(overlap)]) => {
            let count = |n: &i64| usize::try_from(*n).map_err(|_| "a chunk size is negative");
            let text = of.as_text().ok_or("only text has chunks")?;
            let chunks = text.chunks(count(size)?, count(overlap)?)?;
            Some(Value::List(chunks.into_iter().map(Value::Text).collect()))
        }
        _ => None,
    };
    result.ok_or_else(|| format!("{method:?} does not apply to this value"))
}

fn elements(value: &Value) -> &[Value] {
    match value {
        Value::List(items) => items,
        Value::Null => &[],
        present => std::slice::from_ref(present),
    }
}

fn length(of: &Value) -> Option<usize> {
    match of {
        Value::List(items) => Some(items.len()),
        Value::Record(fields) => Some(fields.len()),
        Value::Conversation(turns) => Some(turns.len()),
        _ => Some(of.as_text()?.as_str().chars().count()),
    }
}

fn text_test(text: &Value, part: &Value, test: fn(&str, &str) -> bool) -> Option<Value> {
    Some(Value::Boolean(test(text.as_text()?.as_str(), part.as_text()?.as_str())))
}
