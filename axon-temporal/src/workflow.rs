//! The one workflow. It drives a walk, and turns what that asks for into activities and timers.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axon_runtime::remote::{Advance, Need, Request, Service, Walk, Walked};
use axon_runtime::{Error, ErrorKind};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde_json::Value as Json;
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityExecutionError, ActivityOptions, ApplicationFailure, TimerOptions,
    WorkflowCancellationToken, WorkflowContext, WorkflowResult, WorkflowTermination,
};
use tokio::sync::oneshot;

use crate::activity::Steps;
use crate::parcel::{FOLDER_ADVICE, Parcel, Post};

/// A worker that is silent for this long is lost.
const SILENCE: Duration = Duration::from_secs(15);
/// A step may wait for a person, and its model and tools have timeouts of their own.
const LONGEST_STEP: Duration = Duration::from_secs(30 * 24 * 3600);
const WORKERS_TRIED: u32 = 5;

/// Temporal allows 2,000 activities at once, and 4 MiB in the message that starts them.
const MOST_AT_ONCE: usize = 500;
const MOST_BYTES_AT_ONCE: usize = 3_000_000;
/// It ends a history at 51,200 events or 50 MB, and an activity makes up to six events.
const MOST_TASKS: usize = 8_000;
const MOST_BYTES: usize = 40_000_000;

/// What the caller gets: the walk's outcome, or why there is none.
pub type Ending = Result<Parcel, Error>;

#[workflow]
#[derive(Clone)]
pub struct AxonFlow {
    pub service: Service,
    pub post: Post,
}

#[workflow_methods(factory_only)]
impl AxonFlow {
    #[run]
    pub async fn run(context: &mut WorkflowContext<Self>, job: Parcel) -> WorkflowResult<Ending> {
        let Self { service, post } = context.state(Self::clone);
        let context = &*context;
        let walked = async {
            let (bytes, walk) = (job.bytes(), service.walk(post.unpack(job)?)?);
            let (queued, started) = Default::default();
            let mut driver =
                Driver { context, post: &post, walk, queued, started, tasks: 0, bytes };
            let mut cancelled = pin!(context.cancelled());
            Ok(poll_fn(|task| match cancelled.poll_unpin(task) {
                Poll::Ready(_) => Poll::Ready(None),
                Poll::Pending => driver.poll(task).map(Some),
            })
            .await)
        };
        let (ending, error) = match walked.await {
            Ok(None) => return Err(WorkflowTermination::cancelled()),
            Ok(Some(Walked { outcome, error })) => (post.pack(outcome, "the flow's result"), error),
            Err(error) => (Err(error), None),
        };
        // A flow that failed shows as a workflow that failed, with the ending as its details.
        match error.or_else(|| ending.as_ref().err().cloned()) {
            None => Ok(ending),
            Some(error) => {
                let failure = ApplicationFailure::builder(error).non_retryable(true);
                Err(failure.details(ending).build().into())
            }
        }
    }
}

type Answer = oneshot::Sender<Result<Json, Error>>;

struct Driver<'a> {
    context: &'a WorkflowContext<AxonFlow>,
    post: &'a Post,
    walk: Walk,
    queued: VecDeque<Queued>,
    started: Vec<Started<'a>>,
    /// In the history so far.
    tasks: usize,
    bytes: usize,
}

struct Queued {
    name: String,
    task: Parcel,
    bytes: usize,
    is_repeatable: bool,
    answer: Answer,
}

struct Started<'a> {
    /// Gives `None` for a timer.
    work: LocalBoxFuture<'a, Option<Ending>>,
    cancel: WorkflowCancellationToken,
    bytes: usize,
    answer: Answer,
}

