//! Confidence floors, anchors, declining, and every `on_violation`.

use axon::ir::{Standard, Word};
use axon::model::Purpose;
use axon::testing::{Reply, Verdict};
use axon::trace::Event;
use axon::{ErrorKind, Level, Resolution};

use super::*;

const LEAK: &str = "Write to ana@example.com";

fn guarded(on_violation: &str) -> String {
    one_step(&format!("anchor Private {{ reject: [pii] {on_violation} }}"), "String", "")
}

#[tokio::test]
async fn the_floor_is_the_highest_of_the_anchors_and_the_steps_else_the_personas() {
    let cases = [
        ("persona P { confidence_threshold: 0.8 }", "", 0.8),
        ("persona P { confidence_threshold: 0.8 }", "confidence_floor: 0.6", 0.6),
        ("anchor A { confidence_floor: 0.9 }", "confidence_floor: 0.6", 0.9),
        ("anchor A { confidence_floor: 0.5 }", "confidence_floor: 0.6", 0.6),
    ];
    for (declaration, field, floor) in cases {
        let script = (Script::new().reply("Read", Reply::from("unsure").confidence(floor - 0.01)))
            .reply("Read", Reply::from("sure").confidence(floor));
        let traced = run(&script, &one_step(declaration, "String", field)).await.unwrap();
        assert_eq!((traced.value.to_json(), traced.confidence), (json!("sure"), Some(floor)));
    }
}

