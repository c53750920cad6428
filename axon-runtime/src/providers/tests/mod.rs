//! The conformance suite: each test runs against a mock of every provider it applies to.

mod faults;
mod quirks;
mod replies;
mod requests;
mod secrets;
mod setup;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axon_mock::{Api, Fault, KEY, MockServer, Reply};
use serde_json::{Value as Json, json};

use super::{HostedModel, Provider};
use crate::model::*;

/// A mock, and a client of it that owes nothing to the environment.
struct Rig {
    api: Api,
    streams: bool,
    server: MockServer,
    model: HostedModel,
    shown: Arc<Mutex<String>>,
}

/// A rig for each provider, both watching the reply arrive and not.
fn rigs<R: Into<Reply> + Clone>(script: &[R]) -> impl Iterator<Item = Rig> {
    Api::ALL.into_iter().flat_map(move |api| {
        [false, true].map(|streams| Rig { streams, ..Rig::new(api, script) }).into_iter().inspect(
            |rig| {
                // Shown only if the test fails.
                println!("{:?}, streams: {}", rig.api, rig.streams);
            },
        )
    })
}

fn client(server: &MockServer, api: Api) -> HostedModel {
    HostedModel::in_environment(api.name().parse().unwrap(), &|_| None)
        .base_url(server.base_url())
        .api_key(KEY)
        .retry_delay(Duration::from_millis(1))
}

impl Rig {
    fn new<R: Into<Reply> + Clone>(api: Api, script: &[R]) -> Self {
        let server = MockServer::scripted(api, script.to_vec());
        Self { api, streams: false, model: client(&server, api), server, shown: Arc::default() }
    }

    fn answering(api: Api) -> Self {
        Self::new(api, &[Reply::text("yes")])
    }

    fn with(self, change: impl FnOnce(HostedModel) -> HostedModel) -> Self {
        Self { model: change(self.model), ..self }
    }

    async fn call(&self, mut request: ModelRequest) -> Result<ModelResponse, ModelError> {
        let shown = self.shown.clone();
        request.on_text = self.streams.then(|| {
            TextSink::new(move |event| match event {
                TextEvent::Delta(text) => shown.lock().unwrap().push_str(text),
                TextEvent::Reset => shown.lock().unwrap().clear(),
            })
        });
        self.model.call(&request).await
    }

    async fn ask(&self) -> Result<ModelResponse, ModelError> {
        self.call(question()).await
    }

    /// The text that a watcher has been given and not had withdrawn.
    fn shown(&self) -> String {
        self.shown.lock().unwrap().clone()
    }

    fn last_request(&self) -> axon_mock::Request {
        self.server.requests().pop().unwrap()
    }
}

fn question() -> ModelRequest {
    let messages = vec![Message::new(Role::System, "Be brief."), Message::new(Role::User, "Well?")];
    ModelRequest { messages, ..ModelRequest::default() }
}

fn saying(parts: Vec<Part>) -> ModelRequest {
    ModelRequest { messages: vec![Message { role: Role::User, parts }], ..ModelRequest::default() }
}

fn shaped(schema: Json) -> ModelRequest {
    ModelRequest { output_schema: Some(Arc::new(Schema::new(schema))), ..question() }
}

fn holding(value: Json) -> Json {
    json!({ "type": "object", "properties": { "value": value }, "required": ["value"] })
}

fn raw_json(status: u16, body: &Json) -> Fault {
    Fault::raw(status, ("content-type", "application/json"), body.to_string())
}

async fn eventually(holds: impl Fn() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect("it never came to hold");
}
