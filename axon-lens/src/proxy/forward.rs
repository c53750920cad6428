//! Passes a request upstream, and its reply back.

use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{CONNECTION, CONTENT_LENGTH, EXPECT, HOST, HeaderName};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use reqwest::RequestBuilder;

use super::encoding::Encoding;
use super::problem::{Answer, Problem, root_cause};
use super::recorder::Call;
use super::tee::tee;
use super::upstream::Destination;
use super::{Lens, access, crypto, enforce};

pub const SESSION: HeaderName = HeaderName::from_static("x-axion-session");
const MAX_SESSION_BYTES: usize = 256;

pub async fn handle(State(lens): State<Arc<Lens>>, request: Request) -> Answer {
    let (mut head, body) = request.into_parts();
    let (session_in_path, path) = split_session(head.uri.path());
    // A URL would resolve these, and so leave the upstream's base path.
    if percent_decode_str(path).decode_utf8_lossy().split(['/', '\\']).any(|part| part == "..") {
        return Err(Problem::bad_request("a path cannot hold `..`"));
    }
    let destination =
        lens.upstreams.destination(&head.method, path, head.uri.query(), &head.headers);
    lens.access.allow_call(&mut head.headers, destination.vendor)?;
    let Some(api) = destination.api else {
        let mut request = destination.request(head.method, outgoing(head.headers));
        if !body.is_end_stream() {
            request = request.body(reqwest::Body::wrap_stream(body.into_data_stream()));
        }
        return Ok(send(request).await?.map(Body::new));
    };

    let session = session(&head.headers, session_in_path)?;
    let echo = HeaderValue::try_from(&session)
        .map_err(|_| Problem::bad_request("a session's name cannot hold control characters"))?;
    let reply = async {
        let call = Call {
            api,
            session,
            key: access::keys(&head.headers).next().unwrap_or_default().to_owned(),
            encoding: Encoding::of(&head.headers),
            body: read(body, lens.settings.max_body_bytes).await?,
        };
        match head.headers.remove(enforce::SCHEMA) {
            Some(schema) => {
                enforce::run(&lens, &destination, outgoing(head.headers), call, &schema).await
            }
            None => observe(&lens, &destination, outgoing(head.headers), call).await,
        }
    };
    Ok(([(SESSION, echo)], reply.await).into_response())
}

async fn observe(
    lens: &Arc<Lens>,
    destination: &Destination,
    headers: HeaderMap,
    call: Call,
) -> Answer {
    let response = send(destination.request(Method::POST, headers).body(call.body.clone())).await?;
    if !response.status().is_success() {
        return Ok(response.map(Body::new));
    }
    let (lens, encoding) = (lens.clone(), Encoding::of(response.headers()));
    let record = move |reply| lens.recorder.record(&lens.store, call, encoding, reply);
    Ok(response.map(|body| tee(Body::new(body), record)))
}

pub async fn send(request: RequestBuilder) -> Answer<Response<reqwest::Body>> {
    let unreachable =
        |error| Problem::bad_gateway(format!("cannot reach the upstream: {}", root_cause(error)));
    let mut response = Response::from(request.send().await.map_err(unreachable)?);
    remove_hop_by_hop(response.headers_mut());
    Ok(response)
}

/// `/s/NAME/v1/…` names a session for an agent that can set only its base URL.
fn split_session(path: &str) -> (Option<&str>, &str) {
    let named = path.strip_prefix("/s/").and_then(|rest| Some(rest.split_at(rest.find('/')?)));
    named.map_or((None, path), |(name, path)| (Some(name), path))
}

fn session(headers: &HeaderMap, in_path: Option<&str>) -> Answer<String> {
    let name = match headers.get(SESSION) {
        Some(header) => String::from_utf8_lossy(header.as_bytes()),
        None => percent_decode_str(in_path.unwrap_or_default()).decode_utf8_lossy(),
    };
    match name.trim() {
        "" => Ok(crypto::uuid()),
        // No URL could ask for these.
        "." | ".." => Err(Problem::bad_request("a session's name cannot be `.` or `..`")),
        name if name.len() <= MAX_SESSION_BYTES => Ok(name.to_owned()),
        _ => Err(Problem::bad_request(format!(
            "a session's name has at most {MAX_SESSION_BYTES} bytes"
        ))),
    }
}

async fn read(body: Body, limit: usize) -> Answer<Bytes> {
    let too_large = || {
        Problem(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the request is larger than AXION_MAX_BODY_BYTES, {limit} bytes"),
        )
    };
    let promised = usize::try_from(body.size_hint().lower()).ok().filter(|&size| size <= limit);
    let mut bytes = Vec::with_capacity(promised.ok_or_else(too_large)?);
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk
            .map_err(|error| Problem::bad_request(format!("the request broke off: {error}")))?;
        if bytes.len() + chunk.len() > limit {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}

/// The caller's headers, but for those that were meant for the proxy.
fn outgoing(mut headers: HeaderMap) -> HeaderMap {
    remove_hop_by_hop(&mut headers);
    let ours: Vec<_> =
        headers.keys().filter(|name| name.as_str().starts_with("x-axion-")).cloned().collect();
    for name in ours.into_iter().chain([HOST, EXPECT]) {
        headers.remove(name);
    }
    headers
}

/// The headers that describe one connection, by RFC 9110.
fn remove_hop_by_hop(headers: &mut HeaderMap) {
    if headers.contains_key("transfer-encoding") {
        headers.remove(CONTENT_LENGTH);
    }
    let listed = headers.remove(CONNECTION);
    let listed = listed.as_ref().and_then(|value| value.to_str().ok()).unwrap_or_default();
    let always = [
        "keep-alive",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "transfer-encoding",
        "upgrade",
    ];
    for name in listed.split(',').map(str::trim).chain(always) {
        headers.remove(name);
    }
}
