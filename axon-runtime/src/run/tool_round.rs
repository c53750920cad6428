//! One round of a step's `tools: […]`: the calls in a model's reply, and what it is told of them.

use std::sync::Arc;

use axon_core::ir::{Standing, ToolId};
use axon_core::value::{Text, Value};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::judge::{Brief, Question, Stake};
use super::site::Site;
use super::step::Step;
use super::tool::list;
use crate::Error;
use crate::check::arguments::place;
use crate::check::evidence::Evidence;
use crate::error::summarise;
use crate::model::{Message, ModelResponse, Part, Role, ToolCall, ToolResult};
use crate::prompt::Given;
use crate::prompt::fence::fence;
use crate::tools::{Arguments, Fault, ToolError};
use crate::trace::Event;

/// Further calls in one reply are turned down.
const MOST_CALLS: usize = 32;

pub(super) struct Round {
    /// The model's turn, and the answer to it.
    pub messages: [Message; 2],
    /// The results of the calls that succeeded.
    pub results: Vec<Given>,
}

impl Round {
    /// Makes a reply's calls, and adds their results to the evidence. A call that is at fault is
    /// explained to the model; a tool that breaks ends the run.
    pub async fn play(
        step: &Step<'_>,
        brief: Brief<'_>,
        offered: &[ToolId],
        response: ModelResponse,
        evidence: &mut Evidence,
    ) -> Result<Self, Error> {
        let ModelResponse { content, tool_calls: calls, raw, .. } = response;
        let site = &step.site;
        let caller = Caller { step, brief, offered, evidence };
        // Calls that may change something keep the order that the model gave them.
        let only_reads = |call| caller.tool(call).is_none_or(|id| site.run.ir()[id].read_only);
        let at_once = if calls.iter().all(only_reads) { MOST_CALLS } else { 1 };
        let answers = stream::iter(0..calls.len()).map(|at| caller.answer(&calls[at], at));
        let answers: Vec<_> = answers.buffered(at_once).try_collect().await?;

        let (mut told, mut results) = (Vec::new(), Vec::new());
        for (ToolCall { id, name, .. }, answer) in calls.iter().zip(answers) {
            let is_error = answer.is_err();
            let given = Given::new(name, answer.unwrap_or_else(Value::from));
            let fences = given.shown.iter().flat_map(|(name, text)| fence(name, text.shared()));
            let content = fences.fold(String::new(), |all, piece| all + piece.as_str());
            let result = ToolResult { id: id.clone(), name: name.clone(), content, is_error };
            told.push(Part::ToolResult(result));
            if !is_error {
                keep_as_evidence(site, &given, evidence);
                results.push(given);
            }
        }
        let said = (!content.trim().is_empty()).then(|| Part::Text(content.into()));
        let turn = said.into_iter().chain(calls.into_iter().map(Part::ToolCall));
        let messages = [
            Message { role: Role::Assistant, parts: turn.chain(raw.map(Part::Echo)).collect() },
            Message { role: Role::User, parts: told },
        ];
        Ok(Self { messages, results })
    }
}

fn keep_as_evidence(site: &Site<'_>, result: &Given, evidence: &mut Evidence) {
    evidence.add(result);
    site.run.record(|record| record.recorder.keep_sources(&result.value));
    // A record or a number is shown as JSON, and that is the tool's word too.
    let mut is_source = result.value.as_text().is_none();
    result.value.for_each_leaf(&mut |leaf| {
        is_source &= leaf.as_text().is_none_or(|text| text.origin().is_some());
    });
    if let ([(name, shown)], true) = (&result.shown[..], is_source) {
        let shown = place(shown.clone(), name);
        site.run.record(|record| record.recorder.keep_sources(&shown.clone().into()));
        evidence.add_text(name, shown);
    }
}

struct Caller<'a> {
    step: &'a Step<'a>,
    brief: Brief<'a>,
    offered: &'a [ToolId],
    evidence: &'a Evidence,
}

impl Caller<'_> {
    fn tool(&self, call: &ToolCall) -> Option<ToolId> {
        self.offered.iter().copied().find(|id| self.step.site.run.ir()[*id].name == call.name)
    }

    /// The result of a call, or what was wrong with it.
    async fn answer(
        &self,
        call: &ToolCall,
        position: usize,
    ) -> Result<Result<Value, String>, Error> {
        let outcome = match self.admit(call, position).await {
            Ok((id, arguments)) => {
                let result =
                    self.step.site.call_tool(id, &arguments, self.step.site.run.ir()[id].output);
                result.await.map(|made| unless_echoed(made.value, &arguments))
            }
            Err(why) => {
                let (tool, reason) = (call.name.clone(), why.to_string());
                self.step.site.event(|| Event::ToolRefused { tool, reason });
                Err(why)
            }
        };
        match outcome {
            Ok(value) => Ok(Ok(value)),
            Err(ToolError { fault: Fault::Rejected | Fault::Botched, message }) => Ok(Err(message)),
            Err(why) => Err(why.into_error(&call.name)),
        }
    }

    async fn admit(
        &self,
        call: &ToolCall,
        position: usize,
    ) -> Result<(ToolId, Arguments), ToolError> {
        let run = self.step.site.run;
        if position >= MOST_CALLS {
            return Err(ToolError::rejected(format!("one reply may make {MOST_CALLS} calls")));
        }
        let Some(id) = self.tool(call) else {
            let names: Vec<_> = self.offered.iter().map(|id| &*run.ir()[*id].name).collect();
            return Err(ToolError::rejected(format!("the only tools are: {}", names.join(", "))));
        };
        let faulty = |why: String| ToolError::rejected(format!("the arguments are faulty: {why}"));
        let (arguments, sentences) = (run.tool(id).signature)
            .of_model(run.module(), &run.ir()[id], &call.arguments, self.evidence)
            .map_err(|why| faulty(list(why)))?;
        self.hold_against_anchors(call, &arguments).await?;
        if !sentences.is_empty() {
            let questions: Vec<_> =
                sentences.into_iter().map(|rule| Question::of(rule, Stake::Type)).collect();
            let failed =
                self.step.site.judge(&questions, None, 1).await.map_err(ToolError::of_run)?;
            let failures: Vec<_> = failed.into_iter().map(|(_, failure)| failure).collect();
            if !failures.is_empty() {
                return Err(faulty(summarise(&failures)));
            }
        }
        Ok((id, arguments))
    }

    async fn hold_against_anchors(
        &self,
        call: &ToolCall,
        arguments: &Arguments,
    ) -> Result<(), ToolError> {
        let written = Value::Extern(Arc::new(arguments.clone().into()), Standing::Plain);
        let breaches =
            self.step.rejections(&written, Some(self.brief)).await.map_err(ToolError::of_run)?;
        if !self.step.tolerates(&breaches) {
            let why = summarise(&breaches);
            return Err(ToolError::rejected(format!("the arguments break a rule: {why}")));
        }
        if !breaches.is_empty() {
            let (tool, why) = (&call.name, summarise(&breaches));
            self.step
                .site
                .warn(format!("called the tool {tool} with arguments that failed: {why}"));
        }
        Ok(())
    }
}

/// A text that only repeats an argument is still the model's own, and so no source.
fn unless_echoed(value: Value, arguments: &Arguments) -> Value {
    let written = || arguments.values().filter_map(|argument| argument.as_str());
    match value {
        Value::Text(text) if written().any(|words| words.contains(text.as_str().trim())) => {
            Text::from(text.shared().clone()).tainted(text.standing()).into()
        }
        value => value,
    }
}
