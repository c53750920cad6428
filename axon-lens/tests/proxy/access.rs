//! Tokens, the fallback key and settings.

use axon_lens::proxy::Token;
use axon_mock::Api;
use reqwest::Method;
use serde_json::json;

use crate::setup::{Lens, Listener, TOKEN, each, expect, settings};

#[tokio::test]
async fn every_read_but_health_needs_the_token() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    lens.say("s", "I'll go.").await;
    let paths = "ready status beliefs/s sessions sessions/s sessions/s/usage sessions/s/export/json \
                 sessions/s/export/markdown export/all search?q=a sse/s";
    for path in paths.split_whitespace() {
        let request = || lens.request(Method::GET, &format!("/api/{path}"));
        expect(401, request()).await;
        expect(401, request().header("x-axion-read-token", "wrong")).await;
        assert_eq!(request().bearer_auth(TOKEN).send().await.unwrap().status(), 200, "{path}");
    }
    expect(401, lens.request(Method::DELETE, "/api/sessions/s")).await;
    expect(401, lens.request(Method::GET, &format!("/api/sessions?readToken={TOKEN}"))).await;
    assert!(
        expect(200, lens.request(Method::GET, "/api/health")).await.contains(r#""name":"axion""#)
    );
}

#[tokio::test]
async fn a_token_is_made_once_and_kept() {
    let unset = [("AXION_READ_TOKEN", "")];
    let (lens, upstream) = Lens::echoing(&unset).await;
    let [(Token::Read, token)] = &lens.new_tokens.clone()[..] else {
        panic!("{:?}", lens.new_tokens)
    };
    expect(401, lens.request(Method::GET, "/api/sessions").header("x-axion-read-token", "")).await;
    let lens = Lens::start_in(lens.stop().await, &upstream.base_url(), &unset).await.unwrap();
    assert_eq!(lens.new_tokens, []);
    expect(200, lens.request(Method::GET, "/api/sessions").bearer_auth(token)).await;
}

#[tokio::test]
async fn open_reads_delete_nothing_and_need_a_local_name_as_calls_do() {
    let (lens, upstream) = Lens::echoing(&[("AXION_OPEN_READ", "true")]).await;
    expect(200, lens.request(Method::GET, "/api/sessions").header("host", "localhost:1")).await;
    expect(401, lens.request(Method::DELETE, "/api/sessions/s")).await;
    expect(403, lens.request(Method::GET, "/api/sessions").header("host", "pages.example")).await;
    expect(403, lens.call(Api::Compat, "hi", false).header("host", "localhost.example")).await;
    assert_eq!(upstream.request_count(), 0);
}

#[tokio::test]
async fn the_fallback_key_is_for_callers_with_the_proxy_token_and_for_one_vendor() {
    for (key, owner, other, header, value) in [
        ("sk-one", Api::Compat, Api::Anthropic, "authorization", "Bearer sk-one"),
        ("sk-ant-two", Api::Anthropic, Api::Compat, "x-api-key", "sk-ant-two"),
    ] {
        let mut upstream = Listener::start(|_| "{}").await;
        let lens = Lens::start(&upstream.url, &[("UPSTREAM_API_KEY", key)]).await;
        let [(Token::Proxy, token)] = &lens.new_tokens[..] else { panic!("{:?}", lens.new_tokens) };
        let call = |api| lens.keyless(api, "hi", false);
        for (request, is_spent) in [
            (call(owner).bearer_auth(token), true),
            (call(owner).header("x-api-key", token), true),
            (call(owner).header("x-axion-proxy-token", token), true),
            (call(owner), false),
            (call(owner).header("x-axion-proxy-token", "wrong"), false),
            (call(owner).header("x-axion-proxy-token", token).bearer_auth("own"), false),
        ] {
            expect(200, request).await;
            let headers = upstream.next().await.0.headers;
            assert_eq!(
                headers.get(header).is_some_and(|sent| sent == value),
                is_spent,
                "{headers:?}"
            );
            assert!(!format!("{headers:?}").contains(token));
        }
        expect(401, call(other).bearer_auth(token)).await;
        expect(401, call(owner).bearer_auth(TOKEN)).await;
        assert!(upstream.requests.is_empty());
    }
}

#[tokio::test]
async fn a_proxy_token_that_is_set_guards_every_call() {
    let (lens, upstream) = Lens::echoing(&[("AXION_PROXY_TOKEN", "agents")]).await;
    expect(401, lens.call(Api::Compat, "hi", false)).await;
    expect(401, lens.request(Method::GET, "/v1/models")).await;
    expect(401, lens.request(Method::GET, "/api/sessions").bearer_auth("agents")).await;
    expect(200, lens.call(Api::Compat, "hi", false).header("x-axion-proxy-token", "agents")).await;
    assert_eq!(upstream.request_count(), 1);
}

#[tokio::test]
async fn another_key_cannot_write_to_a_session() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    lens.say("s", "I'll be first.").await;
    for _ in 0..2 {
        expect(200, lens.keyless(Api::Compat, "I'll be second.", false).bearer_auth("another"))
            .await;
    }
    let sessions = &lens.read("/api/sessions").await["sessions"];
    assert_eq!(each(sessions, "/messageCount"), json!([2, 1]));
    assert!(sessions[0]["id"].as_str().unwrap().starts_with("s~") && sessions[1]["id"] == "s");
}

#[tokio::test]
async fn reads_are_limited_by_their_kind() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    for (path, most) in [("/api/export/all", 6), ("/api/search?q=a", 30), ("/api/sessions", 120)] {
        expect(401, lens.request(Method::GET, path)).await;
        for _ in 0..most {
            expect(200, lens.get(path)).await;
        }
        let refused = lens.get(path).send().await.unwrap();
        assert_eq!(
            (refused.status().as_u16(), refused.headers()["retry-after"].as_bytes()),
            (429, &b"60"[..])
        );
    }
    lens.say("s", "Calls go on.").await;
}

#[tokio::test]
async fn only_the_chosen_origin_may_read_from_a_page() {
    let (lens, _upstream) = Lens::echoing(&[("AXION_CORS_ORIGIN", "https://app.example/")]).await;
    for (origin, is_allowed) in [("https://app.example", true), ("https://other.example", false)] {
        for (request, status) in [
            (lens.request(Method::OPTIONS, "/api/sessions"), 204),
            (lens.get("/api/sessions"), 200),
        ] {
            let response = request.header("origin", origin).send().await.unwrap();
            assert_eq!(response.status(), status);
            assert_eq!(response.headers().contains_key("access-control-allow-origin"), is_allowed);
        }
    }
}

#[test]
fn a_wrong_setting_is_named() {
    for (name, value) in [
        ("UPSTREAM_OPENAI_URL", "localhost:1"),
        ("AXION_MAX_BELIEF_BATCHES", "19"),
        ("AXION_MAX_BODY_BYTES", "1 MB"),
        ("AXION_READ_TOKEN", "two words"),
        ("AXION_BELIEF_WEBHOOK_URL", "http://127.0.0.1:1"),
        ("UPSTREAM_API_KEY_PROVIDER", "both"),
    ] {
        let error = settings("http://127.0.0.1:1", &[(name, value), ("UPSTREAM_API_KEY", "k")])
            .err()
            .unwrap();
        assert!(error.to_string().contains(name), "{error}");
    }
    let unclear =
        settings("http://127.0.0.1:1", &[("UPSTREAM_OPENAI_URL", ""), ("UPSTREAM_API_KEY", "k")]);
    assert!(unclear.err().unwrap().to_string().contains("UPSTREAM_API_KEY_PROVIDER"));
}
