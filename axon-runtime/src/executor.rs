//! The executor: a model, and the settings and handlers of the runs that use it.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, Shared};

use crate::memory::Stores;
use crate::model::{MAX_REPLY_BYTES, ModelClient};
use crate::program::LastResort;
use crate::tools::Tools;
use crate::{Answer, Error, ErrorKind, Escalation, Progress, Resolution};

/// Runs flows. A clone is cheap, and each `with_…` changes only the clone: that is how a service
/// gives each tenant a key and a session.
#[derive(Clone)]
pub struct Executor(Arc<Settings>);

type Checker = dyn Fn(&Answer<'_>) -> Result<(), String> + Send + Sync;
type Handler = dyn Fn(Escalation) -> BoxFuture<'static, Resolution> + Send + Sync;
type Observer = dyn Fn(&Progress) + Send + Sync;

#[derive(Clone)]
pub(crate) struct Settings {
    pub model: Arc<dyn ModelClient>,
    pub models_by_name: HashMap<String, Arc<dyn ModelClient>>,
    pub session: Arc<str>,
    pub limits: Limits,
    pub token_budget: Option<u64>,
    pub deadline: Option<Duration>,
    pub stop: Option<Shared<BoxFuture<'static, ()>>>,
    pub reply_folder: PathBuf,
    pub text_in_spans: bool,
    pub checkers: HashMap<String, Arc<Checker>>,
    pub escalation: Option<Arc<Handler>>,
    pub observer: Option<Arc<Observer>>,
    pub tools: Tools,
    pub stores: Stores,
    #[cfg(feature = "sqlite")]
    pub journal: Option<crate::Journal>,
    #[cfg(feature = "remote")]
    pub remote: Option<Arc<dyn crate::remote::Remote>>,
}

/// What a run refuses to go past.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Limits {
    /// Bytes in one reply: 16 MiB.
    pub reply_bytes: usize,
    /// Bytes in one argument or one tool's result: 64 MiB.
    pub input_bytes: usize,
    /// Model calls in one run: 10,000.
    pub model_calls: u64,
    /// Items of one `for` in progress at once: 128.
    pub loop_concurrency: usize,
    /// Replies of one step that call tools, after which it must answer: 8.
    pub tool_rounds: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            reply_bytes: MAX_REPLY_BYTES,
            input_bytes: 64 << 20,
            model_calls: 10_000,
            loop_concurrency: 128,
            tool_rounds: 8,
        }
    }
}

tokio::task_local! {
    static SCOPED: Executor;
}

static INSTALLED: RwLock<Option<Executor>> = RwLock::new(None);

impl Executor {
    /// An executor that asks this model.
    pub fn new(model: impl ModelClient) -> Self {
        Self(Arc::new(Settings {
            model: Arc::new(model),
            models_by_name: HashMap::new(),
            session: "".into(),
            limits: Limits::default(),
            token_budget: None,
            deadline: None,
            stop: None,
            reply_folder: [".axon", "replies"].iter().collect(),
            text_in_spans: false,
            checkers: HashMap::new(),
            escalation: None,
            observer: None,
            tools: Tools::default(),
            stores: Stores::default(),
            #[cfg(feature = "sqlite")]
            journal: None,
            #[cfg(feature = "remote")]
            remote: None,
        }))
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0
    }

