//! Sizes Ollama's context to the request. Its own default is as small as 4,096 tokens.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::json;

use super::failure::Failure;
use super::hosted::Client;
use super::transport::Exchange;
use crate::model::{ModelFault, ModelRequest, Stop, Usage};

const SMALLEST_WINDOW: u64 = 4096;
/// The room that a first try leaves for the reply.
const USUAL_REPLY: u64 = 2048;
/// A reply that fills the context at this length is rambling, and gets no wider one.
const LONGEST_REPLY: u64 = 8192;
/// For a model that does not say.
const ASSUMED_CONTEXT: u64 = 128 * 1024;

pub(super) struct OllamaModel {
    pub name: String,
    /// The most tokens that it can attend to.
    context: u64,
    /// It only grows, because Ollama loads the model again whenever it changes.
    window: AtomicU64,
}

impl OllamaModel {
    /// The client's model or, if it names none, the newest that can chat.
    pub async fn look_up(client: Client<'_>) -> Result<Self, Failure> {
        let exchange = Exchange::new(client, true)?;
        let (tags, show) = (client.endpoint.url("api/tags"), client.endpoint.url("api/show"));
        let names = match &client.options.model {
            Some(name) => vec![name.clone()],
            None => {
                let tags = exchange.fetch(&tags, None).await?;
                let models = tags["models"].as_array().into_iter().flatten();
                // A cloud model would take the prompt off this machine unasked.
                let local = models.filter(|model| model.get("remote_host").is_none());
                local.filter_map(|model| Some(model["name"].as_str()?.to_owned())).collect()
            }
        };
        for name in names {
            let shown = exchange.fetch(&show, Some(json!({ "model": name }))).await;
            let shown = shown.map_err(|failure| match failure.fault {
                ModelFault::BadRequest => Failure {
                    message: format!("{}; `ollama pull {name}` installs it", failure.message),
                    ..failure
                },
                _ => failure,
            })?;
            if shown["capabilities"].as_array().is_none_or(|can| can.contains(&json!("completion")))
            {
                let info = &shown["model_info"];
                let family = info["general.architecture"].as_str().unwrap_or_default();
                let context = info[format!("{family}.context_length")].as_u64();
                let context = context.unwrap_or(ASSUMED_CONTEXT).min(u32::MAX.into());
                return Ok(Self { name, context, window: AtomicU64::new(SMALLEST_WINDOW) });
            }
        }
        let message = "it has no such model that can chat; `ollama pull NAME` installs one";
        Err(Failure::lasting(ModelFault::Setup, message))
    }

    /// A guess: only the server can count tokens.
    pub fn window_for(&self, request: &ModelRequest) -> u64 {
        self.at_least(request.text_bytes() / 3 + USUAL_REPLY)
    }

    fn at_least(&self, tokens: u64) -> u64 {
        let wanted = tokens.next_power_of_two();
        self.window.fetch_max(wanted, Ordering::Relaxed).max(wanted).min(self.context)
    }

    /// A wider context, if that is what a try lacked and the model has one.
    pub fn widen(
        &self,
        window: u64,
        request: &ModelRequest,
        outcome: &Result<Stop, Failure>,
        usage: Usage,
    ) -> Result<Option<u64>, Failure> {
        let limit = request.max_tokens.map_or(LONGEST_REPLY, u64::from);
        let (prompt_too_long, reply_too_long) = match outcome {
            Err(failure) => (failure.fault == ModelFault::InputTooLong, false),
            // A server too old to know `truncate` cuts the prompt to the window.
            Ok(stop) => (
                usage.input_tokens >= window.saturating_sub(1),
                *stop == Stop::CutOff && usage.output_tokens < limit,
            ),
        };
        if window < self.context && (prompt_too_long || reply_too_long) {
            return Ok(Some(self.at_least(window + 1)));
        }
        if prompt_too_long {
            let message =
                format!("the prompt is longer than the model's context of {window} tokens");
            return Err(Failure::lasting(ModelFault::InputTooLong, message));
        }
        Ok(None)
    }
}
