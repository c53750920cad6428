mod replay;
mod stored;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use axon_core::ir::Effort;
use axon_core::value::Media;
use serde_json::json;

use crate::model::*;

/// Gives "reply 1", "reply 2" and so on, and lets other calls begin before it does.
#[derive(Default)]
struct Counter {
    calls: AtomicU64,
    stop: Stop,
}

impl Counter {
    fn calls(&self) -> u64 {
        self.calls.load(Ordering::SeqCst)
    }
}

const SPENT: Usage = Usage { input_tokens: 7, cached_tokens: 0, output_tokens: 3, calls: 0 };

#[async_trait]
impl ModelClient for Counter {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        let content = format!("reply {}", self.calls.fetch_add(1, Ordering::SeqCst) + 1);
        request.on_text.iter().for_each(|sink| sink.send(TextEvent::Delta(&content)));
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        let raw = Some(Echo { model: "counter".into(), turn: json!(["signature"]) });
        Ok(ModelResponse { content, stop: self.stop, usage: SPENT, raw, ..Default::default() })
    }

    fn name(&self) -> &str {
        "counter"
    }
}

fn asking(step: &str, text: &str) -> ModelRequest {
    ModelRequest {
        flow: "Review".into(),
        step: step.to_owned().into(),
        attempt: 1,
        messages: vec![Message::new(Role::System, "Be brief."), Message::new(Role::User, text)],
        ..ModelRequest::default()
    }
}

/// A request with every kind of part and setting.
fn full() -> ModelRequest {
    let call = ToolCall { id: "c1".into(), name: "Search".into(), arguments: "{}".into() };
    let (id, name) = (call.id.clone(), call.name.clone());
    let result = ToolResult { id, name, content: "one\ntwo".into(), is_error: false };
    let media = Media { media_type: "image/png", bytes: [1, 2, 3].into() };
    let schema = || Schema::new(json!({ "type": "object" }));
    let tool =
        ToolSpec { name: "Search".into(), description: "Finds".into(), parameters: schema() };
    let mut request = asking("Read", "Who rents?\nAnd for how much?");
    request.messages[1].parts.push(Part::Media { name: "a.png".into(), media, has_text: false });
    request.messages.push(Message { role: Role::Assistant, parts: vec![Part::ToolCall(call)] });
    request.messages.push(Message { role: Role::User, parts: vec![Part::ToolResult(result)] });
    ModelRequest {
        output_schema: Some(Arc::new(schema())),
        tools: vec![Arc::new(tool)],
        tools_spent: true,
        effort: Some(Effort::Strict),
        temperature: Some(0.1),
        max_tokens: Some(50),
        ..request
    }
}

/// The full request, each time with one thing changed.
fn changed() -> impl Iterator<Item = ModelRequest> {
    let changes: [fn(&mut ModelRequest); 11] = [
        |request| request.attempt = 2,
        |request| request.messages[0].role = Role::User,
        |request| request.messages[0].parts.push(Part::Text("\n".into())),
        |request| {
            let media = Media { media_type: "image/png", bytes: [1, 2, 4].into() };
            request.messages[1].parts[1] =
                Part::Media { name: "a.png".into(), media, has_text: false };
        },
        |request| request.messages.truncate(2),
        |request| request.output_schema = None,
        |request| request.tools.clear(),
        |request| request.tools_spent = false,
        |request| request.effort = Some(Effort::Low),
        |request| request.temperature = Some(0.2),
        |request| request.max_tokens = None,
    ];
    changes.into_iter().map(|change| {
        let mut request = full();
        change(&mut request);
        request
    })
}

/// The reply, after checking that a watcher was left with the same text.
async fn watched(model: &dyn ModelClient, mut request: ModelRequest) -> ModelResponse {
    let shown = Arc::new(Mutex::new(String::new()));
    let sink = shown.clone();
    request.on_text = Some(TextSink::new(move |event| match event {
        TextEvent::Delta(text) => sink.lock().unwrap().push_str(text),
        TextEvent::Reset => sink.lock().unwrap().clear(),
    }));
    let reply = model.call(&request).await.unwrap();
    assert_eq!(*shown.lock().unwrap(), reply.content);
    reply
}

/// The file as Windows tools save it: with CRLF, and a mark in UTF-8 or UTF-16; and as a formatter
/// does, with its keys sorted.
fn resaved(text: &str) -> [Vec<u8>; 3] {
    let mut sorted: serde_json::Value = serde_json::from_str(text).unwrap();
    sorted.sort_all_objects();
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.into_bytes(),
        sorted.to_string().into(),
    ]
}
