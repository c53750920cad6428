//! One run of a flow.
//!
//! `flow` checks the arguments, `graph` starts each node when its inputs are ready, and `step`
//! takes a node through its attempts: make a draft, check it (`verdict`), then accept or retry.

mod anchors;
mod ask;
mod decline;
mod draft;
mod equipment;
mod exhaustion;
#[cfg(feature = "sqlite")]
mod finished;
mod flow;
mod graph;
mod history;
#[cfg(feature = "sqlite")]
mod journal;
mod judge;
mod memory;
#[cfg(not(feature = "sqlite"))]
mod no_journal;
mod partials;
mod placeholder;
mod preflight;
#[cfg(feature = "remote")]
pub mod remote;
mod site;
mod span;
mod step;
mod tool;
mod tool_anchors;
mod tool_round;
mod units;
mod verdict;
mod weave;

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use axon_core::ir;
use serde_json::Value as Json;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;

use self::equipment::Equipment;
use crate::executor::Settings;
use crate::memory::InMemoryBackend;
use crate::model::{ModelRequest, Usage};
use crate::program::Module;
use crate::trace::Recorder;
use crate::{Error, Executor, Program, Progress, StepId, StepResult, Trace, Traced, Warning};

#[cfg(feature = "sqlite")]
pub(crate) use journal::Definitions;
pub(crate) use judge::{REASON_KEY, VERDICT_KEY};
pub(crate) use preflight::Needs;

/// What a run keeps and reports besides its value.
pub(crate) enum Mode {
    Plain,
    Traced,
    /// Traced, with news as it happens.
    Streamed(Listener),
    /// No model, tool or memory is called; the requests are kept.
    Preview,
}

pub(crate) struct Listener {
    pub sender: UnboundedSender<News>,
    /// Whether steps under an anchor show partial values.
    pub under_anchors: bool,
}

pub(crate) enum News {
    Progress(Progress),
    Partial { step: StepId, json: Json, is_result: bool },
    Withdrawn(StepId),
}

pub(crate) struct Run {
    executor: Executor,
    program: Program,
    mode: Mode,
    deadline: Option<Instant>,
    equipment: OnceLock<Equipment>,
    /// What the `run` statements of one program share, in place of a session.
    sitting: Option<InMemoryBackend>,
    /// Present if the run only walks the graph, and has workers do all else.
    #[cfg(feature = "remote")]
    outbox: Option<Box<remote::Outbox>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    usage: Usage,
    /// How many changes to a memory or through a tool have begun. Nothing is rerun past one.
    changes: u64,
    /// Present if the run is traced.
    record: Option<Box<Record>>,
    previews: Vec<ModelRequest>,
    warnings: Vec<Warning>,
    #[cfg(feature = "sqlite")]
    journaling: journal::Journaling,
    /// The digest of each value and type's sentence that has passed. A value is judged once,
    /// however often it is converted.
    judged: HashSet<String>,
    unanswered: HashMap<StepId, decline::Unanswered>,
}

struct Record {
    recorder: Recorder,
    steps: Vec<StepResult>,
    /// The seed of each step's accepted reply, for the audit row of a weave.
    seeds: HashMap<StepId, u64>,
}

/// What a run that has ended leaves behind.
#[derive(Default)]
struct Remains {
    trace: Trace,
    usage: Usage,
    steps: Vec<StepResult>,
    warnings: Vec<Warning>,
}

impl Run {
    pub fn new(executor: Executor, program: Program, mode: Mode) -> Self {
        let settings = executor.settings();
        let record = matches!(mode, Mode::Traced | Mode::Streamed(_)).then(|| {
            let recorder = Recorder::new(settings.model.name());
            Box::new(Record { recorder, steps: Vec::new(), seeds: HashMap::new() })
        });
        let deadline = settings.deadline.and_then(|limit| Instant::now().checked_add(limit));
        let state = Mutex::new(State { record, ..State::default() });
        Self {
            executor,
            program,
            mode,
            deadline,
            equipment: OnceLock::new(),
            sitting: None,
            #[cfg(feature = "remote")]
            outbox: None,
            state,
        }
    }

    pub fn usage(&self) -> Usage {
        self.state().usage
    }

    pub fn take_warnings(&self) -> Vec<Warning> {
        std::mem::take(&mut self.state().warnings)
    }

    pub fn into_previews(self) -> Vec<ModelRequest> {
        std::mem::take(&mut self.state().previews)
    }

    pub fn into_traced<T>(self, result: Result<T, Error>) -> Result<Traced<T>, Error> {
        let Remains { trace, usage, steps, warnings } = self.into_remains();
        match result {
            Ok(value) => {
                let confidence = steps.iter().filter_map(|step| step.confidence).reduce(f64::min);
                let citations = steps.iter().flat_map(|step| step.citations.clone()).collect();
                Ok(Traced { value, trace, usage, confidence, citations, warnings, steps })
            }
            Err(mut error) => {
                error.0.trace = Some(trace);
                Err(error)
            }
        }
    }

    fn into_remains(self) -> Remains {
        let State { usage, record, warnings, .. } = std::mem::take(&mut *self.state());
        let Some(record) = record else { return Remains { usage, ..Remains::default() } };
        let Record { recorder, steps, .. } = *record;
        Remains { trace: recorder.finish(), usage, steps, warnings }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn settings(&self) -> &Settings {
        self.executor.settings()
    }

    fn module(&self) -> &Module {
        self.program.module()
    }

    fn ir(&self) -> &ir::Program {
        self.program.ir()
    }

    fn is_preview(&self) -> bool {
        matches!(self.mode, Mode::Preview)
    }

    fn is_traced(&self) -> bool {
        matches!(self.mode, Mode::Traced | Mode::Streamed(_))
    }

    /// Adds to the record, if the run is traced.
    fn record(&self, add: impl FnOnce(&mut Record)) {
        if self.is_traced()
            && let Some(record) = &mut self.state().record
        {
            add(record);
        }
    }

    /// Tells the stream and the observer, if there are any.
    fn report(&self, progress: impl Fn() -> Progress) {
        if let Some(observe) = &self.settings().observer {
            observe(&progress());
        }
        if let Mode::Streamed(listener) = &self.mode {
            // A stream that has been dropped takes the run with it.
            let _ = listener.sender.send(News::Progress(progress()));
        }
    }
}
