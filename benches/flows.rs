//! How close flows come to their critical path, how much of their prompts is a shared prefix, and
//! how the executor's own work grows with the job.

use std::time::{Duration, Instant};

use axon::model::{ModelClient, ModelError, ModelRequest, ModelResponse, TextEvent, async_trait};
use axon::{Call, Conversation, Document, Executor, HostedModel, Limits, Provider, axon};
use axon_mock::{Api, MockServer, Reply};
use serde_json::json;

axon! {
    flow Fork(doc: Document) -> String {
        step A { given: doc  ask: "Wait 200." }
        step B { given: doc  ask: "Wait 200." }
        step C { given: doc  ask: "Wait 200." }
        step Join { given: [A.output, B.output, C.output]  ask: "Wait 200." }
    }

    flow Each(items: List<Integer>) -> List<String> {
        for item in items { step Item { given: item  ask: "Wait 1000." } }
        return Item.output
    }

    flow Uneven(doc: Document) -> String {
        step Slow { given: doc  ask: "Wait 700." }
        step Quick { given: doc  ask: "Wait 100." }
        step Second { given: Quick.output  ask: "Wait 300." }
        step Third { given: Second.output  ask: "Wait 400." }
        step Aside { given: Quick.output  ask: "Wait 500." }
        step Join { given: [Slow.output, Third.output, Aside.output]  ask: "Wait 200." }
    }

    flow Five(doc: Document) -> String {
        step Parties { given: doc  ask: "Who are the parties?" }
        step Dates { given: [Parties.output, doc]  ask: "Which dates bind them?" }
        step Sums { given: [doc, Dates.output]  ask: "Which sums fall due?" }
        step Risks { given: [Sums.output, Parties.output, doc]  ask: "What are the risks?" }
        step Advice { given: [doc, Risks.output]  ask: "What should change?" }
    }

    flow Facts(doc: Document) -> List<CitedFact> {
        step Find { given: doc  ask: "List the facts." }
    }

    flow FactsOfMany(docs: List<Document>) -> List<CitedFact> {
        step Find { given: docs  ask: "List the facts." }
    }

    flow Chat(turns: Conversation) -> String {
        step Item { given: turns  ask: "Answer." }
    }
}

fn executor(provider: Provider, server: &MockServer) -> Executor {
    let model = HostedModel::new(provider).model("bench").api_key(axon_mock::KEY);
    Executor::new(model.base_url(server.base_url()))
}

fn clause(number: usize) -> String {
    format!("Under clause {number} the buyer pays {} euros for each crate.\n", number * 7919 % 1000)
}

