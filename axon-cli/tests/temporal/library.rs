//! `.on(…)` and `Temporal::serve`.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axon::testing::{self, Script, Verdict};
use axon::{Call, ErrorKind, Executor, HostedModel, Inputs, Provider, Resolution, Temporal, Value};

use super::*;

axon::include_axon!("tests/temporal/review.axon");

const LEASE: &str = "Ann pays no rent in May.\n\nBo keeps the deposit.\n\nPets must stay outside.";

/// A clause's first score is out of range, so each is retried.
fn reviewer(request: &axon_mock::Request) -> Reply {
    let text = request.text();
    let asks = |words| text.contains(words);
    match LEASE.split("\n\n").find(|clause| text.contains(clause)) {
        Some(clause) if asks("Rate the clause") => {
            let score = if asks("failed these checks") { 4 } else { 9 };
            Reply::value(
                json!({ "clause": { "claim": "A term", "quote": clause }, "score": score }),
            )
        }
        _ if asks("Give the gist") => Reply::value("Three terms"),
        _ if asks("Name the tone") => Reply::value("Stern"),
        _ if asks("Raise the alarm") => Reply::value("Beware"),
        _ => Reply::value("Three stern terms"),
    }
}

#[tokio::test]
async fn a_flow_outlives_its_worker_and_gives_the_same_typed_result() {
    let steady = MockServer::start(Api::Compat, reviewer);
    let model = HostedModel::new(Provider::Compat).base_url(steady.base_url()).api_key("key");
    let expected = review_lease(LEASE).on(&Executor::new(model)).traced().await.unwrap();
    assert_eq!((&*expected.value.alarm, expected.usage.calls), ("Beware", 10));

    let has_stalled = Arc::new(AtomicBool::new(false));
    let stalled = has_stalled.clone();
    let server = MockServer::start(Api::Compat, move |request| {
        let stalls = request.text().contains("Give the gist") && !stalled.swap(true, SeqCst);
        if stalls { Fault::Stall.into() } else { reviewer(request) }
    });
    let folder = Folder::new().with("review.axon", include_str!("review.axon")).on(&server);
    let first = start(&folder, "worker review.axon");
    let call = tokio::spawn(review_lease(LEASE).on(&temporal().executor()).traced());
    let second = tokio::task::spawn_blocking(move || {
        wait_until(|| has_stalled.load(SeqCst));
        let second = start(&folder, "worker review.axon");
        drop(first);
        (second, folder)
    });
    let (_second, found) = (second.await.unwrap(), call.await.unwrap().unwrap());
    assert_eq!((&found.value, found.usage), (&expected.value, expected.usage));
    assert_eq!((found.citations.len(), found.steps.len()), (3, expected.steps.len()));
    assert_eq!(server.request_count(), 11, "only the call in flight is repeated");

    let database = setting("AXON_TEST_TEMPORAL_DATABASE");
    let stored =
        ["", "-wal"].map(|end| std::fs::read(format!("{database}{end}")).unwrap_or_default());
    let stored = String::from_utf8_lossy(&stored.concat()).into_owned();
    assert!(stored.contains("Bo keeps the deposit") && !stored.contains(axon_mock::KEY));
}

fn temporal() -> Temporal {
    Temporal::new(&address()).with_patience(Duration::from_secs(90))
}

fn call(source: &str, text: &str) -> Call<Value> {
    axon::compile(source).unwrap().flow("Main").unwrap().call(Inputs::new().with_text("text", text))
}

/// Does some work while a worker in this process serves a program.
async fn served<T>(
    on: &Temporal,
    source: &str,
    steps: &Executor,
    work: impl Future<Output = T>,
) -> T {
    let program = axon::compile(source).unwrap();
    let mut done = None;
    on.serve(&program, steps, async { done = Some(work.await) }).await.unwrap();
    done.unwrap()
}

#[tokio::test]
async fn judges_tools_retries_and_escalations_work_as_in_one_process() {
    let source = r#"
        type Polite where "it is polite"
        type Many(5..9)
        tool Note { parameters: { count: Integer } }
        flow Inner(text: String) -> Integer { step Count { given: text  ask: "Count."  output: Integer } }
        flow Main(text: Polite) -> String {
            step Outer {
                given: text  apply: Inner
                refine { max_attempts: 2  backoff: linear  on_exhaustion: escalate }
            }
            validate Outer.output against: Many
            step Save { use Note(Outer.output) }
        }"#;
    let script = Script::new().judge("", Verdict::Pass).reply("Count", testing::Reply::json(1));
    let sessions = Arc::new(Mutex::new(Vec::new()));
    let noted = sessions.clone();
    let steps = (script.executor().on_escalation(async |_| Resolution::replace(7_i64))).with_tool(
        "Note",
        move |count: i64| {
            noted.lock().unwrap().push(count);
            async move { Ok::<_, String>(format!("noted {count}")) }
        },
    );
    let here = call(source, "Please").on(&steps).traced().await.unwrap();
    let there = call(source, "Please").on(&temporal().executor()).traced();
    let there = served(&temporal(), source, &steps, there).await.unwrap();
    assert_eq!((&there.value, there.usage.calls), (&"noted 7".into(), 3));
    assert_eq!((there.value, there.usage), (here.value, here.usage));
    assert_eq!(*sessions.lock().unwrap(), [7, 7]);
}

