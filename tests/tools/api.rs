//! `APICall`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axon::tools::ApiCall;
use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::Redirect;
use axum::routing::{any, get};

use super::*;

fn declaration(hosts: &[&str]) -> String {
    format!("tool APICall {{ hosts: {hosts:?} }}")
}

/// A server that counts its requests, and answers with their `x-key`.
async fn counting() -> (String, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    let answer = move |headers: HeaderMap| async move {
        counted.fetch_add(1, SeqCst);
        format!("key: {:?}", headers.get("x-key"))
    };
    (serve(Router::new().fallback(answer)).await, count)
}

async fn redirecting_to(host: &str) -> String {
    let target = format!("http://{host}/");
    serve(Router::new().fallback(move || async move { Redirect::temporary(&target) })).await
}

#[tokio::test]
async fn a_listed_host_gets_the_method_and_body() {
    let echo = async |method: Method, headers: HeaderMap, body: String| {
        format!("{method} {:?} {body}", headers.get("content-type"))
    };
    let moved = async || Redirect::to("/echo");
    let host = serve(Router::new().route("/echo", any(echo)).route("/moved", any(moved))).await;
    let send = async |path: &str, rest: &[&str]| {
        let url = format!("http://{host}{path}");
        call(&executor(), &declaration(&[&host]), &[&[&*url], rest].concat()).await.unwrap()
    };
    assert_eq!(send("/echo", &[]).await, "GET None ");
    assert_eq!(send("/echo", &["put", "[1]"]).await, "PUT Some(\"application/json\") [1]");
    assert_eq!(send("/moved", &["POST", "text"]).await, "GET None ");
}

#[tokio::test]
async fn no_other_host_is_reached_directly_or_by_a_redirect() {
    let (unlisted, requests) = counting().await;
    let listed = redirecting_to(&unlisted).await;
    for (url, why) in [
        (format!("http://{unlisted}/"), "not among its `hosts`"),
        (format!("http://{listed}@{unlisted}/"), "no user name"),
        (format!("http://{unlisted}/{listed}"), "not among its `hosts`"),
        (format!("ftp://{listed}/"), "must begin http"),
        (format!("http://{listed}/"), "was not followed"),
    ] {
        let outcome = call(&executor(), &declaration(&[&listed]), &[&url]).await;
        assert_fails(outcome, ErrorKind::Tool, why);
    }
    let none = call(&executor(), "tool APICall { }", &[&format!("http://{unlisted}/")]).await;
    assert_fails(none, ErrorKind::Setup, "hosts");
    assert_eq!(requests.load(SeqCst), 0);
}

#[tokio::test]
async fn a_key_goes_to_its_own_host_and_is_hidden_if_echoed() {
    let (second, _) = counting().await;
    let first = redirecting_to(&second).await;
    for (owner, expected) in [(&first, "key: None"), (&second, "key: Some(\"[hidden]\")")] {
        let tool = ApiCall::default().header(owner, "x-key", "secret-1234");
        let executor = executor().with_tool("APICall", tool);
        let url = format!("http://{first}/");
        let text = call(&executor, &declaration(&[&first, &second]), &[&url]).await;
        assert_eq!(text.unwrap(), expected);
    }
}

#[tokio::test]
async fn a_read_only_declaration_sends_no_change() {
    let (host, requests) = counting().await;
    let tool = format!("tool APICall {{ hosts: [{host:?}] read_only: true }}");
    let outcome = call(&executor(), &tool, &[&format!("http://{host}/"), "DELETE"]).await;
    assert_fails(outcome, ErrorKind::Tool, "one of GET, HEAD");
    assert_eq!(requests.load(SeqCst), 0);
}

#[tokio::test]
async fn a_faulty_response_is_an_error_that_names_its_cause() {
    let routes = Router::new()
        .route("/gone", get(async || (StatusCode::GONE, "no such order")))
        .route("/loop", get(async || Redirect::temporary("/loop")))
        .route("/large", get(async || "x".repeat(17 << 20)))
        .route("/binary", get(async || vec![0xFF_u8, 0, 1]))
        .route("/slow", get(std::future::pending::<()>));
    let host = serve(routes).await;
    for (path, why) in [
        ("gone?key=secret", "/gone answered 410 Gone: no such order"),
        ("loop", "more than 5 redirects"),
        ("large", "16 MiB"),
        ("binary", "not UTF-8 text"),
    ] {
        let url = format!("http://{host}/{path}");
        assert_fails(
            call(&executor(), &declaration(&[&host]), &[&url]).await,
            ErrorKind::Tool,
            why,
        );
    }
    let tool = format!("tool APICall {{ hosts: [{host:?}] timeout: 50ms }}");
    let outcome = call(&executor(), &tool, &[&format!("http://{host}/slow")]).await;
    assert_fails(outcome, ErrorKind::Timeout, "50ms");
}