async fn median_ms<F: Future>(mut work: impl FnMut() -> F) -> f64 {
    let mut times = Vec::new();
    for _ in 0..5 {
        let started = Instant::now();
        work().await;
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    times[2]
}

async fn critical_paths(doc: &Document) {
    let server = MockServer::start(Api::Compat, |request| {
        let text = request.text();
        let millis =
            text.split_once("Wait ").and_then(|(_, rest)| rest.split_once('.')?.0.parse().ok());
        Reply::value("done").after(Duration::from_millis(millis.unwrap()))
    });
    let on = &executor(Provider::Compat, &server);
    let items = Vec::from_iter(0..100);
    let times = [
        (
            "three steps and a join",
            400.0,
            median_ms(|| async { fork(doc).on(on).await.unwrap() }).await,
        ),
        (
            "for over 100 items",
            1000.0,
            median_ms(|| async { each(items.clone()).on(on).await.unwrap() }).await,
        ),
        ("uneven steps", 1000.0, median_ms(|| async { uneven(doc).on(on).await.unwrap() }).await),
    ];
    for (name, path, took) in times {
        println!(
            "{name}: {took:.1} ms, {:.2}% over the critical path",
            (took / path - 1.0) * 100.0
        );
    }
}

async fn shared_prefix(doc: &Document) {
    let server = MockServer::start(Api::Anthropic, |_| Reply::value("An answer. ".repeat(40)));
    five(doc).on(&executor(Provider::Anthropic, &server)).await.unwrap();
    // The prompt as the provider's cache reads it, up to its last mark.
    let marked = |request: &axon_mock::Request| {
        let prompt = format!("{}{}", request.body["system"], request.body["messages"]);
        prompt[..prompt.rfind("\"cache_control\"").unwrap_or(0)].to_owned()
    };
    let requests = server.requests();
    let shares = requests[1..].iter().map(|later| {
        let is_sent = marked(later) == marked(&requests[0]);
        if is_sent { marked(later).len() as f64 / later.size as f64 * 100.0 } else { 0.0 }
    });
    let least = shares.fold(f64::INFINITY, f64::min);
    println!(
        "five steps over one document: {least:.1}% or more of each later request is a marked prefix already sent"
    );
}

/// A model that has its replies ready, so that only the executor is timed.
struct Ready {
    facts: String,
}

#[async_trait]
impl ModelClient for Ready {
    async fn call(&self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        let reply = if request.step == "Find" { &self.facts } else { r#"{"value": "done"}"# };
        if let Some(sink) = &request.on_text {
            reply.split_inclusive(' ').for_each(|word| sink.send(TextEvent::Delta(word)));
        }
        Ok(ModelResponse::text(reply))
    }
}

/// The executor's own work on a job of this size, in milliseconds.
async fn own_work(count: usize) -> [(&'static str, f64); 7] {
    let doc = Document::new((0..count).map(clause).collect::<String>());
    let docs: Vec<_> = (0..count).map(|n| Document::new(clause(n))).collect();
    let turns = (0..count).fold(Conversation::new(), |turns, n| turns.user(&clause(n)));
    // Every other quote differs in its spacing, which takes the slow way.
    let quote = |n| if n % 2 == 0 { clause(n) } else { clause(n).replace(' ', "  ") };
    let found =
        Vec::from_iter((0..count).map(|n| json!({ "quote": quote(n), "claim": "The price" })));
    let model = Ready { facts: json!({ "value": found }).to_string() };
    let on = &Executor::new(model)
        .with_limits(Limits { model_calls: count as u64, ..Limits::default() });
    let quotes = || -> Call<_> { facts(&doc).on(on) };
    let steps = || each(Vec::from_iter(0..count as i64)).on(on);
    let stream = || async {
        let mut updates = quotes().stream();
        while updates.next().await.transpose().unwrap().is_some() {}
    };
    [
        ("steps in a loop", median_ms(async || steps().await.unwrap()).await),
        ("the same, traced", median_ms(async || steps().traced().await.unwrap()).await),
        ("quotes from one document", median_ms(async || quotes().await.unwrap()).await),
        ("the same, traced", median_ms(async || quotes().traced().await.unwrap()).await),
        ("the same, streamed", median_ms(stream).await),
        (
            "quotes from as many documents",
            median_ms(async || facts_of_many(docs.clone()).on(on).await.unwrap()).await,
        ),
        (
            "turns of a conversation",
            median_ms(async || chat(turns.clone()).on(on).await.unwrap()).await,
        ),
    ]
}

async fn growth() {
    let sizes = [
        own_work(100).await,
        own_work(1_000).await,
        own_work(10_000).await,
        own_work(100_000).await,
    ];
    println!("{:<32}{:>10}{:>10}{:>10}{:>10}", "ms", "100", "1,000", "10,000", "100,000");
    for (row, (name, _)) in sizes[0].iter().enumerate() {
        let times = sizes.map(|size| format!("{:>10.2}", size[row].1));
        println!("{name:<32}{}", times.concat());
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    growth().await;
    shared_prefix(&Document::new((0..400).map(clause).collect::<String>())).await;
    critical_paths(&Document::new((0..70).map(clause).collect::<String>())).await;
}
