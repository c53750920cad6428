//! `reason`, in a step and in a flow.

use std::collections::HashSet;

use axon::ir::{Strategy, Word};
use axon::testing::Reply;
use axon::trace::Event;

use super::*;

#[tokio::test]
async fn each_strategy_has_a_prompt_and_a_shape_of_its_own_and_a_row_in_the_trace() {
    let (mut prompts, mut shapes) = (HashSet::new(), HashSet::new());
    for strategy in Strategy::ALL.iter().map(|strategy| strategy.word()) {
        let source = format!(
            "memory Cases {{ store: ephemeral  retrieval: exact }}
             flow Main(doc: Document) -> String {{
                 let cases = recall(\"rent\") from Cases
                 step Read {{ given: [doc, cases]  ask: \"Fair?\"  reason {strategy} }}
             }}"
        );
        let script = Script::new().reply("Read", "Yes");
        let traced = run(&script, &source).await.unwrap();
        let request = script.requests().remove(0);
        assert!(prompts.insert(request.text()));
        assert!(
            shapes.insert(
                request.output_schema.unwrap().json()["properties"]["reasoning"].to_string()
            )
        );
        let row = Event::Strategy { name: strategy.into(), template_version: 1, depth: 1 };
        assert!(traced.trace.events.iter().any(|found| found.event == row), "{strategy}");
    }
}

#[tokio::test]
async fn reasoning_that_is_too_short_or_of_another_shape_is_retried() {
    let round = json!({"for": "a", "against": "b", "ruling": "c"});
    let reply = |reasoning| Reply::from("Yes").with("reasoning", reasoning);
    let script = (Script::new()
        .reply("Read", reply(json!(["a", "b"])))
        .reply("Read", reply(json!([round]))))
    .reply("Read", reply(json!([round, round])));
    let traced = run(&script, &one_step("", "String", "reason debate { depth: 2 }")).await.unwrap();
    assert_eq!(traced.usage.calls, 3);
}

#[tokio::test]
async fn show_work_keeps_the_reasoning() {
    let script =
        Script::new().reply("Read", Reply::from("Yes").with("reasoning", json!(["a", "b"])));
    for (field, kept) in [("show_work: true", Some(json!(["a", "b"]))), ("show_work: false", None)]
    {
        let source =
            one_step("", "String", &format!("reason {{ chain_of_thought: true  {field} }}"));
        assert_eq!(run(&script, &source).await.unwrap().steps[0].reasoning, kept);
    }
    assert_has(&prompt(&script, "Read", 0), "in small steps");
}

#[tokio::test]
async fn in_a_flow_the_derivation_goes_to_the_next_step() {
    let source = r#"flow Main(doc: Document) -> String {
        step Frame { given: doc  ask: "The issue?" }
        reason socratic
        step Decide { given: Frame.output  ask: "Decide." }
    }"#;
    let pair = json!({"question": "Is it due?", "answer": "Monthly."});
    let script = (Script::new().reply("Frame", "Late rent").reply("Decide", "Pay"))
        .reply("socratic", Reply::from("It is owed").with("reasoning", json!([pair, pair])));
    assert_eq!(value(&script, source).await, "Pay");
    assert_has(&prompt(&script, "socratic", 0), "Late rent");
    assert_has(&prompt(&script, "Decide", 0), "1. question: Is it due?");
    assert_has(&prompt(&script, "Decide", 0), "Conclusion: It is owed");
}

#[tokio::test]
async fn a_reason_block_is_a_step_with_a_topic() {
    let source = r#"flow Main(doc: Document, other: String) -> Integer {
        reason about Arrears { given: doc  ask: "How much is owed?"  depth: 4  output: Integer }
    }"#;
    let request = call(source, json!({"other": "unseen"})).preview().await.unwrap().remove(0);
    for part in ["The topic is: Arrears", "How much is owed?", "4 or more", LEASE] {
        assert_has(&request.text(), part);
    }
    assert_lacks(&request.text(), "unseen");
}

#[tokio::test]
async fn empty_entries_are_no_reasoning() {
    let script =
        Script::new().reply("Read", Reply::from("Ana").with("reasoning", json!(["", " "])));
    let source = one_step("anchor A { require: step_by_step }", "String", "");
    assert_has(error(&script, &source).await.message(), "an entry is empty");
}
