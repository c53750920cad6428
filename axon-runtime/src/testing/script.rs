//! A model that answers from a script.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Reply;
use crate::Executor;
use crate::model::{
    Message, ModelClient, ModelError, ModelFault, ModelRequest, ModelResponse, Part, Purpose,
    TextEvent, async_trait,
};

/// A model whose replies are keyed by step, since steps race and their order cannot be the key.
/// It records every request, and fails the run on a step that it has no reply for.
///
/// A step is named as `"Step"` or `"Flow.Step"`. Clones share the script and the record.
#[derive(Clone, Default)]
pub struct Script(Arc<Mutex<State>>);

type Replier = Arc<dyn Fn(&ModelRequest) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    /// One for each attempt.
    replies: HashMap<(String, Purpose), Vec<Replier>>,
    requests: Vec<ModelRequest>,
}

impl Script {
    /// A script with no replies.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a step's reply. A second reply for the same step answers its second attempt, or the
    /// results of the tools that the first called, and so on; the last answers all later requests.
    #[must_use]
    pub fn reply(self, step: &str, reply: impl Into<Reply>) -> Self {
        self.fixed(step, Purpose::Answer, reply.into())
    }

    /// Like [`reply`](Self::reply), for a reply that depends on the request, as in a loop.
    #[must_use]
    pub fn reply_with<R: Into<Reply>>(
        self,
        step: &str,
        reply: impl Fn(&ModelRequest) -> R + Send + Sync + 'static,
    ) -> Self {
        self.add(step, Purpose::Answer, Arc::new(move |request| reply(request).into()))
    }

    /// Adds the judge's [`Verdict`](super::Verdict) on an attempt of a step. Sentence rules on a
    /// flow's arguments are judged under the step `""`.
    #[must_use]
    pub fn judge(self, step: &str, verdict: impl Into<Reply>) -> Self {
        self.fixed(step, Purpose::Judge, verdict.into())
    }

    /// Like [`judge`](Self::judge), for a verdict that depends on the request, as when a step's
    /// calls of tools are judged too.
    #[must_use]
    pub fn judge_with<R: Into<Reply>>(
        self,
        step: &str,
        verdict: impl Fn(&ModelRequest) -> R + Send + Sync + 'static,
    ) -> Self {
        self.add(step, Purpose::Judge, Arc::new(move |request| verdict(request).into()))
    }

    /// Adds a weave's tally: `[{"topic": …, "positions": [{"claim": …, "sources": […]}]}]`.
    #[must_use]
    pub fn tally(self, step: &str, tally: impl Into<Reply>) -> Self {
        self.fixed(step, Purpose::Tally, tally.into())
    }

    /// An executor that asks this script.
    pub fn executor(&self) -> Executor {
        Executor::new(self.clone())
    }

    /// Every request so far, in the order in which they came.
    pub fn requests(&self) -> Vec<ModelRequest> {
        self.state().requests.clone()
    }

    /// The requests of one step, the judge's included.
    pub fn requests_for(&self, step: &str) -> Vec<ModelRequest> {
        let is_named = |request: &ModelRequest| names(request).contains(&step.to_owned());
        self.requests().into_iter().filter(is_named).collect()
    }

    fn fixed(self, step: &str, purpose: Purpose, reply: Reply) -> Self {
        self.add(step, purpose, Arc::new(move |_| reply.clone()))
    }

    fn add(self, step: &str, purpose: Purpose, replier: Replier) -> Self {
        self.state().replies.entry((step.to_owned(), purpose)).or_default().push(replier);
        self
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn replier(&self, request: &ModelRequest) -> Option<Replier> {
        let mut state = self.state();
        // A sink would keep the run's stream open.
        state.requests.push(ModelRequest { on_text: None, ..request.clone() });
        let all = names(request)
            .into_iter()
            .find_map(|name| state.replies.get(&(name, request.purpose)))?;
        let has_results =
            |message: &&Message| matches!(message.parts[..], [Part::ToolResult(_), ..]);
        let tool_rounds = request.messages.iter().filter(has_results).count();
        all.get(request.attempt.saturating_sub(1) as usize + tool_rounds).or(all.last()).cloned()
    }
}

fn names(request: &ModelRequest) -> [String; 2] {
    [format!("{}.{}", request.flow, request.step), request.step.to_string()]
}

#[async_trait]
impl ModelClient for Script {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        let Some(replier) = self.replier(request) else {
            let method = match request.purpose {
                Purpose::Answer => "reply",
                Purpose::Tally => "tally",
                Purpose::Judge => "judge",
            };
            let message =
                format!("the script has no answer; add `.{method}({:?}, …)`", request.step);
            return Err(ModelError::new(ModelFault::Setup, message));
        };
        let reply = replier(request);
        if !reply.delay.is_zero() {
            tokio::time::sleep(reply.delay).await;
        }
        let response = reply.answer(request)?;
        if let Some(sink) = &request.on_text {
            response
                .content
                .split_inclusive([' ', ','])
                .for_each(|word| sink.send(TextEvent::Delta(word)));
        }
        Ok(response)
    }

    fn name(&self) -> &str {
        "script"
    }

    fn is_canned(&self) -> bool {
        true
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script")
            .field("requests", &self.state().requests.len())
            .finish_non_exhaustive()
    }
}
