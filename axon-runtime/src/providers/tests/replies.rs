//! What comes back.

use super::*;

const AWKWARD: &str = "{\"a\": \"naïve 日本語 🦀\\n\"}\n\ndata: [DONE]\r\n";

#[tokio::test]
async fn gives_the_text_without_the_thinking_and_counts_tokens() {
    for rig in rigs(&[Reply::text(AWKWARD).tokens(900, 512, 31)]) {
        let response = rig.ask().await.unwrap();
        assert_eq!((response.content.as_str(), response.stop), (AWKWARD, Stop::Finished));
        let cached_tokens = if rig.api == Api::Ollama { 0 } else { 512 };
        let usage = Usage { input_tokens: 900, cached_tokens, output_tokens: 31, calls: 0 };
        assert_eq!(response.usage, usage);
        assert!(response.model.starts_with(rig.api.name()) && response.warnings.is_empty());
        assert_eq!(rig.shown(), if rig.streams { AWKWARD } else { "" });
        assert_eq!(rig.last_request().streams(), rig.streams || rig.api == Api::Ollama);
    }
}

#[tokio::test]
async fn a_cut_off_reply_is_marked_and_calls_no_tool() {
    for rig in rigs(&[Reply::tool_calls([("pay", json!({ "sum": 1 }))]).cut_off()]) {
        let response = rig.call(ModelRequest { max_tokens: Some(20), ..question() }).await.unwrap();
        assert_eq!((response.stop, response.tool_calls), (Stop::CutOff, vec![]));
        assert_eq!(rig.server.request_count(), 1);
    }
}

#[tokio::test]
async fn a_refusal_is_marked_and_gives_its_reason() {
    for rig in rigs(&[Reply::refusal("I will not.")]).filter(|rig| rig.api != Api::Ollama) {
        let response = rig.ask().await.unwrap();
        assert_eq!((response.stop, rig.shown().as_str()), (Stop::Refused, ""));
        assert!(response.content.ends_with("I will not."), "{response:?}");
    }
}

#[tokio::test]
async fn an_empty_reply_is_an_error_that_keeps_its_usage() {
    for rig in rigs(&[Reply::text(" \n")]) {
        let error = rig.with(|model| model.max_retries(2)).ask().await.unwrap_err();
        assert_eq!((error.fault, error.usage.input_tokens), (ModelFault::BadResponse, 300));
    }
}

#[tokio::test]
async fn a_reply_over_the_limit_is_refused_at_once() {
    let huge = "x".repeat(MAX_REPLY_BYTES + (2 << 20));
    for kind in ["application/json", "text/event-stream", "application/x-ndjson"] {
        let rig = Rig::new(
            Api::Compat,
            &[Fault::raw(200, ("content-type", kind), format!("data: {huge}"))],
        );
        let error = rig.ask().await.unwrap_err();
        assert!(error.message.contains("limit of 16 MiB"), "{kind}: {error}");
        assert_eq!(rig.server.request_count(), 1);
    }
}

fn with_tool() -> ModelRequest {
    let parameters = Schema::new(json!({
        "type": "object",
        "properties": { "city": { "$ref": "#/$defs/City" } },
        "$defs": { "City": { "type": "string" } },
    }));
    let tool = ToolSpec { name: "weather".into(), description: "Looks it up".into(), parameters };
    ModelRequest { tools: vec![Arc::new(tool)], ..shaped(holding(json!({ "type": "string" }))) }
}

/// The request that follows a response's calls.
fn with_results(response: ModelResponse) -> ModelRequest {
    let results = response.tool_calls.iter().enumerate().map(|(at, call)| {
        let (id, name) = (call.id.clone(), call.name.clone());
        Part::ToolResult(ToolResult { id, name, content: format!("[{at}]"), is_error: at == 1 })
    });
    let results = Message { role: Role::User, parts: results.collect() };
    let turn =
        response.tool_calls.into_iter().map(Part::ToolCall).chain(response.raw.map(Part::Echo));
    let mut request = ModelRequest { tools_spent: true, ..with_tool() };
    request.messages.extend([Message { role: Role::Assistant, parts: turn.collect() }, results]);
    request
}

#[tokio::test]
async fn tool_calls_go_back_with_their_signatures_and_results() {
    let cities = [json!({ "city": "Reykjavík" }), json!({ "city": "São Paulo" })];
    let calls = Reply::tool_calls(cities.clone().map(|city| ("weather", city)));
    for rig in rigs(&[calls, Reply::text("mild")]) {
        let response = rig.call(with_tool()).await.unwrap();
        let [first, second] = &response.tool_calls[..] else { panic!("{response:?}") };
        assert_ne!(first.id, second.id);
        assert_eq!([first, second].map(|call| call.arguments.parse::<Json>().unwrap()), cities);
        let sent = rig.last_request();
        assert!(sent.body.to_string().contains(r#""city":{"type":"string"}"#));
        // Elsewhere a schema would rule out a call.
        assert_eq!(sent.schema().is_some(), !matches!(rig.api, Api::Ollama | Api::Compat));

        assert_eq!(rig.call(with_results(response)).await.unwrap().content, "mild");
        let sent = rig.last_request();
        assert!(sent.text().ends_with("[0][1]") && sent.schema().is_some());
        let body = sent.body.to_string().to_lowercase();
        assert!(body.contains("let me think"), "{body}");
        assert!(body.contains("\"none\"") || !body.contains("\"tools\""), "{body}");
    }
}

#[tokio::test]
async fn another_models_tool_calls_can_be_carried_on() {
    let call = ToolCall { id: "other_1".into(), name: "weather".into(), arguments: "{oops".into() };
    let echo = Echo { model: "other/model".into(), turn: json!([{ "type": "private" }]) };
    let response = ModelResponse { tool_calls: vec![call], raw: Some(echo), ..Default::default() };
    for rig in rigs(&[Reply::text("mild")]) {
        assert_eq!(rig.call(with_results(response.clone())).await.unwrap().content, "mild");
        assert!(!rig.last_request().body.to_string().contains("private"));
    }
}

#[tokio::test]
async fn connections_are_reused() {
    for rig in rigs(&[Reply::text("yes")]) {
        for _ in 0..20 {
            rig.ask().await.unwrap();
        }
        assert!(rig.server.connection_count() <= 4, "{}", rig.server.connection_count());
    }
}

#[test]
fn a_client_outlives_the_runtime_that_first_used_it() {
    let rig = Rig::answering(Api::Compat).with(|model| model.max_retries(0));
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    // Its connection is idle, and nothing drives it.
    let parked = runtime();
    parked.block_on(rig.ask()).unwrap();
    for _ in 0..3 {
        assert_eq!(runtime().block_on(rig.ask()).unwrap().content, "yes");
    }
}
