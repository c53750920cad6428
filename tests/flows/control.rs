//! Order from data, branches, loops and calls.

use std::time::Duration;

use axon::testing::Reply;
use axon::{ErrorKind, Level, Limits};
use tokio::time::Instant;

use super::*;

fn after(millis: u64, reply: impl Into<Reply>) -> Reply {
    reply.into().after(Duration::from_millis(millis))
}

async fn timed(executor: &Executor, source: &str, arguments: Json) -> (Json, u128) {
    let started = Instant::now();
    let value = call(source, arguments).on(executor).await.unwrap();
    (value.to_json(), started.elapsed().as_millis())
}

fn steps_called(script: &Script) -> Vec<String> {
    script.requests().iter().map(|request| request.step.to_string()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_flow_takes_as_long_as_its_critical_path() {
    let source = r#"flow Main(doc: Document) -> String {
        step Slow { given: doc  ask: "a" }
        step Quick { given: doc  ask: "b" }
        step Next { given: Quick.output  ask: "c" }
        step Join { given: [Slow.output, Next.output]  ask: "d" }
    }"#;
    let script = (Script::new().reply("Slow", after(300, "s")).reply("Quick", after(100, "q")))
        .reply("Next", after(250, "n"))
        .reply("Join", after(50, "done"));
    assert_eq!(timed(&script.executor(), source, json!({})).await, (json!("done"), 400));
}

#[tokio::test(start_paused = true)]
async fn par_overlaps_steps_that_would_otherwise_read_each_other() {
    let source = r#"flow Main(doc: Document) -> String {
        par { step A { ask: "a" }  step B { ask: "b" } }
        return "${A.output} ${B.output}"
    }"#;
    let script = Script::new().reply("A", after(100, "one")).reply("B", after(100, "two"));
    assert_eq!(timed(&script.executor(), source, json!({})).await, (json!("one two"), 100));
}

const DOUBLE_EACH: &str = r#"flow Main(items: List<Integer>) -> List<Integer> {
    for item in items { step Double { ask: "Double ${item}."  output: Integer } }
    return Double.output
}"#;

/// Doubles a number, taking as many milliseconds as the number says.
fn doubler() -> Script {
    Script::new().reply_with("Double", |request| {
        let text = request.text();
        let item: u64 =
            text.split("Double ").nth(1).unwrap().split('.').next().unwrap().parse().unwrap();
        after(item, json!(item * 2))
    })
}

#[tokio::test(start_paused = true)]
async fn a_loop_overlaps_within_its_bound_and_keeps_the_order() {
    let (executor, items) = (doubler().executor(), json!({"items": [90, 10, 20, 30, 40]}));
    let doubled = json!([180, 20, 40, 60, 80]);
    assert_eq!(timed(&executor, DOUBLE_EACH, items.clone()).await, (doubled.clone(), 90));
    let two_at_once = executor.with_limits(Limits { loop_concurrency: 2, ..Limits::default() });
    assert_eq!(timed(&two_at_once, DOUBLE_EACH, items).await, (doubled, 100));
    assert_eq!(timed(&two_at_once, DOUBLE_EACH, json!({"items": []})).await, (json!([]), 0));
}

#[tokio::test]
async fn only_the_chosen_branch_runs() {
    let source = r#"enum Size { small, medium, large }
        flow Main(size: Size, rush: Boolean) -> String {
            if rush -> step Plan { ask: "Fast" } else -> step Plan { ask: "Slow" }
            match size {
                small -> step Pack { given: Plan.output  ask: "Bag" }
                medium -> step Pack { given: Plan.output  ask: "Box" }
                large -> step Pack { given: Plan.output  ask: "Crate" }
            }
            return Pack.output
        }"#;
    for (size, rush, asked) in
        [("small", true, ["Fast", "Bag"]), ("large", false, ["Slow", "Crate"])]
    {
        let script = Script::new().reply("Plan", "plan").reply("Pack", "packed");
        let (value, _) =
            timed(&script.executor(), source, json!({"size": size, "rush": rush})).await;
        assert_eq!((value, script.requests().len()), (json!("packed"), 2));
        script
            .requests()
            .iter()
            .zip(asked)
            .for_each(|(request, word)| assert_has(&request.text(), word));
    }
}

#[tokio::test]
async fn nothing_after_an_early_return_starts() {
    let source = r#"flow Main(doc: Document) -> String {
        step IsLease { given: doc  ask: "A lease?"  output: Boolean }
        if not IsLease.output { return "Not a lease" }
        step Read { given: doc  ask: "Read it." }
    }"#;
    let script = Script::new().reply("IsLease", false).reply("Read", "Terms");
    assert_eq!(
        (value(&script, source).await, steps_called(&script)),
        (json!("Not a lease"), vec!["IsLease".into()])
    );
    assert_eq!(
        value(&Script::new().reply("IsLease", true).reply("Read", "Terms"), source).await,
        "Terms"
    );
}

