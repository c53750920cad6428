//! A proxy for the OpenAI and Anthropic APIs that records the beliefs in each reply.
//!
//! `forward` passes a call on, and `tee` copies its reply. Once that is delivered, the thread of
//! the `store` reads it (`reply`), makes a batch of it (`batch`) and saves it. `api` serves what
//! is saved, and `webhook` sends it on.

mod access;
mod api;
mod batch;
mod crypto;
mod dashboard;
mod encoding;
mod enforce;
mod forward;
mod problem;
mod recorder;
mod records;
mod reply;
mod settings;
mod store;
mod tee;
mod upstream;
mod webhook;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::sync::watch;

pub use access::Token;
pub use settings::Settings;

use access::Access;
use recorder::Recorder;
use store::Store;
use upstream::Upstreams;
use webhook::Webhook;

/// How long calls in flight may go on once the proxy is told to stop.
const GRACE: Duration = Duration::from_secs(5);

/// Why the proxy cannot start.
#[derive(Debug)]
pub enum Error {
    /// A setting is wrong.
    Setting(String),
    /// The data file cannot be used.
    Store(String),
    /// The address cannot be listened on.
    Listen(SocketAddr, io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting(message) | Self::Store(message) => f.write_str(message),
            Self::Listen(address, error) => write!(f, "cannot listen on {address}: {error}"),
        }
    }
}

impl std::error::Error for Error {}

/// A proxy that listens, and is ready to serve.
pub struct Proxy {
    listener: TcpListener,
    address: SocketAddr,
    lens: Arc<Lens>,
    new_tokens: Vec<(Token, String)>,
    webhook: Option<Webhook>,
}

/// What every request can reach.
struct Lens {
    settings: Settings,
    access: Access,
    upstreams: Upstreams,
    store: Store,
    recorder: Arc<Recorder>,
    limits: api::Limits,
    cursor_secret: String,
    stopping: watch::Sender<bool>,
}

impl Proxy {
    /// Opens or makes the data file, and listens.
    pub async fn bind(address: SocketAddr, data: &Path, settings: Settings) -> Result<Self, Error> {
        let unusable = |error| Error::Listen(address, error);
        let upstreams = Upstreams::new(&settings)?;
        let webhook = settings.webhook.clone().map(Webhook::new).transpose()?;
        let listener = TcpListener::bind(address).await.map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        let database = store::Database::open(data)?;
        let own_secret = database.secret("signing")?.value;
        let (access, new_tokens) = Access::new(&settings, address.ip(), &database)?;
        let lens = Lens {
            access,
            upstreams,
            store: Store::start(database)?,
            recorder: Arc::new(Recorder::new(&settings, own_secret.clone())),
            limits: api::Limits::default(),
            cursor_secret: settings.cursor_secret.clone().unwrap_or(own_secret),
            stopping: watch::Sender::new(false),
            settings,
        };
        Ok(Self { listener, address, lens: Arc::new(lens), new_tokens, webhook })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The tokens that it made at this start. The data file keeps them for later ones.
    pub fn new_tokens(&self) -> &[(Token, String)] {
        &self.new_tokens
    }

    /// Serves until `stop` is ready, then saves all that it has seen.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let lens = self.lens;
        let routes = api::routes(&lens).merge(dashboard::routes()).fallback(forward::handle);
        // Without this, each event of a stream would wait for the last to be acknowledged.
        let listener = self.listener.tap_io(|socket| _ = socket.set_nodelay(true));
        let server = axum::serve(listener, routes.with_state(lens.clone()))
            .with_graceful_shutdown(lens.stopped());
        let sender = self.webhook.map(|webhook| tokio::spawn(webhook.deliver(lens.clone())));
        let deadline = async {
            stop.await;
            lens.stopping.send_replace(true);
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            _ = server.into_future() => {}
            () = deadline => {}
        }
        if let Some(sender) = sender {
            _ = sender.await;
        }
        // The store works in order, so this waits for every call that is queued.
        _ = lens.store.ask(|_| Ok(())).await;
    }
}

impl Lens {
    /// Ready once the proxy is told to stop.
    fn stopped(&self) -> impl Future<Output = ()> + use<> {
        let mut stopping = self.stopping.subscribe();
        async move { _ = stopping.wait_for(|&is_stopping| is_stopping).await }
    }
}

/// A client that follows no redirect and changes no body.
fn client(url: &reqwest::Url) -> Result<reqwest::Client, Error> {
    let builder = axon_runtime::providers::http_client(url, Duration::from_secs(10));
    let built = builder
        .and_then(|builder| Ok(builder.no_gzip().no_deflate().no_brotli().no_zstd().build()?));
    built.map_err(|error| Error::Setting(format!("cannot set up HTTP: {error}")))
}
