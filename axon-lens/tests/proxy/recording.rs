//! What is recorded of a call.

use axon_mock::{Api, MockServer, Reply};
use reqwest::Method;
use serde_json::{Value, json};

use crate::setup::{APIS, Lens, Listener, each, expect};

/// The SHA-256 of `{"a":{"x":1,"y":2},"b":"é"}`, and of `{}`.
const FINGERPRINTS: [&str; 2] = [
    "8bab0b67fa7f8d6b887558b16b615092d5c4a3d76c04be9eda8eb732174ea688",
    "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a",
];

#[tokio::test]
async fn every_api_gives_its_beliefs_actions_and_usage_whole_or_streamed() {
    for (api, stream) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let text = Reply::text("It fails because the café is shut.").tokens(100, 60, 20);
        let calls = Reply::tool_calls([
            ("read", json!({"b": "é", "a": {"y": 2, "x": 1}})),
            ("list", json!({})),
        ]);
        let upstream = MockServer::scripted(api, [text, calls]);
        let lens = Lens::start(&upstream.base_url(), &[]).await;
        for _ in 0..2 {
            expect(200, lens.call(api, "hi", stream)).await;
        }
        let export = lens.read("/api/sessions/s/export/json").await;
        let case = format!("{api:?} {stream}: {export}");
        let causes = export["beliefs"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|belief| belief["type"] == "causal");
        assert_eq!(
            each(&causes.cloned().collect(), "/evidence"),
            json!(["the café is shut"]),
            "{case}"
        );
        // Of the mocks, only Responses says "Let me think" aloud; the others think it.
        assert_eq!(export.to_string().contains("Let me think"), api == Api::OpenAi, "{case}");
        assert_eq!(
            export["usage"],
            json!({"prompt_tokens": 200, "completion_tokens": 40, "total_tokens": 240}),
            "{case}"
        );
        assert_eq!(
            (&export["metadata"]["modelName"], &export["batches"][0]["messageCount"]),
            (&json!("m"), &json!(1))
        );
        let actions = &export["batches"][1]["actions"];
        assert_eq!(each(actions, "/name"), json!(["read", "list"]), "{case}");
        assert_eq!(each(actions, "/argumentFingerprint"), json!(FINGERPRINTS), "{case}");
        assert_eq!(
            actions[0]["source"],
            if api == Api::Anthropic { "tool_use" } else { "tool_calls" }
        );
        assert!(!lens.stores("\"y\":2") && !lens.stores(axon_mock::KEY));
    }
}

/// The batch that a proxy makes of this reply.
async fn batch(api: Api, reply: String, variables: &[(&str, &str)]) -> (Lens, Value) {
    let upstream = Listener::start(move |_| reply.clone()).await;
    let lens = Lens::start(&upstream.url, variables).await;
    expect(200, lens.call(api, "hi", false)).await;
    let batch = lens.read("/api/sessions/s/export/json?includeRaw=1").await["batches"][0].take();
    (lens, batch)
}

fn chat(text: &str, calls: &[(&str, &str)]) -> String {
    let calls: Vec<_> = calls.iter().map(|(name, arguments)| json!({"id": name, "function": {"name": name, "arguments": arguments}})).collect();
    json!({"choices": [{"message": {"content": text, "tool_calls": calls}}]}).to_string()
}

#[tokio::test]
async fn actions_follow_the_last_intentions_in_order() {
    let text = "I'll be brief. I'll read it. I assume it is small. I'll write it.";
    let (_, found) = batch(Api::Compat, chat(text, &[("read", ""), ("write", "{oops")]), &[]).await;
    assert_eq!(each(&found["beliefs"], "/actionTaken"), json!([null, "read", null, "write"]));
    assert_eq!(
        each(&found["actions"], "/beliefId"),
        json!([found["beliefs"][1]["id"], found["beliefs"][3]["id"]])
    );
    assert_eq!(each(&found["actions"], "/argumentFingerprintSource"), json!(["canonical", "raw"]));

    let (_, found) =
        batch(Api::Compat, chat("I'll read both.", &[("one", ""), ("two", "")]), &[]).await;
    assert_eq!(
        each(&found["actions"], "/beliefId"),
        json!([found["beliefs"][0]["id"], found["beliefs"][0]["id"]])
    );
}

#[tokio::test]
async fn streamed_calls_that_share_an_index_stay_apart() {
    let piece = |id: &str, name: &str, arguments: &str| {
        let call =
            json!({"index": 0, "id": id, "function": {"name": name, "arguments": arguments}});
        format!("data: {}\r\n\r\n", json!({"choices": [{"delta": {"tool_calls": [call]}}]}))
    };
    let stream =
        [piece("a", "one", "[1"), piece("", "", "]"), piece("b", "two", "[2"), piece("", "", "]")]
            .concat();
    let (_, found) = batch(Api::Compat, stream, &[("AXION_STORE_TOOL_ARGS", "true")]).await;
    assert_eq!(each(&found["actions"], "/argumentsRedacted"), json!(["[1]", "[2]"]));
}

#[tokio::test]
async fn a_sentence_that_citations_cut_into_blocks_is_one_belief() {
    let blocks = ["It fails because ", "the disk is full", "."]
        .map(|text| json!({"type": "text", "text": text}));
    let (_, found) = batch(Api::Anthropic, json!({"content": blocks}).to_string(), &[]).await;
    assert_eq!(each(&found["beliefs"], "/evidence"), json!(["the disk is full"]));
}

#[tokio::test]
async fn secrets_are_counted_once_and_never_stored() {
    let key = format!("sk-{}", "S3CRET".repeat(5));
    let reply = chat(
        &format!("I'll use {key} because it works."),
        &[("run", &format!(r#"{{"key":"{key}"}}"#))],
    );
    let (lens, found) = batch(Api::Compat, reply, &[("AXION_STORE_TOOL_ARGS", "true")]).await;
    assert_eq!(found["rawText"], "I'll use [REDACTED:openai_key] because it works.");
    assert_eq!(found["actions"][0]["argumentsRedacted"], r#"{"key":"[REDACTED:openai_key]"}"#);
    assert_eq!(found["redactions"], 2);
    assert!(lens.stores("because it works") && !lens.stores("S3CRET"));
}

#[tokio::test]
async fn a_session_is_named_by_its_header_or_its_path_or_else_is_new() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    let body =
        json!({"model": "m", "messages": [{"role": "user", "content": "I'll go."}]}).to_string();
    let post = |path| {
        lens.request(Method::POST, path)
            .header("content-type", "application/json")
            .body(body.clone())
    };
    let mut names = Vec::new();
    for request in [
        post("/s/x/v1/chat/completions").header("x-axion-session", "a/b c"),
        post("/s/a%2Fb%20c/chat/completions"),
        post("/v1/chat/completions"),
    ] {
        let response = request.send().await.unwrap();
        names.push(response.headers()["x-axion-session"].to_str().unwrap().to_owned());
        response.bytes().await.unwrap();
    }
    assert_eq!((&*names[0], &*names[1], names[2].len()), ("a/b c", "a/b c", 36));
    assert_eq!(
        each(&lens.read("/api/beliefs/a%2Fb%20c").await["beliefs"], "/sessionId"),
        json!(["a/b c", "a/b c"])
    );
    expect(400, post("/v1/chat/completions").header("x-axion-session", "n".repeat(257))).await;
    expect(400, post("/s/a%0Ab/v1/chat/completions")).await;
}