    pub(crate) fn changed(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// Its model, as `provider/model`.
    pub fn model_name(&self) -> &str {
        self.0.model.name()
    }

    /// Asks this model instead.
    #[must_use]
    pub fn with_model(self, model: impl ModelClient) -> Self {
        self.changed(|settings| settings.model = Arc::new(model))
    }

    /// Asks this model in the steps that `name` picks: `"Flow.Step"`, `"Step"` or `"Persona"`, in
    /// that order of preference.
    #[must_use]
    pub fn with_model_for(self, name: impl Into<String>, model: impl ModelClient) -> Self {
        self.changed(|settings| _ = settings.models_by_name.insert(name.into(), Arc::new(model)))
    }

    /// Pays with this API key, for its model and for each other model at the same server.
    ///
    /// Fails if the model takes no key, so that a tenant is never billed to the wrong one.
    pub fn with_key(self, key: &str) -> Result<Self, Error> {
        fn payee(model: &dyn ModelClient) -> Option<&str> {
            model.server().or_else(|| model.name().split('/').next())
        }
        let rekey = |model: &Arc<dyn ModelClient>| {
            let message = || format!("the model `{}` takes no API key", model.name());
            model.with_key(key).ok_or_else(|| Error::new(ErrorKind::Setup, message()))
        };
        let mut settings = Settings::clone(&self.0);
        settings.model = rekey(&self.0.model)?;
        for model in settings.models_by_name.values_mut() {
            if payee(model) == payee(&self.0.model) {
                *model = rekey(model)?;
            }
        }
        Ok(Self(Arc::new(settings)))
    }

    /// Keeps session memory and stored replies under this name, apart from every other session's.
    #[must_use]
    pub fn with_session(self, session: impl AsRef<str>) -> Self {
        self.changed(|settings| settings.session = session.as_ref().into())
    }

    /// Starts no call once a run has spent this many tokens. Calls in flight still finish.
    #[must_use]
    pub fn with_token_budget(self, tokens: u64) -> Self {
        self.changed(|settings| settings.token_budget = Some(tokens))
    }

    /// Fails a run that takes longer than this, and cancels its calls.
    #[must_use]
    pub fn with_deadline(self, limit: Duration) -> Self {
        self.changed(|settings| settings.deadline = Some(limit))
    }

    /// Ends every run once this future is ready, as on Ctrl-C or at shutdown. Dropping a call
    /// cancels it too, but this leaves an error with the usage and the trace so far.
    #[must_use]
    pub fn with_stop(self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.changed(|settings| settings.stop = Some(signal.boxed().shared()))
    }

    /// Changes the limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        self.changed(|settings| settings.limits = limits)
    }

    /// Keeps the replies of `effort: strict` here, and not in `.axon/replies`.
    #[must_use]
    pub fn with_reply_folder(self, folder: impl Into<PathBuf>) -> Self {
        self.changed(|settings| settings.reply_folder = folder.into())
    }

    /// Puts the text of prompts and replies in `tracing` spans.
    #[must_use]
    pub fn with_text_in_spans(self) -> Self {
        self.changed(|settings| settings.text_in_spans = true)
    }

    /// Decides a word of an anchor, under `require` or `reject` alike: `Ok` accepts the answer,
    /// and an `Err` is told to the model. It replaces the built-in check of a standard word.
    #[must_use]
    pub fn with_checker(
        self,
        word: impl Into<String>,
        check: impl Fn(&Answer<'_>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.changed(|settings| _ = settings.checkers.insert(word.into(), Arc::new(check)))
    }

    /// Handles `escalate` and `human_review`.
    #[must_use]
    pub fn on_escalation<F>(self, handle: impl Fn(Escalation) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Resolution> + Send + 'static,
    {
        let handler: Arc<Handler> = Arc::new(move |escalation| Box::pin(handle(escalation)));
        self.changed(|settings| settings.escalation = Some(handler))
    }

    /// Reports the progress of every run to this function, which must not block.
    #[must_use]
    pub fn on_progress(self, observe: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.changed(|settings| settings.observer = Some(Arc::new(observe)))
    }

    /// Runs a future in which this is the executor of every call that is given none. A call made
    /// inside keeps it when spawned.
    pub fn scope<F: Future>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        SCOPED.scope(self.clone(), future)
    }

    /// Makes this the executor of every call that is given none and is in no scope.
    pub fn install(self) {
        *INSTALLED.write().unwrap_or_else(PoisonError::into_inner) = Some(self);
    }

    pub(crate) fn scoped() -> Option<Self> {
        SCOPED.try_with(Self::clone).ok()
    }

    pub(crate) fn ambient(last_resort: LastResort) -> Result<Self, Error> {
        let installed = || INSTALLED.read().unwrap_or_else(PoisonError::into_inner).clone();
        Self::scoped().or_else(installed).map_or_else(last_resort, Ok)
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Executor").field("model", &self.0.model.name()))
            .field("session", &self.0.session)
            .finish_non_exhaustive()
    }
}
