//! A place in a run, from which events are recorded and models are called.

use std::sync::Arc;
use std::time::Instant;

use axon_core::ir::{Effort, PersonaId};
use tracing::{Instrument, Level};

use super::{Run, span};
use crate::model::{ModelClient, ModelFault, ModelRequest, ModelResponse, Stop, Usage};
use crate::recording::StoredReplies;
use crate::trace::Event;
use crate::{Error, ErrorKind, Escalation, Progress, Resolution, StepId, Warning};

/// A step, or with an empty name a flow as a whole.
pub(super) struct Site<'a> {
    pub run: &'a Run,
    pub id: StepId,
    pub persona: Option<PersonaId>,
    pub effort: Option<Effort>,
}

impl Site<'_> {
    pub fn event(&self, event: impl FnOnce() -> Event) {
        if self.run.is_traced() {
            let event = event();
            self.run.record(|record| record.recorder.record(self.id.clone(), event));
        }
    }

    /// Reports something amiss. If nothing else would show it, it goes to standard error.
    pub fn warn(&self, message: String) {
        self.event(|| Event::Warning { message: message.clone() });
        let warning = Warning { step: self.id.clone(), message };
        self.run.report(|| Progress::Warning(warning.clone()));
        tracing::warn!(flow = &*self.id.flow, step = &*self.id.name, "{}", warning.message);
        let is_heard = self.run.is_traced() || self.run.settings().observer.is_some();
        if !is_heard && !tracing::enabled!(Level::WARN) {
            let line: String = warning.to_string().chars().filter(|c| !c.is_control()).collect();
            eprintln!("axon: {line}");
        }
        self.run.state().warnings.push(warning);
    }

    pub fn log(&self, message: String) {
        tracing::info!(flow = &*self.id.flow, step = &*self.id.name, "{message}");
        self.event(|| Event::Log { message });
    }

    /// Asks the escalation handler, if there is one.
    pub async fn escalate(&self, case: Escalation) -> Option<Resolution> {
        let resolution = self.ask_handler(case).await?;
        let word = match resolution {
            Resolution::Accept => "accept",
            Resolution::Replace(_) => "replace",
            Resolution::Reject(_) => "reject",
        };
        self.event(|| Event::Escalation { resolution: word.into() });
        Some(resolution)
    }

    async fn ask_handler(&self, case: Escalation) -> Option<Resolution> {
        #[cfg(feature = "remote")]
        if let Some(outbox) = &self.run.outbox {
            return Box::pin(outbox.escalate(self, case)).await;
        }
        Some(self.run.settings().escalation.as_ref()?(case).await)
    }

    /// A request from here, with no prompt yet.
    pub fn request(&self) -> ModelRequest {
        let (flow, step) = (self.id.flow.clone(), self.id.name.clone());
        let (effort, max_bytes) = (self.effort, Some(self.run.settings().limits.reply_bytes));
        ModelRequest { flow, step, attempt: 1, effort, max_bytes, ..ModelRequest::default() }
    }

    /// Makes one call. A reply that was cut off or refused is an error.
    pub async fn call_model(&self, request: &ModelRequest) -> Result<ModelResponse, Error> {
        self.spend_call()?;
        let settings = self.run.settings();
        let chosen = self.model();
        let stored = (self.effort == Some(Effort::Strict)).then(|| {
            StoredReplies::new(chosen.clone(), settings.reply_folder.clone(), &settings.session)
        });
        let model: &dyn ModelClient = match &stored {
            Some(stored) => stored,
            None => &**chosen,
        };
        self.run.record(|record| {
            let messages = request.messages.iter().map(|m| record.recorder.message(m)).collect();
            let (purpose, attempt) = (request.purpose, request.attempt);
            let event = Event::ModelCall { model: model.name().into(), purpose, attempt, messages };
            record.recorder.record(self.id.clone(), event);
        });

        let span = span::open(model.name(), request, settings.text_in_spans);
        let started = Instant::now();
        let outcome = model.call(request).instrument(span.clone()).await;
        let spent = outcome.as_ref().map_or_else(|error| error.usage, |response| response.usage);
        self.run.state().usage += Usage { calls: 0, ..spent };
        span::close(&span, &outcome, settings.text_in_spans);
        let mut response = outcome?;
        self.event(|| Event::ModelResponse {
            duration_ms: started.elapsed().as_secs_f64() * 1e3,
            model: (if response.model.is_empty() { model.name() } else { &response.model }).into(),
            content: response.said().into_owned(),
            tool_calls: response.tool_calls.clone(),
            stop: response.stop,
            usage: response.usage,
            stored: response.stored,
        });
        response.warnings.drain(..).for_each(|warning| self.warn(warning));
        finished(response, settings.limits.reply_bytes)
    }

    pub fn model(&self) -> &Arc<dyn ModelClient> {
        let settings = self.run.settings();
        if settings.models_by_name.is_empty() {
            return &settings.model;
        }
        let persona = self.persona.map_or("", |id| &self.run.ir()[id].name);
        let names = [&format!("{}.{}", self.id.flow, self.id.name), &*self.id.name, persona];
        names.iter().find_map(|name| settings.models_by_name.get(*name)).unwrap_or(&settings.model)
    }

    fn spend_call(&self) -> Result<(), Error> {
        let settings = self.run.settings();
        let usage = &mut self.run.state().usage;
        let message = match settings.token_budget {
            Some(budget) if usage.total_tokens() >= budget => {
                format!(
                    "the run has spent {} tokens, and its budget is {budget}",
                    usage.total_tokens()
                )
            }
            _ if usage.calls >= settings.limits.model_calls => {
                format!("the run has reached its limit of {} model calls", usage.calls)
            }
            _ => {
                usage.calls += 1;
                return Ok(());
            }
        };
        Err(Error::new(ErrorKind::BudgetSpent, message))
    }
}

fn finished(response: ModelResponse, most_bytes: usize) -> Result<ModelResponse, Error> {
    let mut error = match response.stop {
        _ if response.content.len() > most_bytes => {
            let message = format!("the reply is longer than the limit of {most_bytes} bytes");
            return Err(Error::new(ErrorKind::Model(ModelFault::BadResponse), message));
        }
        Stop::Finished => return Ok(response),
        Stop::CutOff => Error::new(
            ErrorKind::CutOff,
            "the reply ran out of tokens; raise `max_tokens` in a context, or ask for less",
        ),
        Stop::Refused => {
            let why: String = response.content.chars().take(300).collect();
            let message = format!("the provider refused the request: {why}");
            Error::new(ErrorKind::Refused, message.trim_end_matches([':', ' ']))
        }
    };
    error.0.last_reply = Some(response.said().into_owned());
    Err(error)
}
