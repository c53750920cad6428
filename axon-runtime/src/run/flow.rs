//! Runs a flow from outside: its arguments, its binding, and what happens if it fails.

use axon_core::ir::{self, Action, Binding, FlowId, GraphId, OnFailure, Retry};
use axon_core::value::Value;
use futures_util::future::{Either, select};
use tracing::Instrument;

use super::graph::Scope;
use super::site::Site;
use super::{Run, exhaustion, preflight};
use crate::check::arguments::{self, Receiver};
use crate::trace::Event;
use crate::{Error, ErrorKind, Failure, StepId};

impl Run {
    /// The result of a flow for the caller's arguments, one for each parameter.
    pub async fn flow(
        &self,
        id: FlowId,
        binding: &Binding,
        args: Vec<Value>,
    ) -> Result<Value, Error> {
        let flow = &self.ir()[id];
        let scope =
            Scope { run: self, flow, binding, within: "", gives_result: true, feedback: &[] };
        self.file_alone(flow, &args);
        let work = async {
            #[cfg(feature = "remote")]
            if let Some(remote) = self.settings().remote.as_ref().filter(|_| !self.is_preview()) {
                return Box::pin(self.remotely(&**remote, id, binding, args)).await;
            }
            let here = std::pin::pin!(self.in_time(scope.outermost(&args)));
            self.until_stopped(here).await
        };
        let span = tracing::info_span!("flow", otel.name = &*flow.name, axon.flow = &*flow.name);
        work.instrument(span).await.map_err(|error| {
            let mut error = error.at(&flow.name, "");
            error.0.usage = self.usage();
            scope.site().event(|| Event::FlowFailed { error: error.to_string() });
            error
        })
    }

    /// Fails work, or does not begin it, once the executor's signal to stop has come.
    pub(super) async fn until_stopped<T>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Unpin,
    ) -> Result<T, Error> {
        let Some(signal) = self.settings().stop.clone() else { return work.await };
        match select(signal, work).await {
            Either::Left(_) => Err(Error::new(ErrorKind::Stopped, "the run was stopped")),
            Either::Right((outcome, _)) => outcome,
        }
    }

    /// Fails work that outlasts the run's deadline. Of nested waits the innermost fails first, so
    /// the error names the step that was late.
    pub(super) async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let mut work = std::pin::pin!(work);
        let Some(deadline) = self.deadline else { return work.await };
        Box::pin(tokio::time::timeout_at(deadline, &mut work)).await.unwrap_or_else(|_| {
            let limit = self.settings().deadline.unwrap_or_default();
            Err(Error::new(ErrorKind::Timeout, format!("the run passed its deadline of {limit:?}")))
        })
    }
}

async fn receive(site: &Site<'_>, flow: &ir::Flow, args: &[Value]) -> Result<Vec<Value>, Error> {
    let receiver = Receiver { program: site.run.ir(), is_source: true };
    let limit = site.run.settings().limits.input_bytes;
    let mut received = Vec::with_capacity(args.len());
    for (param, value) in flow.params.iter().zip(args) {
        let size = arguments::size(value);
        if size > limit {
            let message = format!("`{}` has {size} bytes, and the limit is {limit}", param.name);
            return Err(Error::new(ErrorKind::Input, message));
        }
        let value = receiver
            .receive(value, param.ty, &param.name)
            .map_err(|why| arguments::refused([why]))?;
        let mut failures = site.check_type(&value, param.ty).await?;
        if !failures.is_empty() {
            for Failure { path, .. } in &mut failures {
                let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
                *path = format!("{}{dot}{path}", param.name);
            }
            return Err(Error::failed(ErrorKind::Input, failures));
        }
        site.run.record(|record| record.recorder.keep_sources(&value));
        received.push(value);
    }
    Ok(received)
}

