//! HTTP for tools, over the providers' connection pools. No client here follows a redirect.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use reqwest::header::{CONTENT_TYPE, HeaderValue, USER_AGENT};
use reqwest::{Client, Method, RequestBuilder, Response, Url};

use crate::providers::Route;
use crate::tools::ToolError;

const MAX_BODY_BYTES: usize = 16 << 20;

pub(in crate::tools) fn client(url: &Url) -> Result<Client, ToolError> {
    Route::new(url, Duration::from_secs(10)).client().map_err(ToolError::failed)
}

pub(super) fn request(method: Method, url: Url) -> Result<RequestBuilder, ToolError> {
    let agent = concat!("axon/", env!("CARGO_PKG_VERSION"));
    Ok(client(&url)?.request(method, url).header(USER_AGENT, agent))
}

pub(super) async fn send(request: RequestBuilder) -> Result<Response, ToolError> {
    // A query may hold a key.
    Ok(request.send().await.map_err(reqwest::Error::without_url)?)
}

pub(in crate::tools) fn secret_header(value: &str) -> Result<HeaderValue, ToolError> {
    let mut value = HeaderValue::from_str(value.trim())
        .map_err(|_| ToolError::unavailable("its key has a stray character"))?;
    value.set_sensitive(true);
    Ok(value)
}

/// The text without the key that ends a header's value, for a server may repeat what it was sent.
pub(super) fn redact(text: String, header: &str) -> String {
    match header.split_whitespace().last() {
        Some(key) if key.len() >= 8 && text.contains(key) => text.replace(key, "[hidden]"),
        _ => text,
    }
}

/// A response's body, in the charset that it declares.
pub(super) async fn text(mut response: Response) -> Result<String, ToolError> {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let content_type = content_type.unwrap_or_default().to_ascii_lowercase();
    let charset = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let encoding = charset.and_then(|name| Encoding::for_label(name.trim_matches('"').as_bytes()));
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        if body.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(ToolError::rejected("the response is larger than the limit of 16 MiB"));
        }
        body.extend_from_slice(&chunk);
    }
    match encoding.unwrap_or(UTF_8).decode(&body) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        (_, used, _) => {
            Err(ToolError::rejected(format!("the response is not {} text", used.name())))
        }
    }
}
