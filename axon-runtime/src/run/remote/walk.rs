//! The walk of a job's graph. Given the same answers in the same order, it makes the same requests.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use axon_core::ir::{FlowId, Op};
use axon_core::value::Value;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::sync::oneshot;

use super::super::finished::Finished;
use super::super::judge::Question;
use super::super::site::Site;
use super::super::step::Step;
use super::super::{Mode, Run};
use super::Service;
use super::messages::{
    Decision, Job, Outcome, Report, StepWork, Task, Terms, Verdicts, Work, decode, encode,
    restore_all, store_all,
};
use crate::journal::definition::define;
use crate::memory::StoredValue;
use crate::{Error, ErrorKind, Escalation, Resolution, StepResult};

/// A job in progress. It needs no async runtime, and moves only when it is told to.
pub struct Walk {
    work: BoxFuture<'static, Walked>,
    requests: mpsc::Receiver<Request>,
}

/// How far a walk came.
pub enum Advance {
    /// It waits for answers to these new requests, and to any earlier ones.
    Waiting(Vec<Request>),
    /// It is over.
    Done(Walked),
}

/// The end of a walk.
pub struct Walked {
    /// For [`Remote::outcome`](super::Remote::outcome).
    pub outcome: Json,
    /// Why the flow failed, if it did.
    pub error: Option<Error>,
}

/// Something that a walk cannot do itself.
pub struct Request {
    /// What it is.
    pub need: Need,
    /// Takes what [`Service::perform`] gave, or anything after a sleep. It closes if the walk no
    /// longer cares.
    pub answer: oneshot::Sender<Result<Json, Error>>,
}

/// The kinds of request.
pub enum Need {
    /// A task for [`Service::perform`].
    Task {
        /// The step that it is for.
        name: String,
        /// The task.
        task: Json,
        /// Whether it may be performed again if its worker is lost.
        is_repeatable: bool,
    },
    /// A wait.
    Sleep(Duration),
}

/// Where a walk's run puts its requests.
pub(crate) struct Outbox {
    terms: Terms,
    requests: mpsc::Sender<Request>,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Service {
    /// Begins the walk of a job.
    pub fn walk(&self, job: Json) -> Result<Walk, Error> {
        let Job { terms, args, is_traced } = decode(job)?;
        let (sender, requests) = mpsc::channel();
        // An observer would hear of each step again at every replay.
        let executor = terms.apply(&self.executor).on_progress(|_| {});
        let mode = if is_traced { Mode::Traced } else { Mode::Plain };
        let mut run = Run::new(executor, self.program.clone(), mode);
        run.outbox = Some(Box::new(Outbox { terms: terms.clone(), requests: sender }));
        let args = restore_all(args)?;
        let work = async move {
            let result = run.flow(terms.flow, &terms.binding, args).await;
            Walked { error: result.as_ref().err().cloned(), outcome: encode(&run.outcome(result)) }
        };
        // Tokio would otherwise pause it at points that depend on what else the thread has done.
        Ok(Walk { work: Box::pin(tokio::task::coop::unconstrained(work)), requests })
    }
}

impl Walk {
    /// Goes as far as the answers so far allow.
    pub fn advance(&mut self) -> Advance {
        let woken = Arc::new(Woken(true.into()));
        let waker = Waker::from(woken.clone());
        while woken.0.swap(false, Relaxed) {
            if let Poll::Ready(walked) = self.work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return Advance::Done(walked);
            }
        }
        Advance::Waiting(self.requests.try_iter().collect())
    }
}

impl Run {
    fn outcome(&self, result: Result<Value, Error>) -> Outcome {
        let mut steps = Vec::new();
        self.record(|record| {
            let finished =
                |result: &StepResult| (result.step.clone(), Finished::new(result, Vec::new()));
            steps.extend(record.steps.iter().map(finished));
        });
        let mut effects: Vec<_> =
            self.state().journaling.effects.values().flatten().cloned().collect();
        effects.sort_unstable();
        let warnings =
            self.take_warnings().into_iter().map(|one| (one.step, one.message)).collect();
        let result = result.map(|value| StoredValue::with_files(&value));
        Outcome { result, usage: self.usage(), warnings, effects, steps }
    }
}

