//! One HTTP request, and its reply in any framing.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::{Method, Response, Url};
use serde_json::Value as Json;
use sse_stream::SseByteStream;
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
                Box::pin(self.read_events(response, api, reply)).await
            }
            kind if kind.contains("ndjson") => {
                Box::pin(self.read_lines(response, api, reply)).await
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

    /// Reads server-sent events. Their framing outweighs their text many times over, so the limit
    /// is on each event and on what the reply keeps, not on the stream.
    async fn read_events(
        &self,
        response: Response,
        api: &dyn Api,
        reply: &mut Reply<'_>,
    ) -> Result<(), Failure> {
        let (unparsed, limit) = (&AtomicUsize::new(0), reply.request.reply_limit());
        let chunks = stream::try_unfold(response, move |mut response| async move {
            let Some(chunk) = self.unless_idle(response.chunk()).await? else { return Ok(None) };
            if unparsed.fetch_add(chunk.len(), Ordering::Relaxed) > limit {
                return Err(Failure::too_large(limit));
            }
            Ok(Some((chunk, response)))
        });
        let mut events = SseByteStream::new(chunks).boxed();
        while let Some(event) = events.next().await {
            unparsed.store(0, Ordering::Relaxed);
            if let Some(data) = event?.data {
                read_event(&data, api, reply)?;
            }
            if reply.closed {
                let _ = timeout(LINGER, events.next()).await;
                break;
            }
        }
        Ok(())
    }

    /// Reads a JSON value from each line.
    async fn read_lines(
        &self,
        mut response: Response,
        api: &dyn Api,
        reply: &mut Reply<'_>,
    ) -> Result<(), Failure> {
        let (mut line, limit) = (Vec::new(), reply.request.reply_limit());
        while let Some(chunk) = self.unless_idle(response.chunk()).await? {
            for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
                line.extend_from_slice(piece);
                if line.len() > limit {
                    return Err(Failure::too_large(limit));
                }
                if piece.ends_with(b"\n") {
                    read_event(str::from_utf8(&line).map_err(Failure::garbled)?, api, reply)?;
                    line.clear();
                }
            }
            if reply.closed {
                let _ = timeout(LINGER, response.chunk()).await;
                return Ok(());
            }
        }
        read_event(str::from_utf8(&line).map_err(Failure::garbled)?, api, reply)
    }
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