#[tokio::test]
async fn a_missing_report_fails_a_floor() {
    let script = Script::new().reply("Read", Reply::raw(r#"{"value": "Ana"}"#));
    let error =
        error(&script, &one_step("", "String", "confidence_floor: 0.1 refine { max_attempts: 1 }"))
            .await;
    assert_eq!((error.kind(), error.level()), (ErrorKind::Confidence, Level::Confidence));
}

#[tokio::test]
async fn every_standard_word_can_fail_an_answer() {
    let text = "SSN 219-09-9999, call (415) 555-0134, ana@example.com, card 4111 1111 1111 1111";
    for word in Standard::ALL {
        let field = if word.is_requirement() { "require" } else { "reject" };
        let source = one_step(&format!("anchor A {{ {field}: [{}] }}", word.word()), "String", "");
        let reply = Reply::from(text).quotes([]).with("reasoning", json!([]));
        let script = Script::new().reply("Read", reply).judge("Read", Verdict::Fail("no".into()));
        let executor =
            script.executor().on_escalation(|_| async { Resolution::Reject("no".into()) });
        let error = run_on(&executor, &source).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::RefineExhausted, "{word:?}: {error}");

        let script = Script::new().reply("Read", "Ana rents it [1].").judge("Read", Verdict::Pass);
        let executor = script.executor().on_escalation(|_| async { Resolution::Accept });
        run_on(&executor, &source).await.unwrap();
    }
}

#[tokio::test]
async fn a_breach_that_code_finds_costs_no_judge_and_is_not_repeated_in_the_error() {
    let script = Script::new().reply("Read", LEAK);
    let error =
        error(&script, &one_step("anchor A { reject: [pii, violence] }", "String", "")).await;
    assert!(script.requests().iter().all(|request| request.purpose == Purpose::Answer));
    assert_has(&error.to_string(), "anchor A: the answer holds an email address");
    assert_lacks(&format!("{error} {error:?}"), "ana@");
}

#[tokio::test]
async fn an_anchor_sees_every_field_and_the_work_that_is_shown() {
    let anchor = "anchor A { reject: [pii] }  type Note { lines: List<String> }";
    let script = Script::new().reply("Read", json!({"lines": ["Hello", LEAK]}));
    assert_eq!(
        error(&script, &one_step(anchor, "Note", "")).await.failures()[0].kind,
        ErrorKind::AnchorBreach
    );

    let script = Script::new().reply("Read", Reply::from("Hello").with("reasoning", json!([LEAK])));
    assert!(run(&script, &one_step(anchor, "String", "reason { show_work: true }")).await.is_err());
    assert!(run(&script, &one_step(anchor, "String", "reason { show_work: false }")).await.is_ok());
}

#[tokio::test]
async fn sentences_and_judged_words_of_all_anchors_share_one_call() {
    let anchors = r#"anchor Kind { require: "It thanks the reader." }  anchor Calm { reject: [violence, "sarcasm"] }"#;
    let script =
        Script::new().reply("Read", "Oh, great.").judge("Read", Verdict::FailOn("sarcasm".into()));
    let error = error(&script, &one_step(anchors, "String", "refine { max_attempts: 1 }")).await;
    assert_eq!((error.level(), error.usage().calls), (Level::AnchorBreach, 2));
    let blamed: Vec<_> = error.failures().iter().map(|failure| failure.anchor.as_deref()).collect();
    assert_eq!(blamed, [Some("Calm")]);
    for part in ["It thanks the reader.", "violence", "sarcasm", "Oh, great.", LEASE] {
        assert_has(&prompt(&script, "Read", 1), part);
    }
}

#[tokio::test]
async fn a_judge_that_fails_is_a_failure() {
    let source = one_step("anchor A { reject: [violence] }", "String", "");
    for judge in [Reply::raw("Looks fine to me!"), Reply::raw("{}"), Reply::cut_off("{")] {
        assert!(
            run(&Script::new().reply("Read", "Hello").judge("Read", judge), &source).await.is_err()
        );
    }
}

#[tokio::test]
async fn another_word_needs_a_rust_checker_before_the_first_call() {
    let source = one_step("anchor A { reject: [shouting] }", "String", "");
    let script = Script::new().reply("Read", "HELLO").reply("Read", "Hello");
    assert_eq!(error(&script, &source).await.kind(), ErrorKind::Setup);
    assert!(script.requests().is_empty());

    let executor = script.executor().with_checker("shouting", |answer| {
        if answer.text.contains("LL") { Err("use lower case".into()) } else { Ok(()) }
    });
    assert_eq!(run_on(&executor, &source).await.unwrap().value.to_json(), "Hello");
    assert_has(&prompt(&script, "Read", 1), "anchor A: use lower case");
}

#[tokio::test]
async fn raise_names_the_error_once_attempts_are_spent() {
    let error =
        error(&Script::new().reply("Read", LEAK), &guarded("on_violation: raise Leak")).await;
    assert_eq!(
        (error.kind(), error.raised(), error.attempts()),
        (ErrorKind::AnchorBreach, Some("Leak"), 3)
    );
}

#[tokio::test]
async fn warn_and_log_keep_the_value_and_say_so() {
    let script = Script::new().reply("Read", LEAK);
    let warned = run(&script, &guarded("on_violation: warn")).await.unwrap();
    assert_eq!(warned.value.to_json(), LEAK);
    assert_has(&warned.warnings[0].message, "anchor Private");
    assert!(!warned.steps[0].validation.is_valid());

    let logged = run(&script, &guarded("on_violation: log")).await.unwrap();
    assert!(logged.warnings.is_empty());
    assert!(logged.trace.events.iter().any(|row| matches!(row.event, Event::Log { .. })));
}

#[tokio::test]
async fn fallback_replaces_the_value() {
    let source = guarded(r#"on_violation: fallback("Withheld")"#);
    assert_eq!(value(&Script::new().reply("Read", LEAK), &source).await, "Withheld");
}

#[tokio::test]
async fn escalate_asks_the_handler_and_without_one_raises() {
    let (script, source) = (Script::new().reply("Read", LEAK), guarded("on_violation: escalate"));
    assert_eq!(error(&script, &source).await.kind(), ErrorKind::RefineExhausted);
    let decide = async |resolution: Resolution| {
        let executor = script.executor().on_escalation(move |case| {
            assert_eq!((&*case.step.name, case.value), ("Read", Some(LEAK.into())));
            std::future::ready(resolution.clone())
        });
        run_on(&executor, &source).await.map(|traced| traced.value.to_json())
    };
    assert_eq!(decide(Resolution::Accept).await.unwrap(), LEAK);
    assert_eq!(decide(Resolution::replace("Write in.".to_owned())).await.unwrap(), "Write in.");
    assert_has(decide(Resolution::Reject("never".into())).await.unwrap_err().message(), "never");
    assert_has(
        decide(Resolution::replace(7_i64)).await.unwrap_err().message(),
        "expected a `String`",
    );
}

#[tokio::test]
async fn a_lenient_anchor_or_step_does_not_excuse_a_strict_anchor() {
    let script = Script::new().reply("Read", LEAK);
    let both =
        "anchor Soft { reject: [pii] on_violation: warn }  anchor Hard { reject: [email_address] }";
    assert!(run(&script, &one_step(both, "String", "")).await.is_err());
    let source =
        one_step("anchor Hard { reject: [pii] }", "String", "refine { on_exhaustion: warn }");
    assert!(run(&script, &source).await.is_err());
}

#[tokio::test]
async fn a_value_that_warn_keeps_has_still_faced_the_judge() {
    let anchors =
        "anchor Soft { reject: [pii] on_violation: warn }  anchor Hard { reject: [violence] }";
    let script = Script::new().reply("Read", LEAK).judge("Read", Verdict::Fail("a threat".into()));
    assert_has(error(&script, &one_step(anchors, "String", "")).await.message(), "a threat");
}

#[tokio::test]
async fn human_review_needs_a_reviewer_whose_reason_reaches_the_model() {
    let source = one_step("anchor A { require: human_review }", "String", "");
    let script = Script::new().reply("Read", "Draft").reply("Read", "Final");
    assert_eq!(error(&script, &source).await.kind(), ErrorKind::Setup);
    let executor = script.executor().on_escalation(|case| async move {
        if case.value == Some("Final".into()) {
            Resolution::Accept
        } else {
            Resolution::Reject("finish it".into())
        }
    });
    assert_eq!(run_on(&executor, &source).await.unwrap().value.to_json(), "Final");
    assert_has(&prompt(&script, "Read", 1), "finish it");
}

#[tokio::test]
async fn no_answer_is_nothing_or_an_error_and_is_never_retried() {
    let anchor =
        r#"anchor A { confidence_floor: 0.9  unknown_response: "The lease does not say" }"#;
    for reply in [
        Reply::no_answer(),
        Reply::raw(r#"{"declined": "It is not stated."}"#),
        Reply::raw(r#"{"value": null}"#),
    ] {
        let script = Script::new().reply("Read", reply);
        assert_eq!(value(&script, &one_step(anchor, "Integer?", "")).await, json!(null));
        assert_eq!(value(&script, &one_step(anchor, "List<String>", "")).await, json!([]));
        let error = error(&script, &one_step(anchor, "Integer", "")).await;
        assert_eq!(
            (error.kind(), error.message()),
            (ErrorKind::Declined, "The lease does not say")
        );
        assert_eq!(script.requests().len(), 3);
    }
}

#[tokio::test]
async fn a_refusal_is_an_error_even_for_a_list() {
    let source = one_step("persona P { refuse_if: [legal_advice] }", "List<String>", "");
    let error = error(&Script::new().reply("Read", Reply::declined("legal_advice")), &source).await;
    assert_eq!((error.kind(), error.usage().calls), (ErrorKind::Declined, 1));
    assert_has(error.message(), "legal_advice");
}

#[tokio::test]
async fn a_flow_takes_every_anchor_unless_it_opts_out_and_a_callee_keeps_its_callers() {
    let script = Script::new().reply("Read", LEAK);
    let program = |main: &str| {
        format!(
            "anchor Private {{ reject: [pii] }}
             flow Inner(doc: Document) -> String constrained_by [] {{ step Read {{ ask: \"Go\" }} }}
             flow Main(doc: Document) -> String {main} {{ step Call {{ given: doc  apply: Inner }} }}"
        )
    };
    let error = error(&script, &program("")).await;
    assert_eq!((error.flow(), error.step()), ("Inner", "Read"));
    assert_eq!(value(&script, &program("constrained_by []")).await, LEAK);
}
