//! What goes through the proxy arrives as it was sent.

use std::io::Write;

use axon_mock::{Api, Fault, MockServer, Reply};
use axum::http::StatusCode;
use flate2::Compression;
use reqwest::Method;
use serde_json::json;

use crate::setup::{Lens, Listener, each, expect, parse, read_until};

#[tokio::test]
async fn bytes_headers_and_queries_pass_both_ways() {
    let reply = b"{ \"odd\" :\t1.0 }\xff";
    let mut upstream =
        Listener::start(|_| ([("x-request-id", "r1"), ("set-cookie", "a=b")], &reply[..])).await;
    let lens = Lens::start(&upstream.url, &[]).await;
    for (method, path) in
        [(Method::POST, "/v1/messages?beta=true&a=%20"), (Method::PUT, "/other/a%2Fb?x")]
    {
        let headers = [
            ("anthropic-beta", "b"),
            ("openai-project", "p"),
            ("x-api-key", "k"),
            ("accept-encoding", "br"),
            ("content-length", "9"),
        ];
        let request =
            lens.request(method.clone(), path).body("not  json").header("x-axion-session", "s");
        let request = request.header("connection", "x-hop").header("x-hop", "1");
        let response = headers
            .iter()
            .fold(request, |request, &(name, value)| request.header(name, value))
            .send()
            .await
            .unwrap();
        assert_eq!(
            (&response.headers()["x-request-id"], &response.headers()["set-cookie"]),
            (&"r1".parse().unwrap(), &"a=b".parse().unwrap())
        );
        assert_eq!(response.bytes().await.unwrap(), reply[..]);

        let (head, body) = upstream.next().await;
        assert_eq!(
            (head.method, head.uri.to_string(), &body[..]),
            (method, path.into(), &b"not  json"[..])
        );
        headers.iter().for_each(|&(name, value)| assert_eq!(head.headers[name], value));
        // Beside them, only `host` and `accept`.
        assert_eq!(head.headers.len(), headers.len() + 2, "{:?}", head.headers);
    }
    assert_eq!(
        lens.read("/api/status").await["calls"],
        json!({"dropped": 0, "unreadable": 1, "failed": 0})
    );
}

#[tokio::test]
async fn a_base_url_works_with_or_without_its_version() {
    let mut upstream = Listener::start(|_| "").await;
    for (base, path, expected) in [
        ("", "/chat/completions", "/v1/chat/completions"),
        ("/v1/", "/v1/models", "/v1/models"),
        ("/v1", "/s/name/models/m", "/v1/models/m"),
        ("/v1", "/health", "/health"),
        ("/gateway", "/v1/messages/count_tokens", "/gateway/v1/messages/count_tokens"),
        ("/v1beta/openai?key=1", "/v1/responses?a=2", "/v1beta/openai/responses?key=1&a=2"),
    ] {
        let lens = Lens::start(&format!("{}{base}", upstream.url), &[]).await;
        expect(200, lens.request(Method::GET, path)).await;
        let (head, _) = upstream.next().await;
        assert_eq!(head.uri, expected);
        assert!(!head.headers.contains_key("transfer-encoding"));
        assert_eq!(lens.read("/api/sessions").await["sessions"], json!([]));
    }
}

#[tokio::test]
async fn each_request_goes_to_its_own_vendor_and_the_proxys_paths_to_neither() {
    let (openai, anthropic) =
        (Listener::start(|_| "openai").await, Listener::start(|_| "anthropic").await);
    let lens = Lens::start(&openai.url, &[("UPSTREAM_ANTHROPIC_URL", &anthropic.url)]).await;
    let models = || lens.request(Method::GET, "/v1/models");
    assert_eq!(expect(200, models().bearer_auth("k")).await, "openai");
    assert_eq!(expect(200, models().header("anthropic-version", "1")).await, "anthropic");
    assert_eq!(
        expect(200, lens.request(Method::POST, "/v1/messages/count_tokens")).await,
        "anthropic"
    );
    assert_eq!(expect(200, lens.call(Api::OpenAi, "", false)).await, "openai");
    expect(404, lens.get("/api/belief")).await;
    expect(204, lens.get("/favicon.ico")).await;
    expect(400, lens.request(Method::GET, "/v1/..%2Fadmin")).await;
    let redirect = lens.get("/?session=a").send().await.unwrap();
    assert_eq!(
        (redirect.status(), redirect.headers()["location"].as_bytes()),
        (StatusCode::FOUND, &b"/dashboard/?session=a"[..])
    );
}

