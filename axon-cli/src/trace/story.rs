//! A trace's rows, gathered into steps and their attempts.

use std::collections::HashMap;

use axon_core::value::Citation;
use axon_lens::Belief;
use axon_runtime::model::{Purpose, Stop, Usage};
use axon_runtime::trace::{Event, Row};
use axon_runtime::{Failure, StepId, Trace};
use serde_json::Value as Json;

use crate::terminal::{count, millis};

pub struct Story<'a> {
    pub trace: &'a Trace,
    /// In the order in which they started.
    pub steps: Vec<Step<'a>>,
}

/// One execution of a step, or what happened to a flow outside its steps.
pub struct Step<'a> {
    pub id: &'a StepId,
    /// The names of the steps that it waited for.
    pub after: &'a [String],
    pub attempts: Vec<Attempt<'a>>,
    pub usage: Usage,
    pub ending: Ending<'a>,
}

pub struct Attempt<'a> {
    /// Milliseconds into the run.
    pub start: f64,
    pub end: f64,
    pub events: Vec<&'a Event>,
}

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Value(&'a Json, &'a [Citation]),
    Error(&'a str),
    /// The run ended first.
    Unfinished,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Doubtful,
    Bad,
}

impl<'a> Story<'a> {
    pub fn of(trace: &'a Trace) -> Self {
        let mut steps = Vec::new();
        let mut latest = HashMap::new();
        for row in &trace.events {
            let at = (row.timestamp - trace.start_time) * 1e3;
            if matches!(row.event, Event::StepStart { .. }) {
                latest.remove(&row.step);
            }
            let index = *latest.entry(&row.step).or_insert_with(|| {
                steps.push(Step::new(&row.step, at));
                steps.len() - 1
            });
            steps[index].add(row, at);
        }
        for step in steps.iter_mut().filter(|step| step.was_cut_short()) {
            step.attempts.last_mut().into_iter().for_each(|last| last.end = trace.duration_ms);
        }
        Self { trace, steps }
    }

    /// The flows that ran; not those that they applied.
    pub fn title(&self) -> String {
        let outermost = self.steps.iter().filter(|step| step.id.within.is_empty());
        let mut flows: Vec<_> = outermost.map(|step| &*step.id.flow).collect();
        flows.dedup();
        if flows.is_empty() { "A run with no steps".into() } else { flows.join(", ") }
    }

    /// Why each flow that failed did.
    pub fn errors(&self) -> impl Iterator<Item = &'a str> {
        self.steps.iter().filter_map(|step| match step.ending {
            Ending::Error(error) if step.is_flow() => Some(error),
            _ => None,
        })
    }

    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.steps.iter().for_each(|step| total += step.usage);
        total
    }
}

impl<'a> Step<'a> {
    fn new(id: &'a StepId, at: f64) -> Self {
        let attempts = vec![Attempt { start: at, end: at, events: Vec::new() }];
        Self { id, after: &[], attempts, usage: Usage::default(), ending: Ending::Unfinished }
    }

    fn add(&mut self, row: &'a Row, at: f64) {
        if matches!(row.event, Event::RetryAttempt { .. }) {
            self.attempts.push(Attempt { start: at, end: at, events: Vec::new() });
        }
        match &row.event {
            Event::StepStart { after } => self.after = after,
            Event::StepEnd { error: Some(error), .. } | Event::FlowFailed { error } => {
                self.ending = Ending::Error(error);
            }
            Event::StepEnd { value, citations, .. } => {
                self.ending = Ending::Value(value, citations);
            }
            Event::ModelCall { .. } => self.usage.calls += 1,
            Event::ModelResponse { usage, .. } => self.usage += Usage { calls: 0, ..*usage },
            _ => {}
        }
        if let Some(attempt) = self.attempts.last_mut() {
            attempt.end = at;
            attempt.events.push(&row.event);
        }
    }

    /// Whether these are the rows of a flow as a whole.
    pub fn is_flow(&self) -> bool {
        self.id.name.is_empty()
    }

    pub fn was_cut_short(&self) -> bool {
        matches!(self.ending, Ending::Unfinished) && !self.is_flow()
    }

    pub fn label(&self) -> String {
        if self.is_flow() { format!("flow {}", self.id.flow) } else { self.id.to_string() }
    }

    pub fn start(&self) -> f64 {
        self.attempts.first().map_or(0.0, |attempt| attempt.start)
    }

    pub fn duration(&self) -> f64 {
        self.attempts.last().map_or(0.0, |attempt| attempt.end) - self.start()
    }

    pub fn tone(&self) -> Tone {
        let warned = || {
            let mut events = self.attempts.iter().flat_map(|attempt| &attempt.events);
            events.any(|event| matches!(event, Event::Warning { .. }))
        };
        match self.ending {
            Ending::Error(_) => Tone::Bad,
            Ending::Unfinished => Tone::Plain,
            Ending::Value(..) if warned() => Tone::Doubtful,
            Ending::Value(..) => Tone::Good,
        }
    }

    pub fn citations(&self) -> &'a [Citation] {
        match self.ending {
            Ending::Value(_, citations) => citations,
            _ => &[],
        }
    }

    /// Its time, attempts and tokens.
    pub fn summary(&self) -> String {
        let mut parts = vec![millis(self.duration())];
        parts.extend((self.attempts.len() > 1).then(|| count(self.attempts.len(), "attempt")));
        parts.extend((self.usage.calls > 0).then(|| count(self.usage.total_tokens(), "token")));
        parts.extend(self.was_cut_short().then(|| "stopped before its end".into()));
        parts.join(" · ")
    }
}

