//! Tests on a tiny model with random weights. What it writes is noise, so whatever is right in its
//! replies is the grammar's doing.

mod network;
mod replies;
mod store;
mod tiny;
mod worker;

use std::sync::{Arc, Mutex};

use axon_runtime::model::{Message, ModelRequest, Role, Schema, TextEvent, TextSink};
use serde_json::Value as Json;

fn ask(text: &str) -> ModelRequest {
    let messages = vec![Message::new(Role::System, "Hi."), Message::new(Role::User, text)];
    ModelRequest { messages, max_tokens: Some(8), ..ModelRequest::default() }
}

fn ask_for(schema: Json) -> ModelRequest {
    let output_schema = Some(Arc::new(Schema::new(schema)));
    ModelRequest { output_schema, temperature: Some(2.0), max_tokens: Some(400), ..ask("Go.") }
}

/// Makes a request stream, into the text that is returned.
fn listen(request: &mut ModelRequest) -> Arc<Mutex<String>> {
    let heard = Arc::new(Mutex::new(String::new()));
    let text = heard.clone();
    request.on_text = Some(TextSink::new(move |event| match event {
        TextEvent::Delta(more) => text.lock().unwrap().push_str(more),
        TextEvent::Reset => text.lock().unwrap().clear(),
    }));
    heard
}
