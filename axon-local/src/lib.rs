//! A language model that runs inside the process, on the CPU, with no key and no server.
//!
//! A `LocalModel` hands each request to its worker thread. There `chat` turns it into tokens,
//! `reply` decides each next token under the request's grammar, and `worker` gathers the tokens of
//! all open requests into one pass of the `llama` network, whose weights come from the `store`.
//!
//! A `LocalEmbedder` gives memories their vectors, with weights from the same store.

#![cfg(feature = "engine")]

mod chat;
mod embedding;
mod llama;
mod math;
mod model;
mod reply;
mod store;
#[cfg(test)]
mod tests;
mod vocabulary;
mod worker;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use axon_runtime::model::{
    ModelClient, ModelError, ModelFault, ModelRequest, ModelResponse, async_trait,
};
use tokio::sync::oneshot;

pub use crate::embedding::{DEFAULT_EMBEDDING_MODEL, LocalEmbedder};
use crate::store::Store;
pub use crate::store::progress::PROGRESS_BARS;
use crate::worker::Job;

/// The model that [`LocalModel::default`] runs.
pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";

/// A model that runs in this process.
///
/// Making one costs nothing: the first call downloads, quantises and loads the weights. Clones
/// share them, and they are freed with the last clone.
///
/// ```
/// use axon_local::LocalModel;
/// use axon_runtime::model::ModelClient;
///
/// let model = LocalModel::new("HuggingFaceTB/SmolLM2-360M-Instruct");
/// assert_eq!(model.name(), "local/HuggingFaceTB/SmolLM2-360M-Instruct");
/// ```
#[derive(Clone)]
pub struct LocalModel {
    name: Arc<str>,
    store: Store,
    seed: Option<u64>,
    worker: Arc<Mutex<Option<mpsc::Sender<Job>>>>,
}

impl LocalModel {
    /// The model in a folder or, if there is no such folder, on the Hugging Face hub, as
    /// `owner/name` or `owner/name@revision`.
    pub fn new(hub_name_or_folder: impl AsRef<Path>) -> Self {
        let model = hub_name_or_folder.as_ref();
        Self {
            name: format!("local/{}", model.display()).into(),
            store: Store::from_env(model),
            seed: None,
            worker: Arc::default(),
        }
    }

    /// Keeps the quantised weights in this folder, in place of `AXON_CACHE_DIR` or the user's
    /// cache folder.
    pub fn with_cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.store.cache_dir = Some(folder.into());
        self.worker = Arc::default();
        self
    }

    /// Samples with this seed when a request has a temperature, in place of a new seed each time.
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Hands a job to the worker, which the first one starts.
    fn submit(&self, job: Job) -> Result<(), ModelError> {
        let mut worker = self.worker.lock().unwrap_or_else(PoisonError::into_inner);
        let jobs = match &mut *worker {
            Some(jobs) => jobs,
            none => none.insert(worker::spawn(self.store.clone())?),
        };
        jobs.send(job).or_fault(ModelFault::Unavailable, "the local model's thread has ended")
    }
}

impl Default for LocalModel {
    fn default() -> Self {
        Self::new(DEFAULT_MODEL)
    }
}

impl fmt::Debug for LocalModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LocalModel").field(&self.name).finish()
    }
}

#[async_trait]
impl ModelClient for LocalModel {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        let (answer, answered) = oneshot::channel();
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        self.submit(Job { request: request.clone(), seed, answer })?;
        answered.await.unwrap_or_else(|_| Err(worker::panicked()))
    }

    fn name(&self) -> &str {
        &self.name
    }
}

/// Turns any error into a [`ModelError`] that says what was being done.
trait OrFault<T> {
    fn or_fault(self, fault: ModelFault, doing: impl fmt::Display) -> Result<T, ModelError>;

    fn or_setup(self, doing: impl fmt::Display) -> Result<T, ModelError>
    where
        Self: Sized,
    {
        self.or_fault(ModelFault::Setup, doing)
    }
}

impl<T, E: fmt::Display> OrFault<T> for Result<T, E> {
    fn or_fault(self, fault: ModelFault, doing: impl fmt::Display) -> Result<T, ModelError> {
        self.map_err(|error| {
            // candle and llguidance follow the cause with a backtrace or a dump of their state.
            let error = error.to_string();
            ModelError::new(fault, format!("{doing}: {}", error.lines().next().unwrap_or_default()))
        })
    }
}
