//! `refine` and `on_failure`.

use std::time::Duration;

use axon::model::{ModelFault, Role};
use axon::testing::Reply;
use axon::{ErrorKind, Level, Resolution};
use tokio::time::Instant;

use super::*;

fn stars(refine: &str) -> String {
    one_step("type Stars(1..5)", "Stars", refine)
}

fn always_wrong() -> Script {
    Script::new().reply("Read", Reply::json(9).tokens(10, 1))
}

#[tokio::test]
async fn running_out_gives_the_last_reply_its_failures_and_the_usage() {
    let error = error(&always_wrong(), &stars("")).await;
    assert_eq!((error.kind(), error.level()), (ErrorKind::RefineExhausted, Level::RefineExhausted));
    assert_eq!((error.flow(), error.step(), error.attempts()), ("Main", "Read", 3));
    assert_has(error.last_reply().unwrap(), "9");
    assert_has(&error.failures()[0].message, "5");
    assert_eq!((error.usage().calls, error.usage().total_tokens()), (3, 33));
}

#[tokio::test]
async fn max_attempts_counts_the_first_in_the_step_or_after_it() {
    assert_eq!(error(&always_wrong(), &stars("refine { max_attempts: 5 }")).await.usage().calls, 5);
    let after = r#"type Stars(1..5)
        flow Main(doc: Document) -> Stars { step Read { ask: "Rate." }  refine { max_attempts: 2 } }"#;
    assert_eq!(error(&always_wrong(), after).await.usage().calls, 2);
}

#[tokio::test]
async fn a_retry_carries_the_last_reply_and_its_failures_unless_told_not_to() {
    let script =
        Script::new().reply("Read", json!(9)).reply("Read", json!(8)).reply("Read", json!(4));
    assert_eq!(value(&script, &stars("")).await, 4);
    let (first, third) = (&script.requests()[0].messages, &script.requests()[2].messages);
    assert_eq!(third[..2], first[..]);
    assert_eq!((third.len(), third[2].role), (4, Role::Assistant));
    assert_has(&third[2].text(), "8");
    assert_has(&third[3].text(), "8");

    let script = always_wrong();
    error(&script, &stars("refine { pass_failure_context: false }")).await;
    assert_eq!(prompt(&script, "Read", 0), prompt(&script, "Read", 2));
}

#[tokio::test(start_paused = true)]
async fn backoff_sets_the_waits() {
    for (backoff, millis) in
        [("none", 0), ("linear", 500 + 1000 + 1500), ("exponential", 500 + 1000 + 2000)]
    {
        let started = Instant::now();
        error(&always_wrong(), &stars(&format!("refine {{ max_attempts: 4 backoff: {backoff} }}")))
            .await;
        assert_eq!(started.elapsed(), Duration::from_millis(millis), "{backoff}");
    }
}

#[tokio::test]
async fn on_exhaustion_raises_falls_back_or_escalates() {
    let script = always_wrong();
    let error = error(&script, &stars("refine { on_exhaustion: raise NoRating }")).await;
    assert_eq!((error.kind(), error.raised()), (ErrorKind::RefineExhausted, Some("NoRating")));

    let traced = run(&script, &stars("refine { on_exhaustion: fallback(3) }")).await.unwrap();
    assert_eq!((traced.value.to_json(), traced.warnings.len()), (json!(3), 1));

    let executor = script.executor().on_escalation(|_| async { Resolution::replace(2_i64) });
    let traced = run_on(&executor, &stars("refine { on_exhaustion: escalate }")).await.unwrap();
    assert_eq!(traced.value.to_json(), 2);
}

