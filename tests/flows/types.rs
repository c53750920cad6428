//! Types, ranges and `where` rules, on replies and on arguments.

use axon::testing::{Reply, Verdict};
use axon::{ErrorKind, Level, Limits, Opinion, Repair};

use super::*;

#[tokio::test]
async fn each_type_takes_a_right_reply_after_a_wrong_one() {
    let declarations = "enum Kind { home, shop }  type Stars(1..5)
        type Tree { name: String, children: List<Tree>, twin: Tree? }
        type Span { from: Integer, to: Integer } where from <= to";
    let tree = json!({"name": "a", "children": [{"name": "b", "children": [], "twin": null}], "twin": null});
    let cases = [
        ("Integer", json!(3.7), json!(3)),
        ("Float", json!("many"), json!(2.5)),
        ("Boolean", json!("perhaps"), json!(false)),
        ("Duration", json!("soon"), json!("30d")),
        ("Kind", json!("barn"), json!("shop")),
        ("Stars", json!(6), json!(5)),
        ("RiskScore", json!(1.5), json!(1.0)),
        ("SentimentScore", json!(-2), json!(-1.0)),
        ("List<Stars>", json!([1, 0]), json!([1, 2])),
        ("Tree", json!({"name": "a", "children": [{"name": "b"}]}), tree),
        ("List<Span>", json!([{"from": 2, "to": 1}]), json!([{"from": 1, "to": 2}])),
    ];
    for (ty, wrong, right) in cases {
        let script = Script::new().reply("Read", wrong).reply("Read", right.clone());
        let traced = run(&script, &one_step(declarations, ty, "")).await.unwrap();
        assert_eq!(traced.value.to_json(), right, "{ty}");
        assert_eq!(traced.usage.calls, 2, "{ty}");
    }
}

#[tokio::test]
async fn a_sloppy_reply_is_repaired_without_a_retry() {
    let script = Script::new().reply("Read", Reply::raw("Sure!\n```json\n{'value': [1, 2,]}\n```"));
    let traced = run(&script, &one_step("", "List<Integer>", "")).await.unwrap();
    assert_eq!((traced.value.to_json(), traced.usage.calls), (json!([1, 2]), 1));
    assert!(traced.steps[0].validation.repairs.contains(&Repair::ExtraComma));
}

#[tokio::test]
async fn a_value_with_no_envelope_is_taken_but_a_broken_envelope_is_not() {
    let source = one_step("type Terms { rent: Integer }", "Terms", "");
    let script = Script::new().reply("Read", Reply::raw(r#"{"rent": 900}"#));
    assert_eq!(value(&script, &source).await, json!({"rent": 900}));

    let source = one_step("", "Summary", "");
    assert_eq!(
        value(&Script::new().reply("Read", Reply::raw("A lease.")), &source).await,
        "A lease."
    );
    for broken in
        [r#"{"value": 7, "declined"#, r#"{"value": ["a", "b"]}"#, r#"{"error": "busy"}"#, ""]
    {
        let error = error(&Script::new().reply("Read", Reply::raw(broken)), &source).await;
        assert_eq!(error.kind(), ErrorKind::RefineExhausted, "{broken}");
    }
}

#[tokio::test]
async fn a_cut_off_reply_is_an_error_of_its_own_even_if_it_parses() {
    let script = Script::new().reply("Read", Reply::cut_off(r#"{"value": "Ana"}"#).tokens(5, 7));
    let error = error(&script, &one_step("", "String", "")).await;
    assert_eq!((error.kind(), error.usage().total_tokens()), (ErrorKind::CutOff, 12));
}

#[tokio::test]
async fn a_sentence_rule_is_judged_and_its_failure_feeds_the_retry() {
    let source = one_step(r#"type Greeting where "It is polite.""#, "List<Greeting>", "");
    let script =
        (Script::new().reply("Read", json!(["Oi", "Hey"])).reply("Read", json!(["Good day"])))
            .judge("Read", Verdict::Fail("too curt".into()))
            .judge("Read", Verdict::Pass);
    assert_eq!(value(&script, &source).await, json!(["Good day"]));
    assert_eq!(script.requests().len(), 4, "one judging call for each attempt");
    assert_has(&prompt(&script, "Read", 2), "`[1]`: breaks the rule \"It is polite.\": too curt");
}

#[tokio::test]
async fn an_argument_is_held_against_its_type_before_any_call() {
    let source = r#"type Span { from: Integer, to: Integer } where from <= to
        flow Main(spans: List<Span>) -> String { step S { ask: "Go" } }"#;
    let script = Script::new();
    let error = call(source, json!({"spans": [{"from": 2, "to": 1}]}))
        .on(&script.executor())
        .await
        .unwrap_err();
    assert_eq!((error.kind(), error.level()), (ErrorKind::Input, Level::Validation));
    assert_has(&error.to_string(), "`spans[0]`: a `Span` must meet `from <= to`");
    assert!(script.requests().is_empty());
}

#[tokio::test]
async fn a_wrong_missing_unknown_or_huge_argument_is_named() {
    let program =
        axon::compile(r#"flow Main(fact: FactualClaim) -> String { step S { ask: "Go" } }"#)
            .unwrap();
    let executor =
        Script::new().executor().with_limits(Limits { input_bytes: 10, ..Limits::default() });
    let cases = [
        (Inputs::new(), "`fact` is missing"),
        (Inputs::new().with_text("fcat", "x"), "no parameter `fcat`"),
        (Inputs::new().with("fact", 3_i64), "expected a `FactualClaim`, found 3"),
        (Inputs::new().with("fact", Opinion::new("Nice")), "is no `FactualClaim`"),
        (Inputs::new().with_text("fact", "eleven bytes"), "the limit is 10"),
    ];
    for (inputs, message) in cases {
        let error = program.flow("Main").unwrap().call(inputs).on(&executor).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert_has(&error.to_string(), message);
    }
}

#[tokio::test]
async fn a_record_that_code_assembles_meets_its_rules_too() {
    let source = "type Span { from: Integer, to: Integer } where from <= to
        flow Main(n: Integer) -> Span { return Span { from: n, to: 5 } }";
    let executor = Script::new().executor();
    assert!(call(source, json!({"n": 5})).on(&executor).await.is_ok());
    let error = call(source, json!({"n": 6})).on(&executor).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Validation);
}

#[tokio::test]
async fn a_type_that_names_rust_code_is_refused_outside_the_macro() {
    let script = Script::new();
    let error =
        error(&script, &one_step("type Sum { n: Integer } where crate::adds_up", "Sum", "")).await;
    assert_eq!(error.kind(), ErrorKind::Setup);
    assert!(script.requests().is_empty());
}

#[tokio::test]
async fn a_sum_that_is_right_on_paper_meets_its_rule() {
    let bill = "type Bill { lines: List<Float>, total: Float } where lines.sum() == total";
    let source = one_step(bill, "Bill", "");
    for (lines, total, is_right) in
        [([0.1, 0.2], 0.3, true), ([0.1, 0.2], 0.31, false), ([1e9, 0.01], 1e9, false)]
    {
        let script = Script::new().reply("Read", json!({"lines": lines, "total": total}));
        assert_eq!(run(&script, &source).await.is_ok(), is_right, "{lines:?} and {total}");
    }
}
