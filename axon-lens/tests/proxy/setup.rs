//! A proxy to test, and servers for it to reach.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axon_lens::proxy::{Error, Proxy, Settings, Token};
use axon_mock::{Api, KEY, MockServer, Reply};
use axum::Router;
use axum::body::{Bytes, to_bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

pub const TOKEN: &str = "the-read-token";
pub const APIS: [Api; 3] = [Api::Compat, Api::OpenAi, Api::Anthropic];

pub struct Lens {
    pub url: String,
    pub new_tokens: Vec<(Token, String)>,
    client: Client,
    folder: TempDir,
    stop: oneshot::Sender<()>,
    served: JoinHandle<()>,
}

/// Sends both vendors' calls to one upstream, unless the variables give another on loopback.
pub fn settings(upstream: &str, variables: &[(&str, &str)]) -> Result<Settings, Error> {
    let defaults = [
        ("UPSTREAM_OPENAI_URL", upstream),
        ("UPSTREAM_ANTHROPIC_URL", upstream),
        ("AXION_READ_TOKEN", TOKEN),
    ];
    Settings::from_variables(|name| {
        variables
            .iter()
            .chain(&defaults)
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value.to_string())
    })
}

pub fn data_file(folder: &TempDir) -> PathBuf {
    folder.path().join("lens.db")
}

impl Lens {
    pub async fn start(upstream: &str, variables: &[(&str, &str)]) -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), upstream, variables).await.unwrap()
    }

    /// A proxy before a Chat Completions server that answers with the prompt.
    pub async fn echoing(variables: &[(&str, &str)]) -> (Self, MockServer) {
        let upstream = MockServer::start(Api::Compat, |request| Reply::text(request.text()));
        (Self::start(&upstream.base_url(), variables).await, upstream)
    }

    pub async fn start_in(
        folder: TempDir,
        upstream: &str,
        variables: &[(&str, &str)],
    ) -> Result<Self, Error> {
        let proxy = Proxy::bind(
            ([127, 0, 0, 1], 0).into(),
            &data_file(&folder),
            settings(upstream, variables)?,
        )
        .await?;
        let (url, new_tokens) =
            (format!("http://{}", proxy.address()), proxy.new_tokens().to_vec());
        let client =
            axon_runtime::providers::http_client(&url.parse().unwrap(), Duration::from_secs(30))
                .unwrap();
        let (stop, stopped) = oneshot::channel();
        let served = tokio::spawn(proxy.serve(async { _ = stopped.await }));
        Ok(Self {
            url,
            new_tokens,
            client: client.timeout(Duration::from_secs(60)).build().unwrap(),
            folder,
            stop,
            served,
        })
    }

    pub async fn stop(self) -> TempDir {
        drop((self.stop, self.client));
        self.served.await.unwrap();
        self.folder
    }

    /// Whether any file of the store has this text.
    pub fn stores(&self, text: &str) -> bool {
        let mut files = std::fs::read_dir(&self.folder)
            .unwrap()
            .map(|file| std::fs::read(file.unwrap().path()).unwrap());
        files.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    /// A call in the session `s`, with no key.
    pub fn keyless(&self, api: Api, prompt: &str, stream: bool) -> RequestBuilder {
        let messages = json!([{ "role": "user", "content": prompt }]);
        let (path, mut body) = match api {
            Api::OpenAi => ("/v1/responses", json!({ "input": messages })),
            Api::Anthropic => ("/v1/messages", json!({ "messages": messages, "max_tokens": 100 })),
            _ => ("/v1/chat/completions", json!({ "messages": messages })),
        };
        (body["model"], body["stream"]) = ("m".into(), stream.into());
        if stream && api == Api::Compat {
            body["stream_options"] = json!({ "include_usage": true });
        }
        let request = self.request(Method::POST, &format!("/s/s{path}")).body(body.to_string());
        request.header("content-type", "application/json").header("anthropic-version", "2026-10-21")
    }

    pub fn call(&self, api: Api, prompt: &str, stream: bool) -> RequestBuilder {
        let request = self.keyless(api, prompt, stream);
        if api == Api::Anthropic {
            request.header("x-api-key", KEY)
        } else {
            request.bearer_auth(KEY)
        }
    }

    /// Has an echoing upstream say this.
    pub async fn say(&self, session: &str, text: &str) {
        expect(200, self.call(Api::Compat, text, false).header("x-axion-session", session)).await;
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path).header("x-axion-read-token", TOKEN)
    }

    pub async fn read(&self, path: &str) -> Value {
        parse(&expect(200, self.get(path)).await)
    }
}

/// The body of a response that must have this status.
pub async fn expect(status: u16, request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    let (found, url) = (response.status(), response.url().clone());
    let body = response.text().await.unwrap();
    assert_eq!(found, status, "{url}: {body}");
    body
}

pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// One member of each object in a list.
pub fn each(list: &Value, pointer: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

/// Reads a stream until it has given this text.
pub async fn read_until(response: &mut Response, end: &str) -> String {
    let mut text = String::new();
    while !text.contains(end) {
        text.push_str(std::str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap());
    }
    text
}

/// A server that takes any request.
pub struct Listener {
    pub url: String,
    pub requests: mpsc::UnboundedReceiver<(Parts, Bytes)>,
}

impl Listener {
    pub async fn start<R: IntoResponse + 'static>(
        answer: impl Fn(&Bytes) -> R + Send + Sync + 'static,
    ) -> Self {
        let ((sender, requests), answer) = (mpsc::unbounded_channel(), Arc::new(answer));
        let routes = Router::new().fallback(move |request: Request| async move {
            let (head, body) = request.into_parts();
            let body = to_bytes(body, usize::MAX).await.unwrap();
            let response = answer(&body).into_response();
            _ = sender.send((head, body));
            response
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, requests }
    }

    pub async fn next(&mut self) -> (Parts, Bytes) {
        tokio::time::timeout(Duration::from_secs(60), self.requests.recv()).await.unwrap().unwrap()
    }
}
