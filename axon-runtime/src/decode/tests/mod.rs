mod corpus;
mod generated;
mod replies;
mod schemas;

use serde_json::{Value, json};

use super::{Repair, Shape};

/// The schema of an object that requires every key.
fn record(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn of(kind: &str) -> Value {
    json!({"type": kind})
}

fn party() -> Value {
    record(json!({"name": of("string"), "role": of("string")}))
}

/// Asserts that each reply gives its value.
#[track_caller]
fn recovers(schema: &Value, cases: &[(&str, Value)]) {
    let shape = Shape::new(schema);
    let missed: Vec<_> = (cases.iter())
        .map(|(reply, want)| (reply, want, shape.decode(reply).map(|decoded| decoded.value)))
        .filter(|(_, want, got)| got.as_ref() != Ok(want))
        .map(|(reply, _, got)| format!("{reply:?} gave {got:?}"))
        .collect();
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

/// Asserts that no reply gives a value.
#[track_caller]
fn refuses(schema: &Value, replies: &[&str]) {
    let shape = Shape::new(schema);
    let taken: Vec<_> = (replies.iter())
        .filter_map(|reply| Some(format!("{reply:?} gave {}", shape.decode(reply).ok()?.value)))
        .collect();
    assert!(taken.is_empty(), "{}", taken.join("\n"));
}
