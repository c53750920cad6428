//! One HTTP request, and its reply in any framing.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::{Method, Response, Url};
use serde_json::Value as Json;
use tokio::time::timeout;

use crate::model::{MAX_REPLY_BYTES, ModelFault};
use crate::providers::api::{Api, Reply};
use crate::providers::endpoint::{Credential, without_secrets};
use crate::providers::failure::Failure;
use crate::providers::hosted::Client;

/// How long to wait for a stream to end after its last event, so as to reuse the connection.
const LINGER: Duration = Duration::from_millis(100);

pub(in crate::providers) struct Exchange<'a> {
    pool: reqwest::Client,
    credential: &'a Credential,
    idle: Duration,
}

impl<'a> Exchange<'a> {
    pub fn new(client: Client<'a>, stream: bool) -> Result<Self, Failure> {
        let default = Duration::from_secs(if stream { 5 * 60 } else { 10 * 60 });
        let idle = client.options.idle_timeout.unwrap_or(default);
        Ok(Self { pool: client.endpoint.route.pool()?, credential: client.credential, idle })
    }

    /// Posts a request to a model, and reads what comes back into `reply`.
    pub async fn converse(
        &self,
        url: &Url,
        body: Vec<u8>,
        api: &dyn Api,
        reply: &mut Reply<'_>,
    ) -> Result<(), Failure> {
        let response = self.send(Method::POST, url, body).await?;
        // Some servers stream or not whatever they were asked.
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        match kind.unwrap_or_default() {
            kind if kind.contains("event-stream") => {
                Box::pin(self.read_stream(response, Framing::Events, api, reply)).await
            }
            kind if kind.contains("ndjson") => {
                Box::pin(self.read_stream(response, Framing::Lines, api, reply)).await
            }
            _ => {
                api.read_whole(&self.read_body(response, reply.request.reply_limit()).await?, reply)
            }
        }
    }

    /// Gets JSON, or posts some and gets the answer.
    pub async fn fetch(&self, url: &Url, body: Option<Json>) -> Result<Json, Failure> {
        let response = match body {
            Some(body) => self.send(Method::POST, url, serde_json::to_vec(&body)?).await?,
            None => self.send(Method::GET, url, Vec::new()).await?,
        };
        Ok(serde_json::from_str(&self.read_body(response, MAX_REPLY_BYTES).await?)?)
    }

    async fn send(&self, method: Method, url: &Url, body: Vec<u8>) -> Result<Response, Failure> {
        let request = self.pool.request(method, url.clone());
        let request = request.headers(self.credential.headers.clone()).body(body);
        let mut response = self.unless_idle(request.send()).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if status.is_redirection() {
            let target = (response.headers().get(LOCATION))
                .and_then(|target| url.join(target.to_str().ok()?).ok())
                .map_or("nowhere".to_owned(), |target| without_secrets(&target));
            let message = format!(
                "the server redirects to {target}, which is not followed; \
                 if you trust that address, correct the base URL"
            );
            return Err(Failure::lasting(ModelFault::Setup, message));
        }
        let headers = std::mem::take(response.headers_mut());
        // The status says enough if the body does not arrive.
        let body = self.read_body(response, MAX_REPLY_BYTES).await.unwrap_or_default();
        Err(Failure::from_status(status.as_u16(), &headers, body.as_bytes()))
    }

    async fn unless_idle<T>(
        &self,
        work: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Failure> {
        let silent = |_| {
            let message = format!("the server was silent for {:?}", self.idle);
            Failure::transient(ModelFault::Timeout, message)
        };
        Ok(timeout(self.idle, work).await.map_err(silent)??)
    }

    async fn read_body(&self, mut response: Response, limit: usize) -> Result<String, Failure> {
        let expected = response.content_length().unwrap_or(0);
        if expected > limit as u64 {
            return Err(Failure::too_large(limit));
        }
        let mut body = Vec::with_capacity(expected as usize);
        while let Some(chunk) = self.unless_idle(response.chunk()).await? {
            if body.len() + chunk.len() > limit {
                return Err(Failure::too_large(limit));
            }
            body.extend_from_slice(&chunk);
        }
        String::from_utf8(body).map_err(Failure::garbled)
    }

    /// Reads a stream a line at a time. Its framing outweighs its text many times over, so the
    /// limit is on each event and on what the reply keeps, not on the stream.
    async fn read_stream(
        &self,
        mut response: Response,
        framing: Framing,
        api: &dyn Api,
        reply: &mut Reply<'_>,
    ) -> Result<(), Failure> {
        let (mut line, mut event) = (Vec::new(), String::new());
        let limit = reply.request.reply_limit();
        while let Some(chunk) = self.unless_idle(response.chunk()).await? {
            for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
                line.extend_from_slice(piece);
                if line.len() + event.len() > limit {
                    return Err(Failure::too_large(limit));
                }
                if !piece.ends_with(b"\n") {
                    continue;
                }
                match (framing, str::from_utf8(&line).map_err(Failure::garbled)?) {
                    (Framing::Lines, text) => read_event(text, api, reply)?,
                    (Framing::Events, "\n" | "\r\n") => {
                        read_event(&event, api, reply)?;
                        event.clear();
                    }
                    (Framing::Events, text) => {
                        event.extend(text.trim_start_matches('\u{feff}').strip_prefix("data:"));
                    }
                }
                line.clear();
                if reply.closed {
                    let _ = timeout(LINGER, response.chunk()).await;
                    return Ok(());
                }
            }
        }
        match framing {
            Framing::Lines => {
                read_event(str::from_utf8(&line).map_err(Failure::garbled)?, api, reply)
            }
            // An event counts only once it has ended.
            Framing::Events => Ok(()),
        }
    }
}

#[derive(Clone, Copy)]
enum Framing {
    /// Server-sent events: `data:` lines up to an empty one.
    Events,
    /// A JSON value on each line.
    Lines,
}

fn read_event(data: &str, api: &dyn Api, reply: &mut Reply<'_>) -> Result<(), Failure> {
    match data.trim() {
        "" => {}
        "[DONE]" => reply.closed = true,
        data => api.read_event(data, reply)?,
    }
    let limit = reply.request.reply_limit();
    if reply.size > limit { Err(Failure::too_large(limit)) } else { Ok(()) }
}
