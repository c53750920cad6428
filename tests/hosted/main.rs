//! Flows on hosted models, through the public API: on loopback mocks, and on a real Ollama.

mod control;
mod faults;
mod observing;
mod ollama;
mod recording;
mod streaming;

use std::time::Duration;

use axon::providers::HostedModel;
use axon::{Executor, axon};
use axon_mock::{Api, KEY, MockServer, Reply, Request};

axon! {
    type Terms { tenant: String, rent: Integer }

    flow Read(lease: Document) -> Terms {
        step Extract { given: lease  ask: "Who rents, and for how much?"  output: Terms }
    }

    flow Review(lease: Document) -> String {
        step Parties { given: lease  ask: "Name the parties."  output: String }
        step Risks { given: lease  ask: "Name the risks."  output: String }
        step Advice { given: [Parties, Risks]  ask: "Advise the tenant."  output: String }
    }
}

const LEASE: &str = "Ann Lee rents the flat at 4 Elm Row for 900 a month.";

fn terms() -> Terms {
    Terms { tenant: "Ann Lee".into(), rent: 900 }
}

fn terms_reply() -> Reply {
    Reply::value(serde_json::json!({ "tenant": "Ann Lee", "rent": 900 }))
}

/// Answers each step of `Review` with its own name.
fn reviewer(request: &Request) -> Reply {
    let text = request.text();
    Reply::value(match () {
        () if text.contains("Advise") => "advice",
        () if text.contains("Name the risks") => "risks",
        () => "parties",
    })
}

fn model(api: Api, server: &MockServer) -> HostedModel {
    // Shown only if the test fails.
    println!("{api:?}");
    HostedModel::new(api.name().parse().unwrap())
        .base_url(server.base_url())
        .api_key(KEY)
        .retry_delay(Duration::from_millis(1))
}

/// A mock that gives these replies in order, and an executor that asks it.
fn scripted(api: Api, replies: impl IntoIterator<Item = Reply>) -> (MockServer, Executor) {
    let server = MockServer::scripted(api, replies);
    let executor = Executor::new(model(api, &server));
    (server, executor)
}

async fn eventually(holds: impl Fn() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect("it never came to hold");
}
