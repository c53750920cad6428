//! A Chat Completions mock that gives each contender the same answer in the form that it asks for:
//! `server DELAY_MS`. It prints its URL, and stops when its input closes.

use std::time::Duration;

use axon_mock::{Api, MockServer, Reply};
use serde_json::{Value, json};

fn main() {
    let delay = Duration::from_millis(std::env::args().nth(1).unwrap().parse().unwrap());
    let obligation = |n: i64| {
        let action = format!(
            "Deliver the goods of schedule {n} to the buyer's warehouse, packed and insured"
        );
        json!({ "party": "Northwind Traders Ltd", "action": action, "days": n * 7, "risk": 0.25 })
    };
    let contract = json!({
        "title": "Supply agreement",
        "parties": [
            { "name": "Northwind Traders Ltd", "role": "supplier" },
            { "name": "Harbour Foods plc", "role": "buyer" },
        ],
        "obligations": (1..=6).map(obligation).collect::<Vec<_>>(),
    });
    let server = MockServer::start(Api::Compat, move |request| {
        let reply = if request.schema().is_some_and(|s| s["properties"].get("value").is_some()) {
            Reply::json(&json!({ "value": contract }))
        } else if request.text().contains("<contract>") {
            Reply::text(xml("contract", &contract))
        } else {
            Reply::json(&contract)
        };
        reply.after(delay)
    })
    .unrecorded();
    println!("{}", server.base_url());
    let _ = std::io::stdin().read_line(&mut String::new());
}

/// The form that DSPy asks for.
fn xml(tag: &str, value: &Value) -> String {
    let inner = match value {
        Value::Array(items) => items.iter().map(|item| xml("item", item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| xml(key, field)).collect(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    format!("<{tag}>{inner}</{tag}>")
}