impl Driver<'_> {
    /// Everything here goes in a fixed order, so that a replay gives the same commands.
    fn poll(&mut self, task: &mut Context<'_>) -> Poll<Walked> {
        loop {
            let mut has_answered = false;
            match self.walk.advance() {
                Advance::Done(walked) => return Poll::Ready(walked),
                Advance::Waiting(requests) => {
                    requests.into_iter().for_each(|request| has_answered |= !self.accept(request));
                }
            }
            for unwanted in self.started.extract_if(.., |started| started.answer.is_closed()) {
                unwanted.cancel.cancel();
            }
            self.queued.retain(|queued| !queued.answer.is_closed());
            while let Some(queued) = self.next_with_room() {
                has_answered |= !self.start(queued);
            }
            for mut started in std::mem::take(&mut self.started) {
                let Poll::Ready(ending) = started.work.poll_unpin(task) else {
                    self.started.push(started);
                    continue;
                };
                let report = ending.map_or(Ok(Json::Null), |ending| {
                    let report = ending?;
                    self.bytes += report.bytes();
                    self.post.unpack(report)
                });
                _ = started.answer.send(report);
                has_answered = true;
            }
            if !has_answered {
                return Poll::Pending;
            }
        }
    }

    /// Starts a timer or queues a task. `false` if it has answered with an error instead.
    fn accept(&mut self, Request { need, answer }: Request) -> bool {
        match need {
            Need::Sleep(time) => {
                let cancel = self.context.cancellation_token().child_token();
                let options = TimerOptions::builder(time).cancellation_token(cancel.clone());
                let work = self.context.timer(options.build()).map(|_| None).boxed_local();
                self.tasks += 1;
                self.started.push(Started { work, cancel, bytes: 0, answer });
            }
            Need::Task { name, task, is_repeatable } => {
                let task = match self.post.pack(task, "the step's inputs") {
                    Ok(task) => task,
                    Err(error) => return refuse(answer, error),
                };
                self.queued.push_back(Queued {
                    name,
                    bytes: task.bytes(),
                    task,
                    is_repeatable,
                    answer,
                });
            }
        }
        true
    }

    fn next_with_room(&mut self) -> Option<Queued> {
        let bytes: usize = self.started.iter().map(|started| started.bytes).sum();
        let has_room = self.started.len() < MOST_AT_ONCE;
        self.queued.pop_front_if(|next| has_room && bytes + next.bytes <= MOST_BYTES_AT_ONCE)
    }

    /// `false` if it has answered with an error instead.
    fn start(&mut self, Queued { name, task, bytes, is_repeatable, answer }: Queued) -> bool {
        self.tasks += 1;
        self.bytes += bytes;
        if self.tasks > MOST_TASKS || self.bytes > MOST_BYTES {
            let message = format!(
                "the run has outgrown a Temporal history, at {MOST_TASKS} steps or {MOST_BYTES} \
                 bytes; split it into the rows of a batch or, for large values, {FOLDER_ADVICE}"
            );
            return refuse(answer, Error::new(ErrorKind::BudgetSpent, message));
        }
        let cancel = self.context.cancellation_token().child_token();
        let attempts = if is_repeatable { WORKERS_TRIED } else { 1 };
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST_STEP)
            .heartbeat_timeout(SILENCE)
            .retry_policy(RetryPolicy::builder().maximum_attempts(attempts).build())
            .cancellation_token(cancel.clone())
            .summary(name.chars().take(60).collect::<String>())
            .build();
        let activity = self.context.execute_activity(Steps::perform, task, options);
        let work = activity
            .map(move |ended| Some(ended.unwrap_or_else(|why| Err(lost(&why, is_repeatable)))));
        self.started.push(Started { work: work.boxed_local(), cancel, bytes, answer });
        true
    }
}

fn refuse(answer: Answer, error: Error) -> bool {
    _ = answer.send(Err(error));
    false
}

fn lost(why: &ActivityExecutionError, is_repeatable: bool) -> Error {
    if is_repeatable {
        let message = format!("{WORKERS_TRIED} workers in turn did not finish this step: {why}");
        return Error::new(ErrorKind::Timeout, message);
    }
    let message = format!(
        "its worker was lost, so a call of a tool that changes something may or may not have taken \
         effect, and the step is not run again: {why}"
    );
    Error::new(ErrorKind::EffectNotRepeated, message)
}