#[tokio::test]
async fn a_failure_keeps_its_kind_step_and_usage() {
    let source = r#"flow Main(text: String) -> Integer { step Fail { given: text  ask: "Fail."  output: Integer } }"#;
    let steps = Script::new().reply("Fail", "no number").executor();
    let executor = temporal().executor();
    let (failed, spent) = served(&temporal(), source, &steps, async {
        let thrifty = executor.clone().with_token_budget(0);
        (call(source, "x").on(&executor).await, call(source, "x").on(&thrifty).await)
    })
    .await;
    let error = failed.unwrap_err();
    assert_eq!(
        (error.kind(), error.step(), error.usage().calls),
        (ErrorKind::RefineExhausted, "Fail", 3)
    );
    assert_eq!(spent.unwrap_err().kind(), ErrorKind::BudgetSpent);
}

#[tokio::test]
async fn a_large_value_goes_by_reference_or_is_refused() {
    let source = r#"flow Main(text: String) -> String {
        step Size { given: text  ask: "How long?"  output: String }
        return Size.output + text
    }"#;
    let text = "word ".repeat(500_000);
    let error = call(source, &text).on(&temporal().executor()).await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Input && error.message().contains("--payload-folder"),
        "{error}"
    );

    let folder = tempfile::tempdir().unwrap();
    let sharing = temporal().with_payload_folder(folder.path());
    let steps = Script::new().reply("Size", "Long: ").executor();
    let value = served(&sharing, source, &steps, call(source, &text).on(&sharing.executor())).await;
    assert!(value.unwrap() == format!("Long: {text}").into());
}

#[tokio::test]
async fn a_wide_loop_over_a_large_input_stays_within_a_message() {
    let source = r#"flow Main(text: String) -> Integer {
        for part in text.chunks(10000, 0) { step Place { given: [part, text]  ask: "Where?"  output: Integer } }
        return Place.output.sum()
    }"#;
    let steps = Script::new().reply("Place", testing::Reply::json(1)).executor();
    let sum = call(source, &"x".repeat(250_000)).on(&temporal().executor());
    assert_eq!(served(&temporal(), source, &steps, sum).await.unwrap(), Value::Integer(25));
}

#[tokio::test]
async fn a_call_that_is_dropped_ends_its_steps() {
    struct Hanging(Arc<AtomicUsize>);
    impl Drop for Hanging {
        fn drop(&mut self) {
            self.0.store(2, SeqCst);
        }
    }
    let source = r#"tool Hang { read_only: true  timeout: 1h }
        flow Main(text: String) -> String { step Wait { use Hang(text) } }"#;
    let stage = Arc::new(AtomicUsize::new(0));
    let staged = stage.clone();
    let steps = Script::new().executor().with_tool("Hang", move |_: String| {
        staged.store(1, SeqCst);
        let hanging = Hanging(staged.clone());
        async move {
            let _hanging = hanging;
            std::future::pending::<Result<String, String>>().await
        }
    });
    let reached = |wanted| {
        let stage = stage.clone();
        tokio::task::spawn_blocking(move || wait_until(|| stage.load(SeqCst) == wanted))
    };
    served(&temporal(), source, &steps, async {
        let running = tokio::spawn(call(source, "x").on(&temporal().executor()));
        reached(1).await.unwrap();
        running.abort();
        reached(2).await.unwrap();
    })
    .await;
}

#[tokio::test]
async fn what_could_not_work_is_refused_with_its_cause() {
    let source = "memory Notes { store: session }
        flow Main(text: String) -> String { remember(text) -> Notes  return text }";
    let says = async |executor: Executor, cause: &str| {
        let error = call(source, "x").on(&executor).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Setup && error.message().contains(cause), "{error}");
    };
    says(temporal().with_patience(Duration::ZERO).executor(), "no worker serves").await;
    says(temporal().executor().with_model(Script::new()), "workers' executor").await;
    assert!(temporal().executor().with_key("a tenant's").is_err());
    let private = says(temporal().executor(), "one worker's process");
    served(&temporal(), source, &Script::new().executor(), private).await;
}
