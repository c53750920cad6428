//! One call: its tries, and the waits between them.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::api::{Outgoing, Reply, SEED};
use super::failure::{Failure, Remedy};
use super::hosted::Client;
use super::provider::Provider;
use super::setting::{Choices, Setting};
use super::transport::Exchange;
use super::window::OllamaModel;
use crate::model::{Echo, ModelError, ModelFault, ModelRequest, ModelResponse, Stop};

/// A server that asks for a longer wait gets no retry, so that a fallback can take over.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// The most requests over which a provider may spread one reply.
const MOST_CONTINUATIONS: usize = 16;
const LONGEST_MESSAGE: usize = 1000;

pub(super) async fn call(
    client: Client<'_>,
    request: &ModelRequest,
) -> Result<ModelResponse, ModelError> {
    let choices = Choices::new(&client.endpoint.learned.rejections);
    let mut call = Call { client, request, choices, reply: Reply::new(request), retries: 0 };
    match call.run().await {
        Ok(stop) => Ok(call.into_response(stop)),
        Err(failure) => Err(call.into_error(failure)),
    }
}

struct Call<'a> {
    client: Client<'a>,
    request: &'a ModelRequest,
    choices: Choices<'a>,
    reply: Reply<'a>,
    retries: u32,
}

impl Call<'_> {
    async fn run(&mut self) -> Result<Stop, Failure> {
        let Client { options, credential, name, .. } = self.client;
        let mut time_left = options.timeout;
        loop {
            let turn = credential.limiter.admit().await;
            let began = Instant::now();
            let failure = match timeout(time_left, self.try_once()).await {
                Ok(Ok(stop)) => {
                    turn.succeeded();
                    return Ok(stop);
                }
                Ok(Err(failure)) => failure,
                Err(_) => {
                    let message = format!("no whole reply came within {:?}", options.timeout);
                    Failure::lasting(ModelFault::Timeout, message)
                }
            };
            self.reply.restart();
            time_left = time_left.saturating_sub(began.elapsed());
            let asked = match failure.remedy {
                Remedy::Retry(asked) => asked,
                Remedy::Simplify if self.choices.drop_blamed(&failure.message) => continue,
                Remedy::Refusal => return Ok(self.reply.refuse(failure.message)),
                Remedy::Simplify | Remedy::None => return Err(failure),
            };
            // Keeping the turn through the wait holds back the other calls under this key too.
            let _turn = (failure.fault == ModelFault::RateLimited).then(|| turn.rate_limited());
            let wait = self.wait(asked);
            if let Some(asked) = asked.filter(|&asked| asked > LONGEST_WAIT.min(time_left)) {
                let message = format!("{}; it asks for a wait of {asked:.0?}", failure.message);
                return Err(Failure { message, ..failure });
            }
            if self.retries >= options.max_retries || wait >= time_left {
                return Err(failure);
            }
            self.retries += 1;
            tracing::debug!(model = name, fault = ?failure.fault, ?wait, "retrying a request");
            sleep(wait).await;
            time_left -= wait;
        }
    }

    /// Jitter keeps calls that failed together from coming back together.
    fn wait(&self, asked: Option<Duration>) -> Duration {
        match asked {
            Some(asked) => asked.min(LONGEST_WAIT).mul_f64(1.0 + fastrand::f64() / 4.0),
            None => {
                let doubled =
                    self.client.options.retry_delay.saturating_mul(1 << self.retries.min(4));
                doubled.min(LONGEST_WAIT).mul_f64(1.0 - fastrand::f64() / 2.0)
            }
        }
    }

    async fn try_once(&mut self) -> Result<Stop, Failure> {
        if self.client.options.provider != Provider::Ollama {
            return self.exchange(None).await;
        }
        // Boxed, to keep the future of every other provider's call small.
        Box::pin(self.try_ollama()).await
    }

    /// Widens Ollama's context for as long as that is what the request lacks.
    async fn try_ollama(&mut self) -> Result<Stop, Failure> {
        let known = &self.client.endpoint.learned.ollama;
        let model = known.get_or_try_init(|| OllamaModel::look_up(self.client)).await?;
        let mut window = model.window_for(self.request);
        loop {
            let outcome = self.exchange(Some((model, window))).await;
            match model.widen(window, self.request, &outcome, self.reply.usage)? {
                Some(wider) => window = wider,
                None => return outcome,
            }
            self.reply.restart();
        }
    }

    async fn exchange(&mut self, ollama: Option<(&OllamaModel, u64)>) -> Result<Stop, Failure> {
        let Client { name, options, endpoint, .. } = self.client;
        let api = options.provider.facts().api;
        let stream = api.streams(self.request);
        let url = if stream { &endpoint.stream_url } else { &endpoint.whole_url };
        let exchange = Exchange::new(self.client, stream)?;
        for _ in 0..MOST_CONTINUATIONS {
            let continuation = self.reply.continuation.take();
            let body = api
                .write(&mut Outgoing {
                    request: self.request,
                    name,
                    model: ollama
                        .map(|(model, _)| model.name.as_str())
                        .or(options.model.as_deref()),
                    stream,
                    choices: &mut self.choices,
                    continuation: continuation.as_deref(),
                    window: ollama.map(|(_, window)| window),
                })?
                .to_bytes()?;
            exchange.converse(url, body, api, &mut self.reply).await?;
            if self.reply.continuation.is_none() {
                return self.reply.outcome();
            }
            self.reply.carry_on();
        }
        Ok(Stop::CutOff)
    }

    fn into_response(self, stop: Stop) -> ModelResponse {
        let Client { name, endpoint, credential, .. } = self.client;
        let found = endpoint.learned.ollama.get();
        let model = found.map_or_else(|| name.to_owned(), |model| format!("ollama/{}", model.name));
        let usage = self.reply.total_usage();
        let Reply { text, calls, turn, .. } = self.reply;
        let tool_calls = if stop == Stop::Finished { calls } else { Vec::new() };
        let must_echo = !tool_calls.is_empty() && !turn.is_empty();
        ModelResponse {
            content: if stop == Stop::Refused { printable(&credential.redact(text)) } else { text },
            tool_calls,
            stop,
            usage,
            seed: self.choices.was_sent(Setting::Seed).then_some(SEED),
            raw: must_echo.then(|| Echo { model: name.to_owned(), turn: turn.into() }),
            warnings: self.choices.settle(&model),
            model,
            ..ModelResponse::default()
        }
    }

    fn into_error(self, failure: Failure) -> ModelError {
        let Client { name, endpoint, credential, .. } = self.client;
        let mut said = credential.redact(failure.message);
        if said.len() > LONGEST_MESSAGE {
            said.truncate(said.floor_char_boundary(LONGEST_MESSAGE));
            said.push('…');
        }
        let said = printable(&said);
        let mut message = format!("{name} at {}: {said}", endpoint.shown);
        if self.retries > 0 {
            message += &format!(" (tried {} times)", self.retries + 1);
        }
        if failure.fault == ModelFault::Unauthorized {
            message += &format!("; {}", credential.advice);
        }
        ModelError { fault: failure.fault, message, usage: self.reply.total_usage() }
    }
}

/// A server's words must not drive the user's terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
