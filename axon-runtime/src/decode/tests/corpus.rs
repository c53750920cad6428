//! Model-written, model-labelled replies: each has the value to expect, or must be refused.

use super::*;
use crate::decode::Data;

fn schema(name: &str) -> Value {
    match name {
        "Party" => party(),
        "List<Party>" => list(party()),
        "Risk" => {
            let score = json!({"type": "number", "minimum": 0, "maximum": 1});
            record(json!({"clause": of("string"), "score": score, "parties": list(party())}))
        }
        _ => {
            let mut invoice = record(json!({
                "vendor": of("string"), "total": of("number"), "items": of("integer"),
                "paid": of("boolean"), "tags": list(of("string")),
            }));
            invoice["properties"]["note"] = json!({"type": ["string", "null"]});
            invoice
        }
    }
}

fn without_nulls(mut value: Value) -> Value {
    if let Some(map) = value.as_object_mut() {
        map.retain(|_, value| !value.is_null());
    }
    value
}

#[test]
fn every_reply_is_recovered_or_refused_as_labelled() {
    let mut wrong = Vec::new();
    for line in include_str!("replies.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let shape = Shape::new(&schema(case["type"].as_str().unwrap()));
        let outcome = shape.decode(case["reply"].as_str().unwrap());
        let is_right = match (outcome.clone(), case.get("expect").cloned()) {
            (Ok(got), Some(want)) => {
                Data::from(without_nulls(got.value)).is_same(&without_nulls(want).into())
            }
            (got, want) => got.is_err() && want.is_none(),
        };
        if !is_right {
            wrong.push(format!("{} {}: {outcome:?}", case["id"], case["reply"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
