//! The folder of replies that makes `effort: strict` give the same bytes on every run.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::prompt::{Prompt, Sorted};
use super::{deliver, replace, setup};
use crate::digest::digest;
use crate::files::{blocking, create_atomically};
use crate::model::{
    ModelClient, ModelError, ModelRequest, ModelResponse, Stop, Usage, async_trait,
};

const FORMAT: Format = Format { name: "axon-reply", version: 1 };

/// Answers a request that it has seen before from a file, and asks its model the rest.
///
/// There is one file for each session, model and request. It holds the reply but not the prompt.
/// Only a finished reply is stored, and the first to be stored stands: callers that race, in any
/// number of processes, all get that one. A reply from a file spends no tokens.
pub struct StoredReplies {
    inner: Arc<dyn ModelClient>,
    folder: PathBuf,
    session: String,
}

#[derive(Serialize, Deserialize)]
struct ReplyFile {
    format: String,
    version: u32,
    reply: Sorted,
    /// Of the request's digest and the reply, so that a changed or renamed file is noticed.
    checksum: String,
}

impl StoredReplies {
    /// Keeps the replies of `inner` in `folder`, which is made when it is first needed.
    pub fn new(inner: Arc<dyn ModelClient>, folder: PathBuf, session: &str) -> Self {
        Self { inner, folder, session: session.to_owned() }
    }

    fn slot(&self, request: &ModelRequest) -> Slot {
        // A retry may repeat the prompt before it, and must not be given that failed reply again.
        let key = digest(&(&self.session, self.name(), request.attempt, Prompt::new(request)));
        Slot { path: self.folder.join(format!("{key}.json")), key }
    }
}

/// The place of one request's reply.
struct Slot {
    key: String,
    path: PathBuf,
}

impl Slot {
    async fn load(&self) -> Result<Option<ModelResponse>, ModelError> {
        let path = self.path.clone();
        let bytes = match blocking(move || fs::read(path)).await {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(unusable(&self.path, "read", &error)),
        };
        self.parse(&bytes).map(Some).map_err(|fault| {
            let path = self.path.display();
            setup(format!("the stored reply {path} {fault}; delete it to ask the model again"))
        })
    }

    fn parse(&self, bytes: &[u8]) -> Result<ModelResponse, String> {
        let file: ReplyFile = FORMAT.read(bytes)?;
        if file.checksum != digest(&(&self.key, &file.reply)) {
            return Err("is damaged: its checksum does not match".to_owned());
        }
        serde_json::from_value(file.reply.0).map_err(|error| format!("is damaged: {error}"))
    }

    /// Stores the reply unless another was first, and returns that other.
    async fn claim(&self, fresh: &ModelResponse) -> Result<Option<ModelResponse>, ModelError> {
        let kept = ModelResponse { usage: Usage::default(), warnings: Vec::new(), ..fresh.clone() };
        let (key, path) = (self.key.clone(), self.path.clone());
        let created = blocking(move || {
            let reply = Sorted::from(serde_json::to_value(kept)?);
            let checksum = digest(&(key, &reply));
            let (format, version) = (FORMAT.name.to_owned(), FORMAT.version);
            let file =
                serde_json::to_string_pretty(&ReplyFile { format, version, reply, checksum })?;
            create_atomically(&path, (file + "\n").as_bytes())
        });
        match created.await {
            Ok(true) => Ok(None),
            Ok(false) => self.load().await,
            Err(error) => Err(unusable(&self.path, "write", &error)),
        }
    }
}

fn unusable(path: &Path, verb: &str, error: &io::Error) -> ModelError {
    setup(format!("cannot {verb} the stored reply {}: {error}", path.display()))
}

fn is_complete(reply: &ModelResponse) -> bool {
    let is_empty = reply.content.trim_start().is_empty()
        && reply.structured.is_none()
        && reply.tool_calls.is_empty();
    reply.stop == Stop::Finished && !is_empty
}

#[async_trait]
impl ModelClient for StoredReplies {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        if self.inner.is_canned() {
            return self.inner.call(request).await;
        }
        let slot = self.slot(request);
        if let Some(kept) = slot.load().await? {
            return Ok(ModelResponse { stored: true, ..deliver(kept, request) });
        }
        let fresh = self.inner.call(request).await?;
        let usage = fresh.usage;
        let earlier =
            if is_complete(&fresh) { slot.claim(&fresh).await } else { slot.load().await };
        Ok(match earlier.map_err(|error| ModelError { usage, ..error })? {
            Some(kept) => {
                let kept = replace(&fresh, kept, request);
                ModelResponse { usage, warnings: fresh.warnings, ..kept }
            }
            None => fresh,
        })
    }

    fn name(&self) -> &str {
        self.inner.name()
    }

    fn with_key(&self, key: &str) -> Option<Arc<dyn ModelClient>> {
        Some(Arc::new(Self::new(self.inner.with_key(key)?, self.folder.clone(), &self.session)))
    }

    fn server(&self) -> Option<&str> {
        self.inner.server()
    }

    fn is_canned(&self) -> bool {
        self.inner.is_canned()
    }
}

impl fmt::Debug for StoredReplies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("StoredReplies").field("model", &self.name()))
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}
