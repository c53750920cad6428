//! `validate`.

use axon::ErrorKind;
use axon::testing::{Reply, Verdict};

use super::*;

fn gated(rules: &str) -> String {
    format!(
        "type Terms {{ rent: Integer }}
         type SaneTerms {{ rent: Integer }} where rent > 0
         flow Main(doc: Document) -> String {{
             step Read {{ ask: \"Terms?\"  output: Terms }}
             step Tell {{ given: Read.output  ask: \"Tell it.\" }}
             validate Read.output against SaneTerms {{ {rules} }}
             return Tell.output
         }}"
    )
}

fn rents(rents: &[i64]) -> Script {
    let script = Script::new().reply("Tell", "Told.");
    rents.iter().fold(script, |script, rent| script.reply("Read", json!({ "rent": rent })))
}

#[tokio::test]
async fn a_gate_reruns_the_maker_and_readers_see_only_what_passed() {
    let script = rents(&[-5, 70_000, 900]);
    value(&script, &gated("if rent > 50000 -> refine")).await;
    assert_has(&prompt(&script, "Read", 1), "rent > 0");
    assert_has(&prompt(&script, "Read", 2), "rent > 50000");
    assert_eq!(script.requests().len(), 4);
    assert_has(&prompt(&script, "Tell", 0), r#"{"rent":900}"#);
}

#[tokio::test]
async fn a_rule_may_bring_its_own_policy() {
    let error = error(&rents(&[1]), &gated("if rent < 10 -> refine(max_attempts: 5)")).await;
    assert_eq!((error.kind(), error.attempts()), (ErrorKind::RefineExhausted, 5));
}

#[tokio::test]
async fn raise_stops_the_run_at_once() {
    let error = error(&rents(&[1]), &gated("if rent < 10 -> raise TooCheap")).await;
    assert_eq!(
        (error.kind(), error.raised(), error.usage().calls),
        (ErrorKind::Validation, Some("TooCheap"), 1)
    );
}

#[tokio::test]
async fn warn_goes_on_and_pass_ends_the_rules() {
    let rules = r#"if rent < 10 -> warn "Very low"  if rent == 1 -> pass  if rent < 5 -> refine"#;
    let traced = run(&rents(&[2, 1]), &gated(rules)).await.unwrap();
    let warnings: Vec<_> = traced.warnings.iter().map(|warning| &warning.message).collect();
    assert_eq!((warnings, traced.usage.calls), (vec![&"Very low".to_owned()], 3));
}

#[tokio::test]
async fn a_rule_on_confidence_makes_the_step_report_it() {
    let reply = |confidence| Reply::json(json!({"rent": 900})).confidence(confidence);
    let script = rents(&[]).reply("Read", reply(0.4)).reply("Read", reply(0.9));
    let traced = run(&script, &gated("if confidence < 0.8 -> refine")).await.unwrap();
    assert_eq!(traced.step("Read").unwrap().confidence, Some(0.9));
}

#[tokio::test]
async fn a_validate_step_costs_no_call_unless_the_type_has_a_sentence() {
    let source = |rule: &str| {
        format!(
            "type Terms {{ rent: Integer }}  type Checked {{ rent: Integer }} where {rule}
             flow Main(doc: Document) -> Checked {{
                 step Read {{ ask: \"Terms?\"  output: Terms }}
                 step Check {{ validate Read.output against: Checked  output: Checked }}
             }}"
        )
    };
    let script = rents(&[900]).judge("Read", Verdict::Pass).judge("Check", Verdict::Pass);
    let traced = run(&script, &source("rent > 0")).await.unwrap();
    assert_eq!((traced.value.to_json(), traced.usage.calls), (json!({"rent": 900}), 1));
    assert_eq!(run(&script, &source("\"The rent is plausible.\"")).await.unwrap().usage.calls, 2);
}

#[tokio::test]
async fn a_gate_on_a_called_flow_tells_the_step_that_made_the_result() {
    let source = r#"type Terms { rent: Integer }
        flow Inner(doc: Document) -> Terms { step Read { ask: "Terms?" } }
        flow Main(doc: Document) -> Terms {
            step Call { given: doc  apply: Inner }
            validate Call.output against Terms { if rent < 10 -> refine }
            return Call.output
        }"#;
    let script = Script::new().reply_with(
        "Read",
        |request| json!({ "rent": if request.text().contains("rent < 10") { 900 } else { 1 } }),
    );
    assert_eq!(value(&script, source).await, json!({"rent": 900}));
}

#[tokio::test]
async fn a_gate_does_not_retry_a_declined_answer() {
    let source = r#"flow Main(doc: Document) -> List<String> {
        step Read { ask: "Pets?" }
        validate Read.output against List<String> { if Read.output.length == 0 -> refine }
        return Read.output
    }"#;
    let error = error(&Script::new().reply("Read", Reply::no_answer()), source).await;
    assert_eq!(error.usage().calls, 1);
}
