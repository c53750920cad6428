//! The client that records a run, or replays one.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::tape::{self, Call, Calls, Tape};
use super::{deliver, mismatch, replace, setup};
use crate::files::blocking;
use crate::model::{ModelClient, ModelError, ModelRequest, ModelResponse, async_trait};

const ADVICE: &str = "run with AXON_RECORD=1 to record it";

/// A model for tests: it records a real model's replies to a JSON file, and replays them with no
/// key and no network.
///
/// A reply is found by its step and its request, so steps may race in any order; a step that sends
/// the same request twice gets the same reply twice. A request that is not in the file fails with a
/// diff against the nearest one that is. Calls that failed are not recorded.
///
/// ```no_run
/// # use axon_runtime::providers::{HostedModel, Provider};
/// # use axon_runtime::recording::Recording;
/// let model = Recording::new("tests/lease.json", HostedModel::new(Provider::Anthropic))?;
/// # Ok::<(), axon_runtime::model::ModelError>(())
/// ```
#[derive(Clone)]
pub struct Recording(Mode);

#[derive(Clone)]
enum Mode {
    Record { model: Arc<dyn ModelClient>, tape: Arc<Tape> },
    Replay(Arc<Replay>),
}

struct Replay {
    path: PathBuf,
    model: String,
    calls: Calls,
}

impl Recording {
    /// [Replays](Self::replay) the file and never calls `model`, unless the environment has
    /// `AXON_RECORD=1`: then it [records](Self::record).
    ///
    /// # Errors
    /// As for those, or if the variable is neither 0 nor 1.
    pub fn new(path: impl AsRef<Path>, model: impl ModelClient) -> Result<Self, ModelError> {
        match std::env::var_os("AXON_RECORD").unwrap_or_default().to_string_lossy().trim() {
            "" | "0" => Self::replay(path),
            "1" => Self::record(path, model),
            other => Err(setup(format!("AXON_RECORD is {other:?}; it must be 0 or 1"))),
        }
    }

    /// Asks `model`, and writes each call to the file. The first reply replaces what was there.
    ///
    /// # Errors
    /// If this process is recording to that file already.
    pub fn record(path: impl AsRef<Path>, model: impl ModelClient) -> Result<Self, ModelError> {
        let tape = Arc::new(Tape::new(path.as_ref(), model.name())?);
        Ok(Self(Mode::Record { model: Arc::new(model), tape }))
    }

    /// Answers from the file alone.
    ///
    /// # Errors
    /// If the file is missing, damaged or of another version.
    pub fn replay(path: impl AsRef<Path>) -> Result<Self, ModelError> {
        let path = path.as_ref().to_owned();
        let (model, calls) = tape::read(&path).map_err(|fault| {
            setup(format!("the recording {} {fault}; {ADVICE}", path.display()))
        })?;
        Ok(Self(Mode::Replay(Arc::new(Replay { path, model, calls }))))
    }

    /// The same recording around another model, for the steps that use that one.
    #[must_use]
    pub fn with_model(&self, model: impl ModelClient) -> Self {
        match &self.0 {
            Mode::Record { tape, .. } => {
                Self(Mode::Record { model: Arc::new(model), tape: tape.clone() })
            }
            Mode::Replay(_) => self.clone(),
        }
    }
}

impl Replay {
    fn answer(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        let asked = Call::new(request);
        let recorded = self.calls.get(&asked.key()).ok_or_else(|| {
            let (path, why) = (self.path.display(), mismatch::explain(&asked, &self.calls));
            setup(format!("the recording {path} {why}\nIf the change is meant, {ADVICE} again."))
        })?;
        Ok(deliver(recorded.reply.clone(), request))
    }
}

async fn record(
    model: &dyn ModelClient,
    tape: &Arc<Tape>,
    request: &ModelRequest,
) -> Result<ModelResponse, ModelError> {
    let mut call = Call::new(request);
    let key = call.key();
    if let Some(recorded) = tape.reply(&key) {
        return Ok(deliver(recorded, request));
    }
    let mut fresh = model.call(request).await?;
    if fresh.model.is_empty() {
        model.name().clone_into(&mut fresh.model);
    }
    call.reply = fresh.clone();
    let shared = tape.clone();
    let recorded = blocking(move || shared.add(key, call)).await.map_err(|error| {
        let message = format!("cannot write the recording {}: {error}", tape.path.display());
        ModelError { usage: fresh.usage, ..setup(message) }
    })?;
    Ok(replace(&fresh, recorded, request))
}

#[async_trait]
impl ModelClient for Recording {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        match &self.0 {
            Mode::Record { model, tape } => record(&**model, tape, request).await,
            Mode::Replay(replay) => replay.answer(request),
        }
    }

    fn name(&self) -> &str {
        match &self.0 {
            Mode::Record { model, .. } => model.name(),
            Mode::Replay(replay) => &replay.model,
        }
    }

    fn with_key(&self, key: &str) -> Option<Arc<dyn ModelClient>> {
        Some(Arc::new(match &self.0 {
            Mode::Record { model, .. } => self.with_model(model.with_key(key)?),
            Mode::Replay(_) => self.clone(),
        }))
    }

    fn server(&self) -> Option<&str> {
        match &self.0 {
            Mode::Record { model, .. } => model.server(),
            Mode::Replay(_) => None,
        }
    }

    fn is_canned(&self) -> bool {
        true
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mode, path) = match &self.0 {
            Mode::Record { tape, .. } => ("record", &tape.path),
            Mode::Replay(replay) => ("replay", &replay.path),
        };
        f.debug_struct("Recording").field(mode, path).finish()
    }
}
