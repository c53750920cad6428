//! Chooses a model by name, or from the environment.

use std::env::{self, VarError};
use std::sync::Arc;

use axon_runtime::providers::{HostedModel, Provider};
use axon_runtime::{Error, ErrorKind, ModelClient};

const CHOICES: &str = "set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or set AXON_MODEL \
                       to `provider/model`, with provider anthropic, openai, gemini, ollama, compat \
                       or local";

/// The model that `provider/model` names; the model part is optional.
///
/// The providers are `anthropic`, `openai`, `gemini`, `ollama`, `compat` (any Chat Completions
/// server, at `OPENAI_BASE_URL`) and `local` (a hub name or a folder). Keys come from the
/// environment.
pub fn model(spec: &str) -> Result<Arc<dyn ModelClient>, Error> {
    let spec = spec.trim();
    match spec.split_once('/').unwrap_or((spec, "")) {
        ("local", name) => local(name),
        _ => hosted(HostedModel::from_spec(spec).map_err(|why| setup(why.message))?),
    }
}

/// The model that `AXON_MODEL` names or, if that is unset, the first provider with a key in the
/// environment.
pub fn model_from_env() -> Result<Arc<dyn ModelClient>, Error> {
    chosen().unwrap_or_else(|| Err(setup(format!("no model is chosen: {CHOICES}"))))
}

/// Like [`model_from_env`], but with no choice and no key it takes the local model, and says so on
/// standard error.
pub fn model_from_env_or_local() -> Result<Arc<dyn ModelClient>, Error> {
    chosen().unwrap_or_else(|| {
        let model = local("")
            .map_err(|why| setup(format!("no model is chosen, and {why}; or {CHOICES}")))?;
        eprintln!(
            "No API key or AXON_MODEL is set, so this runs on a small model: {}",
            model.name()
        );
        Ok(model)
    })
}

fn chosen() -> Option<Result<Arc<dyn ModelClient>, Error>> {
    match env::var("AXON_MODEL") {
        Ok(spec) if !spec.trim().is_empty() => Some(model(&spec)),
        Err(VarError::NotUnicode(_)) => Some(Err(setup("AXON_MODEL is not valid Unicode"))),
        _ => Provider::with_key_in_env().map(|provider| hosted(HostedModel::new(provider))),
    }
}

fn hosted(model: HostedModel) -> Result<Arc<dyn ModelClient>, Error> {
    model.check().map_err(|why| setup(why.message))?;
    Ok(Arc::new(model))
}

#[cfg(feature = "local")]
fn local(name: &str) -> Result<Arc<dyn ModelClient>, Error> {
    let name = if name.is_empty() { axon_local::DEFAULT_MODEL } else { name };
    Ok(Arc::new(axon_local::LocalModel::new(name)))
}

#[cfg(not(feature = "local"))]
fn local(_: &str) -> Result<Arc<dyn ModelClient>, Error> {
    Err(setup("the local model needs a build with `--features local`"))
}

fn setup(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Setup, message)
}
