//! A call as a stream of updates.

use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt};
use serde_json::Value as Json;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::Job;
use crate::run::{Listener, Mode, News};
use crate::{Error, Progress, StepId, Traced, Typed};

/// One item of [`Call::stream`](super::Call::stream).
#[derive(Debug)]
#[non_exhaustive]
pub enum Update<T, P = <T as Typed>::Partial> {
    /// A step started, is retrying, finished, or has a warning.
    Progress(Progress),
    /// What a step's reply says so far. It replaces the step's earlier partials.
    Partial(Partial<P>),
    /// The step's partials so far are void: that reply failed.
    Withdrawn(StepId),
    /// The checked result, which ends the stream.
    Done(Box<Traced<T>>),
}

/// An unfinished reply. No check has seen it, and it may yet be withdrawn.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Partial<P> {
    /// The step.
    pub step: StepId,
    /// The flow's result so far, if this step makes that.
    pub unchecked: Option<P>,
    /// The step's value so far, as JSON.
    pub unchecked_json: Json,
}

/// The updates of a call. The last is [`Update::Done`] or an error. The flow advances only while
/// this is polled, and dropping it cancels the requests in flight.
#[must_use = "a flow runs only while its stream is polled"]
pub struct Updates<T, P = <T as Typed>::Partial> {
    state: State<T>,
    news: Option<UnboundedReceiver<News>>,
    under_anchors: bool,
    partial: fn(&Json) -> Option<P>,
}

enum State<T> {
    Waiting(Box<Job<T>>),
    Running(BoxFuture<'static, Result<Traced<T>, Error>>),
    /// The result waits here until all the news before it is out.
    Ended(Option<Result<Box<Traced<T>>, Error>>),
}

impl<T: Send + 'static, P> Updates<T, P> {
    pub(super) fn new(job: Result<Job<T>, Error>, partial: fn(&Json) -> Option<P>) -> Self {
        let state = match job {
            Ok(job) => State::Waiting(Box::new(job)),
            Err(error) => State::Ended(Some(Err(error))),
        };
        Self { state, news: None, under_anchors: false, partial }
    }

    /// Also gives the partials of steps under an anchor, which may show what the anchor forbids.
    pub fn with_partials_under_anchors(self) -> Self {
        Self { under_anchors: true, ..self }
    }

    /// The next update, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<Update<T, P>, Error>> {
        StreamExt::next(self).await
    }

    fn advance(&mut self, context: &mut Context<'_>) {
        self.state = match std::mem::replace(&mut self.state, State::Ended(None)) {
            State::Waiting(job) => {
                let (sender, receiver) = unbounded_channel();
                self.news = Some(receiver);
                let listener = Listener { sender, under_anchors: self.under_anchors };
                State::Running(Box::pin(job.traced(Mode::Streamed(listener))))
            }
            state => state,
        };
        if let State::Running(running) = &mut self.state
            && let Poll::Ready(result) = running.as_mut().poll(context)
        {
            self.state = State::Ended(Some(result.map(Box::new)));
            self.news.iter_mut().for_each(UnboundedReceiver::close);
        }
    }

    fn update(&self, news: News) -> Update<T, P> {
        match news {
            News::Progress(progress) => Update::Progress(progress),
            News::Withdrawn(step) => Update::Withdrawn(step),
            News::Partial { step, json, is_result } => {
                let unchecked = is_result.then(|| (self.partial)(&json)).flatten();
                Update::Partial(Partial { step, unchecked, unchecked_json: json })
            }
        }
    }
}

impl<T: Send + 'static, P> Stream for Updates<T, P> {
    type Item = Result<Update<T, P>, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.advance(context);
        let news = self.news.as_mut().map_or(Poll::Ready(None), |news| news.poll_recv(context));
        match (news, &mut self.state) {
            (Poll::Ready(Some(news)), _) => Poll::Ready(Some(Ok(self.update(news)))),
            (Poll::Ready(None), State::Ended(result)) => {
                Poll::Ready(result.take().map(|result| result.map(Update::Done)))
            }
            _ => Poll::Pending,
        }
    }
}