#[tokio::test]
async fn assembling_a_result_costs_no_call() {
    let source = r#"enum Grade { low, high }
        type Tally { total: Float, count: Integer, grade: Grade, first: String?, all: List<Integer> }
        flow Main(rows: List<List<Integer>>, name: String?) -> Tally {
            let all = rows.flatten()
            let total: Float = all.sum()
            if name.is_null { return Tally { total: 0, count: 0, grade: low, all: [] } }
            return Tally { total: total / 2, count: all.length, grade: Grade.high, first: "Dr ${name}", all: all }
        }"#;
    let executor = Script::new().executor();
    let (value, _) = timed(&executor, source, json!({"rows": [[1, 2], [4]], "name": "Ruiz"})).await;
    assert_eq!(
        value,
        json!({"total": 3.5, "count": 3, "grade": "high", "first": "Dr Ruiz", "all": [1, 2, 4]})
    );
    assert_eq!(timed(&executor, source, json!({"rows": []})).await.0["grade"], "low");
}

#[tokio::test]
async fn an_expression_with_no_value_is_an_error() {
    let source =
        "flow Main(items: List<Integer>) -> Integer { let third = items[2]  return third }";
    let error =
        call(source, json!({"items": [1]})).on(&Script::new().executor()).await.unwrap_err();
    assert_eq!((error.kind(), error.step()), (ErrorKind::Evaluation, "third"));
}

#[tokio::test]
async fn an_intent_brings_its_question_type_and_floor() {
    let source = r#"intent FindRent { given: Document  ask: "What is the rent?"  output: Integer  confidence_floor: 0.8 }
        flow Main(doc: Document) -> Integer { step Find { given: doc  apply: FindRent } }"#;
    let script =
        Script::new().reply("Find", Reply::json(9).confidence(0.7)).reply("Find", json!(900));
    assert_eq!(value(&script, source).await, 900);
    assert_has(&prompt(&script, "Find", 0), "What is the rent?");
    assert_has(&prompt(&script, "Find", 0), LEASE);
}

#[tokio::test]
async fn a_standard_flow_runs_under_a_standard_persona() {
    let source = "import axon.personas.{Summarizer}  import axon.flows.{Summarize}
        flow Main(doc: Document) -> Summary as Summarizer { step Gist { given: doc  apply: Summarize } }";
    let requests = call(source, json!({})).preview().await.unwrap();
    assert!(!requests.is_empty());
    requests.iter().for_each(|request| assert_has(&request.text(), "You are Summarizer"));
}

#[tokio::test(start_paused = true)]
async fn the_first_error_cancels_the_other_steps() {
    let source = r#"flow Main(doc: Document) -> String {
        step Slow { given: doc  ask: "a" }
        step Bad { given: doc  ask: "b" }
        return "${Slow.output}${Bad.output}"
    }"#;
    let script =
        Script::new().reply("Slow", after(900, "s")).reply("Bad", after(10, Reply::no_answer()));
    let started = Instant::now();
    assert_eq!(error(&script, source).await.step(), "Bad");
    assert_eq!(started.elapsed().as_millis(), 10);
}

#[tokio::test(start_paused = true)]
async fn a_deadline_names_the_step_that_was_late() {
    let executor = doubler().executor().with_deadline(Duration::from_millis(50));
    let error = call(DOUBLE_EACH, json!({"items": [10, 90]})).on(&executor).await.unwrap_err();
    assert_eq!((error.level(), error.step(), error.usage().calls), (Level::Timeout, "Double", 2));
}

#[tokio::test(start_paused = true)]
async fn a_run_stops_at_its_limit_of_calls() {
    let script = doubler();
    let error = call(DOUBLE_EACH, json!({ "items": vec![0; 10_001] }))
        .on(&script.executor())
        .await
        .unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::BudgetSpent, 10_000));
}

#[tokio::test]
async fn a_reply_past_the_limit_is_refused() {
    let executor = Script::new().reply("Read", "a".repeat(100)).executor();
    let executor = executor.with_limits(Limits { reply_bytes: 50, ..Limits::default() });
    assert_has(
        run_on(&executor, &one_step("", "String", "")).await.unwrap_err().message(),
        "limit of 50",
    );
}

#[tokio::test]
async fn a_higher_limit_on_replies_holds_from_the_wire_to_the_decoder() {
    let long = "a".repeat(17 << 20);
    let server =
        axon_mock::MockServer::scripted(axon_mock::Api::Compat, [axon_mock::Reply::value(&*long)]);
    let model =
        axon::HostedModel::new(axon::Provider::Compat).model("m").base_url(server.base_url());
    let executor = Executor::new(model.api_key(axon_mock::KEY));
    let read = |executor| call(&one_step("", "String", ""), json!({})).on(executor);
    assert_has(read(&executor).await.unwrap_err().message(), "limit of 16 MiB");
    let roomy = executor.clone().with_limits(Limits { reply_bytes: 18 << 20, ..Limits::default() });
    assert!(read(&roomy).await.unwrap() == long.into());
}