impl<'a> Scope<'a> {
    /// The flow as a whole.
    fn site(&self) -> Site<'a> {
        let id =
            StepId { flow: self.flow.name.clone(), name: "".into(), within: self.within.into() };
        Site { run: self.run, id, persona: self.binding.persona, effort: self.binding.effort }
    }

    /// Runs the flow that the caller called.
    async fn outermost(self, args: &[Value]) -> Result<Value, Error> {
        let Self { run, flow, binding, .. } = self;
        preflight::check(run, flow.graph, binding).await?;
        let site = self.site();
        let args = receive(&site, flow, args).await?;
        if binding.context.is_none_or(|id| run.ir()[id].memory.is_none()) {
            return self.call(flow.graph, args).await;
        }
        let value = self.call(flow.graph, args.clone()).await?;
        let added = Box::pin(site.add_to_history(flow, &args, &value)).await;
        // The result was paid for, so it outweighs the history.
        if let Err(why) = added {
            site.warn(format!("this run will not be remembered: {why}"));
        }
        Ok(value)
    }

    /// Runs the flow's body under its `on_failure`.
    pub async fn call(self, body: GraphId, args: Vec<Value>) -> Result<Value, Error> {
        match &self.binding.on_failure {
            Some(policy) if !self.run.is_preview() => {
                Box::pin(self.guarded(body, args, policy)).await
            }
            _ => self.once(body, args).await,
        }
    }

    async fn once(self, body: GraphId, args: Vec<Value>) -> Result<Value, Error> {
        Ok(self.walk(body, args).await?.pop().unwrap_or_default())
    }

    async fn guarded(
        self,
        body: GraphId,
        args: Vec<Value>,
        policy: &OnFailure,
    ) -> Result<Value, Error> {
        let site = self.site();
        let once = |on_exhaustion| Retry { max_attempts: 1, on_exhaustion, ..Retry::DEFAULT };
        let policy = match policy {
            OnFailure::Retry(policy) => policy.clone(),
            OnFailure::Raise(name) => once(Action::Raise(name.clone())),
            OnFailure::Log => once(Action::Log),
            OnFailure::Escalate => once(Action::Escalate),
        };
        let changes = self.run.state().changes;
        let mut failures = self.feedback.to_vec();
        let mut attempt = 1;
        let error = loop {
            let error = match (Scope { feedback: &failures, ..self }).once(body, args.clone()).await
            {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            if attempt >= policy.max_attempts
                || !may_mend(&error)
                || self.run.state().changes != changes
            {
                break error;
            }
            attempt += 1;
            let cause = [Failure::new(ErrorKind::Validation, error.to_string())];
            site.wait_to_retry(&policy, attempt, &cause).await;
            failures.clear();
            if policy.pass_failure_context {
                failures.extend_from_slice(error.failures());
            }
        };
        // A flow that failed has no value to keep, so `warn` and `log` go on to fail.
        match &policy.on_exhaustion {
            Action::Warn => site.warn(error.to_string()),
            Action::Log => {
                tracing::error!(flow = &*self.flow.name, "{error}");
                site.event(|| Event::Log { message: error.to_string() });
            }
            // A value in its place would hide a stale recording, a model that was never set up, or
            // what a journal has to report.
            Action::Fallback(_) if is_setup(&error) => {}
            action => {
                return exhaustion::rescue(&site, action, self.flow.output, None, error).await;
            }
        }
        Err(error)
    }
}

fn is_setup(error: &Error) -> bool {
    use ErrorKind::{EffectNotRepeated, Model, Setup, Storage};
    matches!(
        error.kind(),
        Setup | Storage | EffectNotRepeated | Model(crate::model::ModelFault::Setup)
    )
}

/// Whether the same work might succeed if it were done again. A declined answer is never retried.
pub(super) fn may_mend(error: &Error) -> bool {
    use crate::model::ModelFault::{BadResponse, RateLimited, Timeout, Unavailable};
    use ErrorKind::*;
    matches!(
        error.kind(),
        Validation
            | Confidence
            | AnchorBreach
            | RefineExhausted
            | CutOff
            | Tool
            | Evaluation
            | Model(RateLimited | Unavailable | BadResponse | Timeout)
    )
}
