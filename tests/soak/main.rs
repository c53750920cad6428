//! Many flows at once against servers that fail often. It is a program of its own because it counts
//! the whole process's memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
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
const FLOWS: usize = WAVES * FLOWS_IN_A_WAVE;
const RETRIES: u8 = 2;
/// Far longer than any sound request or wave takes.
const HUNG: Duration = Duration::from_secs(300);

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

/// What the servers do to a flow. It depends on the flow's number alone, and never on the clock.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// Each step fails at most twice, which its retries mend.
    Survives,
    /// Its second step fails every time.
    Fails,
    /// It is sent to a server that never finishes a reply.
    Stalls,
}

fn fate(number: usize) -> Fate {
    match number % 101 {
        1 => Fate::Fails,
        2 => Fate::Stalls,
        _ => Fate::Survives,
    }
}

/// A flow's two steps are numbered one after the other.
fn faults_before_answer(step: usize) -> u8 {
    match fastrand::Rng::with_seed(step as u64).u8(..20) {
        _ if step % 2 == 1 && fate(step / 2) == Fate::Fails => u8::MAX,
        0 => 2,
        1..=3 => 1,
        _ => 0,
    }
}

/// How often each step has been asked. One more flow than the waves have probes the connections.
static ASKED: [AtomicU8; 2 * (FLOWS + 1)] = [const { AtomicU8::new(0) }; _];

/// Adds a plus sign to the input between « and », once the step has had its faults.
fn answer(request: &Request) -> Reply {
    let text = request.text();
    let input = text.split(['«', '»']).nth(1).unwrap();
    let number: usize = input.trim_end_matches('+').parse().unwrap();
    let step = 2 * number + usize::from(input.ends_with('+'));
    let asked = ASKED[step].fetch_add(1, Relaxed);
    if asked >= faults_before_answer(step) {
        return Reply::value(format!("«{input}+»"));
    }
    let faults =
        [Fault::RateLimited(None), Fault::Internal, Fault::Reset, Fault::CutStream, Fault::Garbage];
    faults[(step / 10 + usize::from(asked)) % faults.len()].clone().into()
}

fn stall(request: &Request) -> Reply {
    if request.number.is_multiple_of(2) { Fault::Stall.into() } else { Fault::StallMidway.into() }
}

/// A server for each API, and an executor for each server.
struct Fleet {
    servers: [MockServer; 5],
    executors: [Executor; 5],
}

impl Fleet {
    fn new(answer: fn(&Request) -> Reply, at_once: usize, patience: Duration) -> Self {
        let servers = Api::ALL.map(|api| MockServer::start(api, answer).unrecorded());
        let executors = std::array::from_fn(|at| {
            let model = HostedModel::new(Api::ALL[at].name().parse().unwrap())
                .base_url(servers[at].base_url())
                .api_key(KEY)
                .max_concurrency(at_once)
                .idle_timeout(patience)
                .max_retries(RETRIES.into())
                .retry_delay(Duration::from_millis(2));
            Executor::new(model)
        });
        Self { servers, executors }
    }
}

struct Fleets {
    faulty: Fleet,
    stalling: Fleet,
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

/// Runs flows until the wave has none left. Each must meet its fate, in just the requests it needs.
async fn work(next: Arc<AtomicUsize>, end: usize, fleets: Arc<Fleets>) {
    use ModelFault::{BadResponse, RateLimited, Timeout, Unavailable};
    while let Ok(number) = next.fetch_update(Relaxed, Relaxed, |n| (n < end).then_some(n + 1)) {
        let fleet = if fate(number) == Fate::Stalls { &fleets.stalling } else { &fleets.faulty };
        let outcome = run(number, &fleet.executors[number % 5]).await;
        let ending = outcome.as_ref().map_err(|error| (error.step(), error.kind()));
        match (fate(number), ending) {
            (Fate::Survives, Ok(value)) => assert_eq!(*value, format!("«{number}++»")),
            (
                Fate::Fails,
                Err(("Second", ErrorKind::Model(BadResponse | RateLimited | Unavailable))),
            ) => {}
            (Fate::Stalls, Err(("First", ErrorKind::Model(Timeout)))) => continue,
            _ => panic!("flow {number} ended with {outcome:?}"),
        }
        for step in [2 * number, 2 * number + 1] {
            let needed = faults_before_answer(step).min(RETRIES) + 1;
            assert_eq!(ASKED[step].load(Relaxed), needed, "the requests of flow {number}");
        }
    }
}

async fn hang_up(fleets: &Fleets) {
    let servers = fleets.faulty.servers.iter().chain(&fleets.stalling.servers);
    join_all(servers.map(MockServer::hang_up)).await;
    while tokio::runtime::Handle::current().metrics().num_alive_tasks() > RESIDENT_TASKS {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_flow_ends_as_its_faults_dictate_and_memory_stays_flat() {
    // Both ends of every connection must fit the usual limit of 1,024 open files.
    let fleets = Arc::new(Fleets {
        faulty: Fleet::new(answer, 48, HUNG),
        stalling: Fleet::new(stall, 8, Duration::from_millis(50)),
    });
    let (next, mut memory) = (Arc::new(AtomicUsize::new(0)), Vec::new());
    for wave in 1..=WAVES {
        let worker = |_| tokio::spawn(work(next.clone(), wave * FLOWS_IN_A_WAVE, fleets.clone()));
        let finish = async {
            try_join_all((0..AT_ONCE).map(worker)).await.unwrap();
            // Idle connections vary in number, so close them, and have the pool find them closed.
            hang_up(&fleets).await;
            join_all(fleets.faulty.executors.iter().map(|executor| run(FLOWS, executor))).await;
            hang_up(&fleets).await;
        };
        tokio::time::timeout(HUNG, finish).await.expect("a flow or a task hung");
        memory.push(LIVE_BYTES.load(Relaxed));
    }

    assert_eq!(next.load(Relaxed), FLOWS);
    println!("live bytes after each wave: {memory:?}");
    let (kept, later_flows) =
        (memory[WAVES - 1].saturating_sub(memory[0]), FLOWS - FLOWS_IN_A_WAVE);
    assert!(kept < 32 * later_flows, "{kept} bytes were kept for {later_flows} flows");
}
