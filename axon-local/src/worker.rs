//! The thread that owns the weights and answers every request, several in one pass.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};

use axon_runtime::model::{ModelError, ModelFault, ModelRequest, ModelResponse};
use candle_core::utils::with_threadpool;
use tokio::sync::oneshot;

use crate::OrFault;
use crate::llama::Sequence;
use crate::model::Model;
use crate::reply::Reply;
use crate::store::Store;

/// The most replies that are written at once.
const MAX_OPEN: usize = 8;
/// The most prompts and replies that are kept for their prefixes.
const MAX_KEPT: usize = 64;

/// Where an answer goes. It closes when the caller's future is dropped.
type Answer = oneshot::Sender<Result<ModelResponse, ModelError>>;

/// A request that waits for the worker.
pub struct Job {
    pub request: ModelRequest,
    pub seed: u64,
    pub answer: Answer,
}

/// Starts a worker. It ends when the sender is dropped.
pub fn spawn(store: Store) -> Result<Sender<Job>, ModelError> {
    let (sender, inbox) = mpsc::channel();
    let queue = Queue { inbox, jobs: VecDeque::new() };
    (std::thread::Builder::new().name("axon-local".to_owned()))
        // llguidance recurses along the quotable text. Only the part that is used costs memory.
        .stack_size(256 << 20)
        .spawn(move || run(&store, queue))
        .or_setup("cannot start the local model's thread")?;
    Ok(sender)
}

fn run(store: &Store, mut queue: Queue) {
    while queue.wait() {
        // After a fault, the next request tries again: the network or the folder may be mended.
        let load = AssertUnwindSafe(|| Model::load(store, &mut || queue.refresh()));
        match catch_unwind(load).unwrap_or_else(|_| Err(panicked())) {
            Ok(model) => {
                while catch_unwind(AssertUnwindSafe(|| serve(&model, &mut queue))).is_err() {}
            }
            Err(error) => {
                for job in queue.jobs.drain(..) {
                    let _ = job.answer.send(Err(error.clone()));
                }
            }
        }
    }
}

/// The error of the requests that were open when the worker panicked. Later ones are served.
pub fn panicked() -> ModelError {
    ModelError::new(ModelFault::Unavailable, "the local model panicked")
}

fn serve(model: &Model, queue: &mut Queue) {
    let mut worker = Worker { model, queue, open: Vec::new(), kept: VecDeque::new() };
    while !worker.open.is_empty() || worker.queue.wait() {
        worker.admit();
        worker.close();
        if !worker.open.is_empty() {
            worker.pass();
            worker.close();
        }
    }
}

struct Queue {
    inbox: Receiver<Job>,
    jobs: VecDeque<Job>,
}

impl Queue {
    /// Takes in new jobs, forgets cancelled ones, and says whether any are left.
    fn refresh(&mut self) -> bool {
        self.jobs.extend(self.inbox.try_iter());
        self.jobs.retain(|job| !job.answer.is_closed());
        !self.jobs.is_empty()
    }

    /// Waits for a job, and says false if none can come.
    fn wait(&mut self) -> bool {
        while !self.refresh() {
            let Ok(job) = self.inbox.recv() else { return false };
            self.jobs.push_back(job);
        }
        true
    }
}

struct Worker<'a> {
    model: &'a Model,
    queue: &'a mut Queue,
    open: Vec<(Reply, Answer)>,
    /// What earlier requests read and wrote, oldest first.
    kept: VecDeque<Sequence>,
}

impl Worker<'_> {
    fn context(&self) -> usize {
        self.model.network.config.max_position_embeddings
    }

    /// Opens the next job, once the prompts before it are read: it may share a prefix with them.
    fn admit(&mut self) {
        let open = || self.open.iter().map(|(reply, _)| reply);
        if !self.queue.refresh()
            || self.open.len() == MAX_OPEN
            || open().any(Reply::is_reading)
            || Sequence::footprint(open().map(Reply::sequence)) >= self.context()
        {
            return;
        }
        let Some(Job { request, seed, answer }) = self.queue.jobs.pop_front() else { return };
        let known = self.kept.iter().chain(open().map(Reply::sequence));
        match Reply::start(self.model, &request, seed, known) {
            Ok(reply) => self.open.push((reply, answer)),
            Err(error) => drop(answer.send(Err(error))),
        }
    }

    /// Runs the network once, for all open replies.
    fn pass(&mut self) {
        let (mut feeds, answers): (Vec<_>, Vec<_>) =
            self.open.iter_mut().map(|(reply, answer)| (reply.feed(), &*answer)).unzip();
        let scored: Vec<_> = feeds.iter().map(|feed| feed.scored).collect();
        let wanted = || answers.iter().any(|answer| !answer.is_closed());
        let network = &self.model.network;
        // candle's pool, so that the program's own use of rayon does not wait for the model.
        let logits = with_threadpool(|| network.read(&mut feeds, wanted));
        match logits.or_fault(ModelFault::Unavailable, "the local model failed") {
            Ok(None) => {}
            Ok(Some(logits)) => {
                let mut rows = logits.chunks(network.config.vocab_size);
                for ((reply, _), scored) in self.open.iter_mut().zip(scored) {
                    reply.advance(&rows.by_ref().take(scored).collect::<Vec<_>>());
                }
            }
            Err(error) => {
                for (_, answer) in self.open.drain(..) {
                    let _ = answer.send(Err(error.clone()));
                }
            }
        }
    }

    /// Hands over finished replies and drops cancelled ones. What either has read is kept.
    fn close(&mut self) {
        let over = |(reply, answer): &mut (Reply, Answer)| reply.is_over() || answer.is_closed();
        for (reply, answer) in self.open.extract_if(.., over).collect::<Vec<_>>() {
            self.keep(reply.sequence().clone());
            if !answer.is_closed() {
                let _ = answer.send(reply.into_response());
            }
        }
    }

    fn keep(&mut self, sequence: Sequence) {
        self.kept.retain(|kept| !sequence.tokens().starts_with(kept.tokens()));
        self.kept.push_back(sequence);
        while self.kept.len() > MAX_KEPT
            || (self.kept.len() > 1 && Sequence::footprint(&self.kept) > self.context())
        {
            self.kept.pop_front();
        }
    }
}
