//! Calls with `x-axion-schema`.

use axon_mock::{Api, Fault, MockServer, Reply};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::setup::{APIS, Lens, Listener, each, expect, parse};

const SCHEMA: &str =
    r#"{"type":"object","properties":{"age":{"type":"integer","minimum":0}},"required":["age"]}"#;

fn enforced(lens: &Lens, api: Api, stream: bool) -> RequestBuilder {
    lens.call(api, "How old?", stream).header("x-axion-schema", SCHEMA)
}

/// What a reply says, as another proxy reads it.
async fn batch_of(api: Api, reply: String) -> Value {
    let upstream = Listener::start(move |_| reply.clone()).await;
    let lens = Lens::start(&upstream.url, &[]).await;
    expect(200, lens.call(api, "hi", false)).await;
    lens.read("/api/sessions/s/export/json?includeRaw=1").await["batches"][0].take()
}

#[tokio::test]
async fn a_wrong_reply_is_retried_and_a_sloppy_one_mended_in_every_api() {
    for (api, stream) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let upstream = MockServer::scripted(
            api,
            [Reply::text(r#"{"age": -1}"#), Reply::text("Sure:\n```json\n{age: \"41\",}\n```")],
        );
        let lens = Lens::start(&upstream.base_url(), &[]).await;
        let response = enforced(&lens, api, stream).send().await.unwrap();
        assert_eq!(
            response.headers()["x-axion-enforce-attempts"],
            "2",
            "{:?}",
            upstream.rejections()
        );
        assert_eq!(
            response.headers()["content-type"],
            if stream { "text/event-stream" } else { "application/json" }
        );
        let reply = response.text().await.unwrap();
        assert_eq!(reply.contains("axion-pv-"), api != Api::OpenAi);
        let batch = batch_of(api, reply).await;
        assert_eq!(
            (&batch["rawText"], &batch["usage"]["total_tokens"]),
            (&json!(r#"{"age":41}"#), &json!(240)),
            "{api:?} {stream}"
        );

        let [first, second] = upstream.requests().try_into().unwrap();
        assert!(
            first.body.to_string().contains("minimum") && first.header("x-axion-schema").is_none()
        );
        assert!(
            second.text().contains(r#"{"age": -1}"#) && second.text().contains("`age`"),
            "{}",
            second.text()
        );
        assert_eq!(lens.read("/api/sessions/s/usage").await["usage"]["total_tokens"], 240);
    }
}

#[tokio::test]
async fn tool_calls_and_refusals_are_passed_on() {
    for (api, stream) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let upstream = MockServer::scripted(
            api,
            [Reply::tool_calls([("look", json!({"a": 1}))]), Reply::refusal("no")],
        );
        let lens = Lens::start(&upstream.base_url(), &[]).await;
        let batch = batch_of(api, expect(200, enforced(&lens, api, stream)).await).await;
        assert_eq!(each(&batch["actions"], "/argumentBytes"), json!([7]), "{api:?} {stream}");
        assert!(expect(200, enforced(&lens, api, stream)).await.contains("refusal"));
        assert_eq!(upstream.request_count(), 2);
    }
}

#[tokio::test]
async fn three_failures_give_422_and_a_cut_off_reply_is_one() {
    for api in APIS {
        let upstream = MockServer::scripted(
            api,
            [Reply::text(r#"{"age": 4}"#).cut_off(), Reply::text(""), Reply::text("{}")],
        );
        let lens = Lens::start(&upstream.base_url(), &[]).await;
        let error = &parse(&expect(422, enforced(&lens, api, false)).await)["error"];
        assert!(
            error["attempts"] == 3 && error["errors"][0].as_str().unwrap().contains("age"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn an_upstreams_failure_is_not_retried() {
    let upstream = MockServer::scripted(Api::Compat, [Fault::RateLimited(None), Fault::Garbage]);
    let lens = Lens::start(&upstream.base_url(), &[]).await;
    expect(429, enforced(&lens, Api::Compat, false)).await;
    expect(502, enforced(&lens, Api::Compat, false)).await;
    assert_eq!(upstream.request_count(), 2);
}

#[tokio::test]
async fn only_the_header_starts_it_and_native_structured_output_stays() {
    let mut upstream =
        Listener::start(|_| json!({"choices": [{"message": {"content": "'5'"}}]}).to_string())
            .await;
    let lens = Lens::start(&upstream.url, &[]).await;
    let format = json!({"type": "json_schema", "json_schema": {"schema": {"type": "integer"}}});
    let body =
        json!({"messages": [{"role": "system", "content": "Count."}], "response_format": format})
            .to_string();
    let call = || lens.call(Api::Compat, "", false).body(body.clone());
    assert!(expect(200, call()).await.contains("'5'"));
    assert_eq!(upstream.next().await.1, body);

    let mended = parse(
        &expect(200, call().header("x-axion-schema", "%7B%22type%22%3A%22integer%22%7D")).await,
    );
    assert_eq!(mended["choices"][0]["message"]["content"], "5");
    let sent: Value = serde_json::from_slice(&upstream.next().await.1).unwrap();
    assert_eq!(
        (&sent["response_format"], each(&sent["messages"], "/role")),
        (&format, json!(["system"]))
    );
}

#[tokio::test]
async fn a_schema_or_a_request_that_cannot_be_enforced_is_refused_before_any_call() {
    let (lens, upstream) = Lens::echoing(&[]).await;
    for (schema, cause) in [
        ("{oops", "not JSON"),
        ("[]", "where a schema must be"),
        (r#"{"type":"text"}"#, "`type`"),
        (r##"{"$ref":"#/gone"}"##, "`$ref`"),
        (r#"{"properties":{"pattern":{"items":{"pattern":"a"}}}}"#, "`pattern`"),
    ] {
        assert!(
            expect(400, lens.call(Api::Compat, "hi", false).header("x-axion-schema", schema))
                .await
                .contains(cause),
            "{schema}"
        );
    }
    for body in ["{", "[]", r#"{"messages":[]}"#, r#"{"messages":[1],"n":2}"#] {
        expect(400, enforced(&lens, Api::Compat, false).body(body)).await;
    }
    assert_eq!(upstream.request_count(), 0);
}