#[tokio::test]
async fn warn_keeps_the_last_well_typed_value_and_never_an_ill_typed_one() {
    let source = stars("confidence_floor: 0.9 refine { on_exhaustion: warn }");
    let script =
        Script::new().reply("Read", Reply::json(4).confidence(0.5)).reply("Read", json!(9));
    let traced = run(&script, &source).await.unwrap();
    assert_eq!((traced.value.to_json(), traced.confidence), (json!(4), Some(0.5)));
    assert_eq!(error(&always_wrong(), &source).await.kind(), ErrorKind::RefineExhausted);
}

#[tokio::test]
async fn a_failed_call_spends_no_attempts() {
    let script = Script::new().reply("Read", Reply::error(ModelFault::Unauthorized, "bad key"));
    let error = error(&script, &stars("")).await;
    assert_eq!(
        (error.kind(), error.level()),
        (ErrorKind::Model(ModelFault::Unauthorized), Level::Runtime)
    );
    assert_eq!(script.requests().len(), 1);
}

fn failing(on_failure: &str) -> String {
    format!(
        "type Stars(1..5)
         flow Main(doc: Document) -> Stars on_failure: {on_failure} {{
             step Read {{ ask: \"Rate.\" refine {{ max_attempts: 1 }} }}
         }}"
    )
}

#[tokio::test]
async fn on_failure_retry_runs_the_flow_again_and_tells_it_why() {
    let script = Script::new().reply_with("Read", |request| {
        json!(if request.text().contains("An earlier result failed") { 4 } else { 9 })
    });
    assert_eq!(value(&script, &failing("retry")).await, 4);
    assert_eq!(error(&always_wrong(), &failing("retry(max_attempts: 4)")).await.usage().calls, 4);

    let declining = Script::new().reply("Read", Reply::no_answer());
    assert_eq!(error(&declining, &failing("retry")).await.usage().calls, 1);
}

#[tokio::test]
async fn on_failure_raises_logs_or_escalates() {
    let script = always_wrong();
    assert_eq!(error(&script, &failing("raise Unrated")).await.raised(), Some("Unrated"));

    let logged = error(&script, &failing("log")).await;
    let [.., log, end] = &logged.trace().unwrap().events[..] else { panic!("{logged}") };
    assert!(matches!(log.event, axon::trace::Event::Log { .. }), "{log:?}");
    assert_eq!(end.event, axon::trace::Event::FlowFailed { error: logged.to_string() });

    let executor = script.executor().on_escalation(|_| async { Resolution::replace(1_i64) });
    assert_eq!(run_on(&executor, &failing("escalate")).await.unwrap().value.to_json(), 1);
}

#[tokio::test]
async fn warn_never_keeps_an_answer_that_the_judge_has_not_seen() {
    let source = r#"anchor Polite { reject: ["rudeness"] }
        flow Main(doc: Document) -> String {
            step Read { ask: "Reply."  refine { on_exhaustion: warn } }
            validate Read against String { if length > 3 -> refine(max_attempts: 3) }
        }"#;
    let script = Script::new().reply("Read", "You fool.").reply("Read", json!([1, 2]));
    assert_eq!(error(&script, source).await.kind(), ErrorKind::RefineExhausted);
}

#[tokio::test]
async fn a_fallback_meets_the_rules_of_its_type() {
    let refine = r#"refine { max_attempts: 1  on_exhaustion: fallback("Go away.") }"#;
    let source = one_step(r#"type Note where "it is polite""#, "Note", refine);
    let verdict = json!({"rule_1": {"reason": "It is rude.", "passes": false}});
    let script =
        Script::new().reply("Read", json!([1, 2])).judge("Read", Reply::raw(verdict.to_string()));
    assert_has(error(&script, &source).await.message(), "It is rude.");
}

#[tokio::test]
async fn the_last_reply_of_a_model_that_gives_data_is_that_data() {
    let reply =
        axon::ModelResponse { structured: Some(json!({"value": "x"})), ..Default::default() };
    let error = error(&Script::new().reply("Read", reply), &one_step("", "Integer", "")).await;
    assert_eq!(error.last_reply(), Some(r#"{"value":"x"}"#));
}