#[tokio::test]
async fn an_error_or_a_redirect_is_passed_on_and_not_recorded() {
    let faults =
        [Fault::Overloaded, Fault::raw(307, ("location", "/elsewhere"), "moved"), Fault::Reset];
    let upstream = MockServer::scripted(Api::Anthropic, faults);
    let lens = Lens::start(&upstream.base_url(), &[]).await;
    assert!(expect(529, lens.call(Api::Anthropic, "hi", false)).await.contains("overloaded_error"));
    assert_eq!(expect(307, lens.call(Api::Anthropic, "hi", false)).await, "moved");
    let error = parse(&expect(502, lens.call(Api::Anthropic, "hi", false)).await);
    assert!(error["error"]["message"].as_str().unwrap().contains("cannot reach the upstream"));
    assert_eq!(upstream.request_count(), 3);
    expect(404, lens.get("/api/sessions/s")).await;
}

#[tokio::test]
async fn a_request_past_the_limit_is_refused_with_or_without_a_length() {
    let (lens, upstream) = Lens::echoing(&[("AXION_MAX_BODY_BYTES", "200")]).await;
    assert!(
        expect(413, lens.call(Api::Compat, &"a".repeat(200), false))
            .await
            .contains("AXION_MAX_BODY_BYTES")
    );
    let chunks = futures_util::stream::iter([Ok::<_, std::io::Error>("a".repeat(201))]);
    expect(413, lens.call(Api::Compat, "", false).body(reqwest::Body::wrap_stream(chunks))).await;
    assert_eq!(upstream.request_count(), 0);
    lens.say("s", "short").await;
}

#[tokio::test]
async fn a_stream_arrives_as_it_is_made_and_a_caller_who_leaves_ends_it() {
    let text = format!("I'll start. {}", "And so on. ".repeat(40));
    let upstream =
        MockServer::scripted(Api::Compat, [Reply::text(text).failing(Fault::StallMidway)]);
    let lens = Lens::start(&upstream.base_url(), &[]).await;
    let mut live = lens.get("/api/sse/s").send().await.unwrap();
    let mut stream = lens.call(Api::Compat, "hi", true).send().await.unwrap();
    read_until(&mut stream, "on").await;
    drop(stream);
    read_until(&mut live, "I'll start").await;
}

#[tokio::test]
async fn a_stream_that_breaks_upstream_breaks_for_the_caller() {
    let reply = Reply::text("And so on. ".repeat(40)).failing(Fault::CutStream);
    let upstream = MockServer::scripted(Api::Compat, [reply]);
    let lens = Lens::start(&upstream.base_url(), &[]).await;
    let mut stream = lens.call(Api::Compat, "hi", true).send().await.unwrap();
    read_until(&mut stream, "on").await;
    assert!(stream.bytes().await.is_err());
}

#[tokio::test]
async fn a_compressed_reply_stays_compressed_and_is_read() {
    let reply = json!({"choices": [{"message": {"content": "I'll unpack it."}}]}).to_string();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Compression::fast());
    let mut deflate = flate2::write::ZlibEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(reply.as_bytes()).and(deflate.write_all(reply.as_bytes())).unwrap();
    // One stored block, and then an empty last one.
    let brotli =
        [&(((reply.len() as u32 - 1) << 4) | 1 << 20).to_le_bytes()[..3], reply.as_bytes(), &[3]]
            .concat();
    let zstd = ruzstd::encoding::compress_to_vec(
        reply.as_bytes(),
        ruzstd::encoding::CompressionLevel::Fastest,
    );
    for (name, packed) in [
        ("gzip", gzip.finish().unwrap()),
        ("deflate", deflate.finish().unwrap()),
        ("br", brotli),
        ("zstd", zstd),
    ] {
        let sent = packed.clone();
        let upstream = Listener::start(move |_| ([("content-encoding", name)], sent.clone())).await;
        let lens = Lens::start(&upstream.url, &[]).await;
        assert_eq!(
            lens.call(Api::Compat, "hi", false).send().await.unwrap().bytes().await.unwrap(),
            packed
        );
        assert_eq!(
            each(&lens.read("/api/beliefs/s").await["beliefs"], "/belief"),
            json!(["I'll unpack it"]),
            "{name}"
        );
    }
}

#[tokio::test]
async fn a_long_stream_keeps_every_byte() {
    let events: Vec<_> = (0..20_000).map(|number| format!("data: {number}\n\n")).collect();
    let sent = events.clone();
    let upstream = Listener::start(move |_| {
        let events = sent.clone().into_iter().map(Ok::<_, std::io::Error>);
        axum::body::Body::from_stream(futures_util::stream::iter(events))
    })
    .await;
    let lens = Lens::start(&upstream.url, &[]).await;
    assert!(expect(200, lens.call(Api::Compat, "hi", true)).await == events.concat());
}
