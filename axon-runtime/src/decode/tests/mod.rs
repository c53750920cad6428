mod corpus;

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

#[test]
fn a_clean_reply_takes_no_repair() {
    let decoded = Shape::new(&party()).decode(r#"{"role": "r", "name": "n"}"#).unwrap();
    assert_eq!(decoded.value.to_string(), r#"{"name":"n","role":"r"}"#);
    assert_eq!(decoded.repairs, [] as [Repair; 0]);
}