impl Outbox {
    async fn ask(&self, need: Need) -> Result<Json, Error> {
        let (answer, answered) = oneshot::channel();
        _ = self.requests.send(Request { need, answer });
        answered
            .await
            .unwrap_or_else(|_| Err(Error::new(ErrorKind::Stopped, "the run was stopped")))
    }

    pub(in crate::run) async fn sleep(&self, time: Duration) {
        _ = self.ask(Need::Sleep(time)).await;
    }

    /// Has a worker do some work, and takes over what that did to the state of the run.
    async fn send<T: DeserializeOwned>(
        &self,
        site: &Site<'_>,
        work: Work,
        may_have_effects: bool,
    ) -> Result<T, Error> {
        let Site { run, id, persona, effort } = site;
        let (terms, spent) = (self.terms.clone(), run.usage());
        let task =
            Task { terms, spent, site: id.clone(), persona: *persona, effort: *effort, work };
        // Until the report comes, it must be assumed that something has changed.
        if may_have_effects {
            let mut state = run.state();
            state.changes += 1;
            state.journaling.effects.insert(id.clone(), vec![format!("a tool in step {id}")]);
        }
        let need = Need::Task {
            name: id.to_string(),
            task: encode(&task),
            is_repeatable: !may_have_effects,
        };
        let report: Report = decode(self.ask(need).await?)?;
        report.warnings.into_iter().for_each(|warning| site.warn(warning));
        let mut state = run.state();
        state.usage += report.usage;
        state.judged.extend(report.judged);
        state.changes = state.changes + report.changes - u64::from(may_have_effects);
        if may_have_effects {
            state.journaling.effects.insert(id.clone(), report.effects);
        }
        decode(report.result?)
    }

    pub(in crate::run) async fn step(&self, step: &Step<'_>) -> Result<StepResult, Error> {
        if matches!(step.node.op, Op::Compute(_) | Op::Apply(_) | Op::Loop(_)) {
            return step.attempts().await;
        }
        let (run, scope) = (step.site.run, step.frame.scope);
        let read = define(run.module(), &(&step.node.op, &step.node.gates)).slots.into_iter();
        let slots =
            read.filter_map(|slot| Some((slot, StoredValue::with_files(&step.frame.get(slot)?))));
        let work = Work::Step(StepWork {
            flow: run
                .ir()
                .flows
                .element_offset(scope.flow)
                .map_or(self.terms.flow, |at| FlowId(at as u32)),
            graph: step.frame.id,
            node: step.index,
            binding: scope.binding.clone(),
            feedback: scope.feedback.to_vec(),
            slots: slots.collect(),
        });
        Ok(self.send::<Finished>(&step.site, work, step.may_have_effects()).await?.open()?.0)
    }

    pub(in crate::run) async fn judge(
        &self,
        site: &Site<'_>,
        questions: &[&Question],
    ) -> Result<Verdicts, Error> {
        if questions.is_empty() {
            return Ok(Vec::new());
        }
        let sent = questions.iter().map(|Question { sentence, stake }| {
            let subject = StoredValue::with_files(&sentence.subject);
            (sentence.rule.clone(), subject, sentence.path.clone(), stake.clone())
        });
        self.send(site, Work::Judge(sent.collect()), false).await
    }

    pub(in crate::run) async fn escalate(
        &self,
        site: &Site<'_>,
        case: Escalation,
    ) -> Option<Resolution> {
        let value = case.value.as_ref().map(StoredValue::with_files);
        let decision = self.send(site, Work::Escalate { value, error: case.error }, false).await;
        let resolution = decision.and_then(|decision: Option<Decision>| {
            Ok(match decision {
                None => None,
                Some(Decision::Accept) => Some(Resolution::Accept),
                Some(Decision::Replace(value)) => Some(Resolution::Replace(value.try_into()?)),
                Some(Decision::Reject(why)) => Some(Resolution::Reject(why)),
            })
        });
        resolution.unwrap_or_else(|error| Some(Resolution::Reject(error.message().to_owned())))
    }

    pub(in crate::run) async fn add_to_history(
        &self,
        site: &Site<'_>,
        args: &[Value],
        value: &Value,
    ) -> Result<(), Error> {
        let work =
            Work::AddToHistory { args: store_all(args), value: StoredValue::with_files(value) };
        self.send(site, work, false).await
    }
}
