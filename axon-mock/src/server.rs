//! The server: it accepts, checks and records requests, and acts out replies.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::http::{Connection, Response};
use crate::{Api, Fault, KEY, Reply, Request};

/// A mock of one API on a free port of 127.0.0.1. It stops when it is dropped.
pub struct MockServer {
    address: SocketAddr,
    state: Arc<State>,
    _running: oneshot::Sender<()>,
}

struct State {
    api: Api,
    answer: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    recording: AtomicBool,
    requests: Mutex<Vec<Request>>,
    rejections: Mutex<Vec<String>>,
    serving: Mutex<JoinSet<io::Result<()>>>,
    accepted: AtomicUsize,
    connections: AtomicUsize,
    open: AtomicUsize,
    most_open: AtomicUsize,
}

impl MockServer {
    /// Starts a server that answers each valid request with this function, which must not block.
    ///
    /// # Panics
    /// If the system has no thread or port to give.
    pub fn start(api: Api, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let state = Arc::new(State {
            api,
            answer: Box::new(answer),
            recording: AtomicBool::new(true),
            requests: Mutex::default(),
            rejections: Mutex::default(),
            serving: Mutex::default(),
            accepted: AtomicUsize::new(0),
            connections: AtomicUsize::new(0),
            open: AtomicUsize::new(0),
            most_open: AtomicUsize::new(0),
        });
        Self::listen(state).expect("a mock server needs a thread and a port")
    }

    /// Starts a server that gives these replies in order, and the last of them from then on.
    pub fn scripted(api: Api, replies: impl IntoIterator<Item = impl Into<Reply>>) -> Self {
        let replies: Vec<Reply> = replies.into_iter().map(Into::into).collect();
        Self::start(api, move |request| {
            let reply = replies.get(request.number).or(replies.last()).cloned();
            reply.unwrap_or_else(|| Fault::Invalid("the script is empty".into()).into())
        })
    }

    fn listen(state: Arc<State>) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], 0).into())?;
        let address = socket.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            socket.listen(4096)?
        };
        runtime.spawn(accept(listener, state.clone()));
        let (running, stopped) = oneshot::channel::<()>();
        std::thread::Builder::new()
            .name("axon-mock".into())
            .spawn(move || runtime.block_on(stopped))?;
        Ok(Self { address, state, _running: running })
    }

    /// The base URL, in the form that the provider's own variable takes.
    pub fn base_url(&self) -> String {
        let version = if matches!(self.state.api, Api::OpenAi | Api::Compat) { "/v1" } else { "" };
        format!("http://{}{version}", self.address)
    }

    /// The variables that make a process use this server, for `Command::envs`.
    pub fn env(&self) -> [(&'static str, String); 3] {
        let api = self.state.api;
        let (url, key) = match api {
            Api::Anthropic => ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
            Api::OpenAi | Api::Compat => ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
            Api::Gemini => ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY"),
            Api::Ollama => ("OLLAMA_HOST", "OLLAMA_API_KEY"),
        };
        [("AXON_MODEL", api.name().to_owned()), (url, self.base_url()), (key, KEY.to_owned())]
    }

    /// The requests that it accepted, in order.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.state.requests).clone()
    }

    /// Why it turned away each request that the real API would have.
    pub fn rejections(&self) -> Vec<String> {
        lock(&self.state.rejections).clone()
    }

    /// Keeps no requests, so that a long run takes no memory.
    #[must_use]
    pub fn unrecorded(self) -> Self {
        self.state.recording.store(false, SeqCst);
        self
    }

    /// Waits until no request is open, then closes every connection.
    pub async fn hang_up(&self) {
        while self.open_requests() > 0 {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        let mut serving = std::mem::take(&mut *lock(&self.state.serving));
        serving.shutdown().await;
    }

    /// How many requests it has accepted.
    pub fn request_count(&self) -> usize {
        self.state.accepted.load(SeqCst)
    }

    /// How many connections have been made to it.
    pub fn connection_count(&self) -> usize {
        self.state.connections.load(SeqCst)
    }

    /// How many requests have neither been answered nor given up by their client.
    pub fn open_requests(&self) -> usize {
        self.state.open.load(SeqCst)
    }

    /// The most requests that were ever open at once.
    pub fn most_open_requests(&self) -> usize {
        self.state.most_open.load(SeqCst)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn accept(listener: TcpListener, state: Arc<State>) {
    loop {
        match listener.accept().await.and_then(|(socket, _)| Connection::new(socket)) {
            Ok(connection) => {
                state.connections.fetch_add(1, SeqCst);
                let mut serving = lock(&state.serving);
                while serving.try_join_next().is_some() {}
                serving.spawn(serve(connection, state.clone()));
            }
            // Out of file descriptors, most likely.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn serve(mut connection: Connection, state: Arc<State>) -> io::Result<()> {
    loop {
        let mut request = connection.next_request(state.api).await?;
        if let Some((response, rejection)) = state.api.screen(&request) {
            lock(&state.rejections).extend(rejection);
            connection.write(&response.0.concat()).await?;
            continue;
        }
        request.number = state.accepted.fetch_add(1, SeqCst);
        let reply = (state.answer)(&request);
        let response = state.api.response(&request, &reply);
        if state.recording.load(SeqCst) {
            lock(&state.requests).push(request);
        }
        state.most_open.fetch_max(state.open.fetch_add(1, SeqCst) + 1, SeqCst);
        let outcome = act(&mut connection, &reply, response).await;
        state.open.fetch_sub(1, SeqCst);
        outcome?;
    }
}

/// An error closes the connection.
async fn act(connection: &mut Connection, reply: &Reply, response: Response) -> io::Result<()> {
    connection.wait(reply.delay).await?;
    let Response(pieces) = match reply.fault {
        Some(Fault::Reset | Fault::Stall) => Response(Vec::new()),
        Some(Fault::CutStream | Fault::StallMidway) => response.first_half(),
        _ => response,
    };
    if reply.pace.is_zero() {
        connection.write(&pieces.concat()).await?;
    } else {
        for piece in pieces {
            connection.wait(reply.pace).await?;
            connection.write(&piece).await?;
        }
    }
    match reply.fault {
        Some(Fault::Stall | Fault::StallMidway) => connection.wait(Duration::MAX).await?,
        Some(Fault::Reset) => connection.reset()?,
        Some(Fault::CutStream) => {}
        _ => return Ok(()),
    }
    Err(io::ErrorKind::ConnectionAborted.into())
}
