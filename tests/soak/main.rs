//! Many flows at once against servers that fail often. It is a program of its own because it counts
//! the whole process's memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use axon::model::ModelFault;
use axon::providers::HostedModel;
use axon::{Error, ErrorKind, Executor, Update, axon};
use axon_mock::{Api, Fault, KEY, MockServer, Reply, Request};
use futures_util::future::{join_all, try_join_all};

const AT_ONCE: usize = 1000;
/// One keeps the pool of connections, and one closes those that have been idle for long.
const RESIDENT_TASKS: usize = 2;
const WAVES: usize = 5;
const FLOWS_IN_A_WAVE: usize = 2000;

axon! {
    flow Grow(seed: String) -> String {
        step First { given: seed  ask: "Add a plus sign."  output: String }
        step Second { given: First  ask: "Add a plus sign."  output: String }
    }
}

struct Counting;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the block came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Adds a plus sign to the input between « and », and fails one request in five.
fn answer(request: &Request) -> Reply {
    let text = request.text();
    let input = text.split(['«', '»']).nth(1).unwrap_or("lost");
    Reply::from(match fastrand::Rng::with_seed(request.number as u64).u8(..35) {
        0 => Fault::RateLimited(None),
        1 => Fault::Internal,
        2 => Fault::Reset,
        3 => Fault::Stall,
        4 => Fault::StallMidway,
        5 => Fault::CutStream,
        6 => Fault::Garbage,
        _ => return Reply::value(format!("«{input}+»")),
    })
}

async fn run(number: usize, executor: &Executor) -> Result<String, Error> {
    let call = grow(format!("«{number}»")).on(executor);
    if number.is_multiple_of(2) {
        return call.await;
    }
    let mut updates = call.stream();
    loop {
        if let Update::Done(done) = updates.next().await.expect("a stream ends with its result")? {
            return Ok(done.value);
        }
    }
}

/// Runs flows until the wave has none left, and gives the kind of each failure.
async fn work(next: Arc<AtomicUsize>, end: usize, executors: [Executor; 5]) -> Vec<ErrorKind> {
    let mut failed = Vec::new();
    while let Ok(number) = next.fetch_update(Relaxed, Relaxed, |n| (n < end).then_some(n + 1)) {
        match run(number, &executors[number % 5]).await {
            Ok(value) => assert_eq!(value, format!("«{number}++»")),
            Err(error) => {
                use ModelFault::{BadResponse, RateLimited, Timeout, Unavailable};
                let is_typed = matches!(
                    error.kind(),
                    ErrorKind::Model(BadResponse | RateLimited | Timeout | Unavailable)
                );
                assert!(is_typed && !error.step().is_empty(), "{error:?}");
                failed.push(error.kind());
            }
        }
    }
    failed
}

async fn hang_up(servers: &[MockServer]) {
    join_all(servers.iter().map(MockServer::hang_up)).await;
    while tokio::runtime::Handle::current().metrics().num_alive_tasks() > RESIDENT_TASKS {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_flow_ends_right_or_in_a_typed_error_and_memory_stays_flat() {
    let servers = Api::ALL.map(|api| MockServer::start(api, answer).unrecorded());
    let executors = std::array::from_fn(|at| {
        let model = HostedModel::new(Api::ALL[at].name().parse().unwrap())
            .base_url(servers[at].base_url())
            .api_key(KEY)
            // Both ends of every connection must fit the usual limit of 1,024 open files.
            .max_concurrency(48)
            .idle_timeout(Duration::from_secs(1))
            .retry_delay(Duration::from_millis(2));
        Executor::new(model)
    });
    let (next, mut failed, mut memory) = (Arc::new(AtomicUsize::new(0)), Vec::new(), Vec::new());
    for wave in 1..=WAVES {
        let worker =
            |_| tokio::spawn(work(next.clone(), wave * FLOWS_IN_A_WAVE, executors.clone()));
        let finish = async {
            let failures = try_join_all((0..AT_ONCE).map(worker)).await.unwrap();
            // Idle connections vary in number, so close them, and have the pool find them closed.
            hang_up(&servers).await;
            join_all(executors.iter().map(|executor| run(0, executor))).await;
            hang_up(&servers).await;
            failures.concat()
        };
        failed.extend(
            tokio::time::timeout(Duration::from_secs(300), finish)
                .await
                .expect("a flow or a task hung"),
        );
        memory.push(LIVE_BYTES.load(Relaxed));
    }
    let requests: usize = servers.iter().map(MockServer::request_count).sum();
    let flows = next.load(Relaxed);
    let is_late = |kind: &&ErrorKind| **kind == ErrorKind::Model(ModelFault::Timeout);
    let (late, failed) = (failed.iter().filter(is_late).count(), failed.len());
    println!("{flows} flows, {failed} failed, {late} of them late; {requests} requests");
    println!("live bytes after each wave: {memory:?}");

    assert!(requests > (flows - failed) * 12 / 5, "too few requests failed");
    // On a busy machine sound requests time out too, so only other failures must be rare.
    assert!(failed - late < flows / 200 && late < flows / 2, "retries should save most flows");
    let (kept, later_flows) =
        (memory[WAVES - 1].saturating_sub(memory[0]), flows - FLOWS_IN_A_WAVE);
    assert!(kept < 32 * later_flows, "{kept} bytes were kept for {later_flows} flows");
}