impl Attempt<'_> {
    /// What the model held as it answered. A judge's words are not the step's.
    pub fn beliefs(&self) -> Vec<Belief> {
        let (mut beliefs, mut is_answer) = (Vec::new(), true);
        for event in &self.events {
            match event {
                Event::ModelCall { purpose, .. } => is_answer = *purpose == Purpose::Answer,
                Event::ModelResponse { content, .. } if is_answer => {
                    beliefs.extend(axon_lens::extract(content));
                }
                _ => {}
            }
        }
        beliefs
    }
}

impl Tone {
    pub fn mark(self) -> char {
        match self {
            Self::Plain => '·',
            Self::Good => '✓',
            Self::Doubtful => '!',
            Self::Bad => '✗',
        }
    }
}

/// An event in words: no line for one that others imply, and a line for each failure.
pub fn lines(event: &Event) -> Vec<(Tone, String)> {
    let failed = |failures: &[Failure]| {
        failures.iter().map(|failure| (Tone::Bad, failure.to_string())).collect()
    };
    let verdict = |passed| if passed { Tone::Good } else { Tone::Bad };
    let line = match event {
        Event::StepStart { .. }
        | Event::StepEnd { .. }
        | Event::FlowFailed { .. }
        | Event::AnchorCheck { .. }
        | Event::RefineStart { .. } => return Vec::new(),
        Event::RetryAttempt { wait_ms, .. } if *wait_ms <= 0.0 => return Vec::new(),
        Event::RetryAttempt { wait_ms, .. } => {
            (Tone::Plain, format!("waited {}", millis(*wait_ms)))
        }
        Event::AnchorBreach { failures, .. } | Event::ValidationFail { failures } => {
            return failed(failures);
        }
        Event::ModelCall { model, purpose, .. } => {
            (Tone::Plain, format!("prompt to {model}{}", purpose_words(*purpose)))
        }
        Event::ModelResponse { duration_ms, stop, usage, stored, .. } => {
            let (tone, what) = match stop {
                Stop::CutOff => (Tone::Bad, "cut-off reply"),
                Stop::Refused => (Tone::Bad, "refusal"),
                Stop::Finished if *stored => (Tone::Plain, "stored reply"),
                Stop::Finished => (Tone::Plain, "reply"),
            };
            let (time, tokens) = (millis(*duration_ms), crate::terminal::tokens(*usage));
            (tone, format!("{what} in {time} · {tokens}"))
        }
        Event::AnchorPass { anchor } => (Tone::Good, format!("anchor {anchor}")),
        Event::ValidationPass { repairs } if repairs.is_empty() => (Tone::Good, "valid".into()),
        Event::ValidationPass { repairs } => {
            (Tone::Good, format!("valid, with repairs: {}", repairs.join("; ")))
        }
        Event::ConfidenceCheck { confidence, floor, passed } => {
            let reported = confidence.map_or("not reported".into(), |value| value.to_string());
            (verdict(*passed), format!("confidence {reported}, floor {floor}"))
        }
        Event::ToolCall { tool, arguments } => (Tone::Plain, format!("use {tool} {arguments}")),
        Event::ToolResult { tool, error: Some(error), .. }
        | Event::ToolRefused { tool, reason: error } => (Tone::Bad, format!("{tool}: {error}")),
        Event::ToolResult { tool, stub: true, .. } => {
            (Tone::Doubtful, format!("a stub answered for {tool}"))
        }
        Event::ToolResult { tool, duration_ms, .. } => {
            (Tone::Plain, format!("{tool} answered in {}", millis(*duration_ms)))
        }
        Event::MemoryRead { memory, query, entries } => {
            (Tone::Plain, format!("recalled {entries} from {memory} for {query:?}"))
        }
        Event::MemoryWrite { memory, entries } => {
            (Tone::Plain, format!("remembered {entries} in {memory}"))
        }
        Event::Strategy { name, template_version, depth } => {
            (Tone::Plain, format!("reason {name} · template {template_version} · depth {depth}"))
        }
        Event::WeaveComposed { audit, sources, rule, conflicts } => {
            let names: Vec<_> = sources.iter().map(|source| &*source.name).collect();
            let composed = (Tone::Plain, format!("{audit} from {} · {rule}", names.join(", ")));
            let conflicts = conflicts.iter().map(|conflict| {
                let sides = (conflict.positions.iter())
                    .map(|side| format!("; {}: {}", side.sources.join(", "), side.claim));
                (
                    Tone::Doubtful,
                    format!("conflict: {}{}", conflict.topic, String::from_iter(sides)),
                )
            });
            return [composed].into_iter().chain(conflicts).collect();
        }
        Event::Declined { reason } => (Tone::Doubtful, format!("declined: {reason}")),
        Event::Warning { message } => (Tone::Doubtful, message.clone()),
        Event::Log { message } => (Tone::Plain, message.clone()),
        Event::Escalation { resolution } => (Tone::Doubtful, format!("escalated: {resolution}")),
        other => (Tone::Plain, serde_json::to_string(other).unwrap_or_default()),
    };
    vec![line]
}

/// What follows a call's description, unless it is for the step's answer.
pub fn purpose_words(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Answer => "",
        Purpose::Tally => ", to tally the sources",
        Purpose::Judge => ", to judge the answer",
    }
}

/// What a tool gave, or what a model said with its calls of tools.
pub fn reply_text(event: &Event) -> Option<String> {
    if let Event::ToolResult { result, error: None, .. } = event {
        return Some(result.as_str().map_or_else(|| format!("{result:#}"), str::to_owned));
    }
    let Event::ModelResponse { content, tool_calls, .. } = event else { return None };
    let calls = tool_calls.iter().map(|call| format!("{}({})", call.name, call.arguments));
    let text = (!content.is_empty()).then(|| content.clone());
    Some(text.into_iter().chain(calls).collect::<Vec<_>>().join("\n"))
}
