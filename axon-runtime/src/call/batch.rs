//! Many calls, a bounded number at a time, with their outcomes in order.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::stream::{Fuse, FuturesUnordered};
use futures_util::{Stream, StreamExt};

use super::{Call, Job};
use crate::run::Mode;
use crate::{Error, Usage, Warning};

/// For each call in progress, this many outcomes may wait for a slow one before them.
const WAITING_PER_CALL: usize = 64;

/// Runs a stream of calls, each with a label of the caller's, and gives their outcomes in the same
/// order. One that fails does not stop the others.
///
/// On an executor with a `Journal`, the same batch again does only what failed or
/// never finished. Rows may be added, removed and moved in between.
pub fn batch<S, L, T, P>(calls: S) -> Batch<S, L, T>
where
    S: Stream<Item = (L, Call<T, P>)>,
{
    Batch {
        calls: Box::pin(calls.fuse()),
        concurrency: 16,
        id: fastrand::u128(..),
        running: FuturesUnordered::new(),
        waiting: VecDeque::new(),
        given: 0,
    }
}

/// The outcomes of a [`batch`]. Calls go on only while it is polled, and dropping it cancels them.
#[must_use = "a batch runs only while it is polled"]
pub struct Batch<S, L, T> {
    calls: Pin<Box<Fuse<S>>>,
    concurrency: usize,
    /// Keeps its count of equal calls apart from that of other batches on the same journal.
    id: u128,
    running: FuturesUnordered<BoxFuture<'static, (usize, Row<L, T>)>>,
    /// A place for each call that has begun, from the next to be given.
    waiting: VecDeque<Option<Row<L, T>>>,
    given: usize,
}

/// The outcome of one call of a batch.
#[derive(Debug)]
#[non_exhaustive]
pub struct Row<L, T> {
    /// The label that it came with.
    pub label: L,
    /// Its value, or why it has none.
    pub result: Result<T, Error>,
    /// What it spent this time. A step from the journal spends nothing.
    pub usage: Usage,
    /// What was amiss.
    pub warnings: Vec<Warning>,
    /// How many of its steps came from the journal.
    pub replayed_steps: u64,
}

impl<S, L, T> Batch<S, L, T> {
    /// Runs this many calls at a time, and not 16.
    pub fn concurrency(self, calls: usize) -> Self {
        Self { concurrency: calls.max(1), ..self }
    }

    fn has_room(&self) -> bool {
        self.running.len() < self.concurrency
            && self.waiting.len() < self.concurrency.saturating_mul(WAITING_PER_CALL)
    }
}

/// Nothing in it is pinned in place.
impl<S, L, T> Unpin for Batch<S, L, T> {}

impl<S, L, T, P> Stream for Batch<S, L, T>
where
    S: Stream<Item = (L, Call<T, P>)>,
    L: Send + 'static,
    T: Send + 'static,
{
    type Item = Row<L, T>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Row<L, T>>> {
        let this = self.get_mut();
        loop {
            while this.has_room()
                && let Poll::Ready(Some((label, call))) = this.calls.as_mut().poll_next(context)
            {
                let (place, row) =
                    (this.given + this.waiting.len(), begin(label, call.into_job(), this.id));
                this.waiting.push_back(None);
                this.running.push(Box::pin(async move { (place, row.await) }));
            }
            if let Some(row) = this.waiting.pop_front_if(|row| row.is_some()) {
                this.given += 1;
                return Poll::Ready(row);
            }
            match this.running.poll_next_unpin(context) {
                Poll::Ready(Some((place, row))) => this.waiting[place - this.given] = Some(row),
                Poll::Ready(None) if this.calls.is_done() => return Poll::Ready(None),
                _ => return Poll::Pending,
            }
        }
    }
}

/// Equal calls are told apart by how many came before, so they are counted here, in their order.
fn begin<L, T>(
    label: L,
    job: Result<Job<T>, Error>,
    batch: u128,
) -> impl Future<Output = Row<L, T>> {
    let begun = job.and_then(|mut job| {
        let (run, arguments) = job.prepare(Mode::Plain)?;
        let place = run.place_in_batch(batch, job.flow.ir(), &arguments);
        Ok((job, run, arguments, place))
    });
    async move {
        let (job, run, arguments, place) = match begun {
            Ok(begun) => begun,
            Err(error) => {
                let (usage, warnings, replayed_steps) = Default::default();
                return Row { label, result: Err(error), usage, warnings, replayed_steps };
            }
        };
        let result = async {
            run.file_in_batch(place).await?;
            job.value(&run, arguments).await
        };
        let result = result.await;
        let (usage, warnings) = (run.usage(), run.take_warnings());
        Row { label, result, usage, warnings, replayed_steps: run.replayed_steps() }
    }
}
