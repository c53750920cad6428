//! A program, its input and a model for it, which many tests share.

use axon_mock::{Api, MockServer, Reply, Request};
use serde_json::{Value, json};

use crate::Folder;

pub const PROGRAM: &str = r#"
type Terms { tenant: CitedFact, rent: Integer }
type Review { terms: Terms, worry: Opinion }

/// Reads a lease.
flow ReadLease(lease: Document) -> Review {
    step Read { given: lease  ask: "Who rents, and for how much?"  output: Terms }
    step Worry { given: lease  ask: "What is worrying?"  output: Opinion }
    return Review { terms: Read.output, worry: Worry.output }
}
"#;

pub const LEASE: &str = "Café lease.\nAnn Lee rents the flat\nfor 900 a month.\n";

pub const RUN: &str = "run lease.axon --arg lease=@lease.txt";

pub fn terms(rent: impl Into<Value>) -> Reply {
    let tenant = json!({"claim": "Ann Lee", "quote": "Ann Lee rents the flat"});
    Reply::value(json!({"tenant": tenant, "rent": rent.into()}))
}

pub fn answer(request: &Request) -> Reply {
    if request.text().contains("Who rents") { terms(900) } else { Reply::value("No end date") }
}

pub fn server() -> MockServer {
    MockServer::start(Api::Compat, answer)
}

pub fn folder() -> Folder {
    Folder::new().with("lease.axon", PROGRAM).with("lease.txt", LEASE)
}

/// What the flow gives for those answers.
pub fn review() -> Value {
    let tenant = json!({
        "claim": "Ann Lee",
        "quote": "Ann Lee rents the flat",
        "source": "lease.txt",
        "range": {"start": 13, "end": 35},
        "page": null,
    });
    json!({"terms": {"tenant": tenant, "rent": 900}, "worry": "No end date"})
}
