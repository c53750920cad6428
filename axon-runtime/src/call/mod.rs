//! A call of a flow, and the options that it takes before it is awaited.

mod batch;
mod stream;

use std::pin::Pin;
use std::task::{Context, Poll};

use axon_core::value::Value;
use futures_util::future::BoxFuture;
use serde_json::Value as Json;

use crate::model::ModelRequest;
use crate::run::{Mode, Run};
use crate::typed::glue::Bridge;
use crate::{Error, ErrorKind, Executor, Flow, Traced, Typed};

pub use batch::{Batch, Row, batch};
pub use stream::{Partial, Update, Updates};

/// A call of a flow that gives a `T`. It does nothing until it is awaited, and dropping it cancels
/// the requests in flight.
///
/// `P` is the type of its partial values.
#[must_use = "a flow runs only when its call is awaited"]
pub struct Call<T, P = <T as Typed>::Partial> {
    /// Taken when the call starts.
    job: Option<Job<T>>,
    running: Option<BoxFuture<'static, Result<T, Error>>>,
    partial: fn(&Json) -> Option<P>,
}

struct Job<T> {
    flow: Flow,
    arguments: Result<Vec<Value>, Error>,
    executor: Option<Executor>,
    finish: fn(&Value) -> Option<T>,
}

impl<T: Typed> Call<T> {
    pub(crate) fn with_arguments(flow: Flow, arguments: Result<Vec<Value>, Error>) -> Self {
        Self::new(flow, arguments, T::from_value, T::partial)
    }
}

impl<T: Send + 'static, P> Call<T, P> {
    /// For generated code: a call with one argument for each parameter.
    #[doc(hidden)]
    pub fn generated<B: Bridge<Rust = T, Partial = P>>(flow: &Flow, arguments: &[Value]) -> Self {
        Self::new(flow.clone(), Ok(arguments.to_vec()), B::from_value, B::partial)
    }

    fn new(
        flow: Flow,
        arguments: Result<Vec<Value>, Error>,
        finish: fn(&Value) -> Option<T>,
        partial: fn(&Json) -> Option<P>,
    ) -> Self {
        // The scope is read now, so that a call which is then spawned keeps its tenant.
        let job = Job { flow, arguments, executor: Executor::scoped(), finish };
        Self { job: Some(job), running: None, partial }
    }

    /// Runs on this executor.
    pub fn on(mut self, executor: &Executor) -> Self {
        if let Some(job) = &mut self.job {
            job.executor = Some(executor.clone());
        }
        self
    }

    /// Gives the value with its trace, usage, confidence and citations. If the run fails, the
    /// error has the trace.
    pub fn traced(self) -> impl Future<Output = Result<Traced<T>, Error>> + Send + use<T, P> {
        let job = self.into_job();
        async move { job?.traced(Mode::Traced).await }
    }

    /// Gives the steps' progress and partial values as they come, and then the value.
    pub fn stream(self) -> Updates<T, P> {
        let partial = self.partial;
        Updates::new(self.into_job(), partial)
    }

    /// Gives each step's first request without calling a model, a tool or a memory. Every branch
    /// is shown, and a placeholder stands for each value that only a real run could give.
    pub fn preview(
        self,
    ) -> impl Future<Output = Result<Vec<ModelRequest>, Error>> + Send + use<T, P> {
        let job = self.into_job();
        async move {
            let mut job = job?;
            // A preview needs no model, so it needs no key either.
            let unused = || Executor::new(crate::testing::Script::new());
            job.executor = job.executor.or_else(|| Executor::ambient(|| Err(started())).ok());
            job.executor.get_or_insert_with(unused);
            let (run, arguments) = job.prepare(Mode::Preview)?;
            run.flow(job.flow.id, &job.flow.ir().binding, arguments).await?;
            Ok(run.into_previews())
        }
    }

    fn into_job(self) -> Result<Job<T>, Error> {
        self.job.ok_or_else(started)
    }
}

fn started() -> Error {
    Error::new(ErrorKind::Setup, "the call has already been started")
}

impl<T> Job<T> {
    fn prepare(&mut self, mode: Mode) -> Result<(Run, Vec<Value>), Error> {
        let last_resort = self.flow.program.module().last_resort;
        let executor = self.executor.take().map_or_else(|| Executor::ambient(last_resort), Ok);
        let arguments = std::mem::replace(&mut self.arguments, Ok(Vec::new()));
        let prepared = arguments.and_then(|arguments| Ok((executor?, arguments)));
        let (executor, arguments) = prepared.map_err(|error| error.at(self.flow.name(), ""))?;
        Ok((Run::new(executor, self.flow.program.clone(), mode), arguments))
    }

    async fn value(&self, run: &Run, arguments: Vec<Value>) -> Result<T, Error> {
        let value = run.flow(self.flow.id, &self.flow.ir().binding, arguments).await?;
        (self.finish)(&value).ok_or_else(|| {
            let message = "the result does not fit its Rust type";
            let mut error = Error::new(ErrorKind::Validation, message).at(self.flow.name(), "");
            error.0.usage = run.usage();
            error
        })
    }

    async fn plain(mut self) -> Result<T, Error> {
        let (run, arguments) = self.prepare(Mode::Plain)?;
        self.value(&run, arguments).await
    }

    async fn traced(mut self, mode: Mode) -> Result<Traced<T>, Error> {
        let (run, arguments) = self.prepare(mode)?;
        let result = self.value(&run, arguments).await;
        run.into_traced(result)
    }
}

impl<T: Send + 'static, P> Future for Call<T, P> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if let Some(job) = self.job.take() {
            self.running = Some(Box::pin(job.plain()));
        }
        match &mut self.running {
            Some(running) => running.as_mut().poll(context),
            None => Poll::Ready(Err(started())),
        }
    }
}

impl<T, P> std::fmt::Debug for Call<T, P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let flow = self.job.as_ref().map(|job| job.flow.name());
        f.debug_struct("Call").field("flow", &flow).finish_non_exhaustive()
    }
}
