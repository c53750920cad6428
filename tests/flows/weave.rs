//! `weave`: every spelling, style and format.

use axon::model::ModelResponse;
use axon::testing::Reply;
use axon::trace::Event;

use super::*;

fn woven(output: &str, fields: &str) -> String {
    format!(
        "type Terms {{ rent: String, pets: String?, notes: List<String> }}
         flow Main(doc: Document) -> {output} {{
             step A {{ given: doc  ask: \"a\" }}
             step B {{ given: doc  ask: \"b\" }}
             step C {{ given: doc  ask: \"c\" }}
             {fields}
         }}"
    )
}

fn block(output: &str, fields: &str) -> String {
    woven(output, &format!("weave {{ sources: [A, B, C]  target: Terms2  {fields} }}"))
}

fn views() -> Script {
    Script::new().reply("A", "view a").reply("B", "view b").reply("C", "view c")
}

fn tally() -> Json {
    json!([
        {"topic": "pets", "positions": [{"claim": "No pets", "sources": ["A", "A"]}]},
        {"topic": "rent", "positions": [
            {"claim": "$950", "sources": ["C"]},
            {"claim": "$900", "sources": ["A", "B"]},
        ]},
        {"topic": "tenant", "positions": [{"claim": "Ana rents", "sources": ["A", "B", "C"]}]},
    ])
}

async fn listed(fields: &str) -> Json {
    value(
        &views().tally("Terms2", tally()),
        &block("List<String>", &format!("format: list {fields}")),
    )
    .await
}

#[tokio::test]
async fn synthesise_is_one_call_that_surfaces_conflicts() {
    let script =
        views().reply("Terms2", Reply::from("# All").with("conflicts", json!(["The rent"])));
    let traced = run(&script, &block("String", "priority: [C, A]")).await.unwrap();
    assert_eq!((traced.value.to_json(), traced.usage.calls), (json!("# All"), 4));
    assert_eq!(traced.step("Terms2").unwrap().conflicts[0].topic, "The rent");
    for part in ["view a", "view b", "view c", "in order: C, A", "Markdown"] {
        assert_has(&prompt(&script, "Terms2", 0), part);
    }
}

#[tokio::test]
async fn consensus_keeps_what_a_quorum_backs_and_counts_a_source_once() {
    assert_eq!(listed("style: consensus").await, json!(["$900", "Ana rents"]));
    assert_eq!(listed("style: consensus  quorum: 3").await, json!(["Ana rents"]));
}

#[tokio::test]
async fn reconcile_follows_priority_and_else_the_majority() {
    assert_eq!(
        listed("style: reconcile  priority: [C]").await,
        json!(["No pets", "$950", "Ana rents"])
    );
    assert_eq!(listed("style: reconcile").await, json!(["No pets", "$900", "Ana rents"]));
}

#[tokio::test]
async fn rank_sorts_by_support_and_breaks_ties_by_priority() {
    assert_eq!(
        listed("style: rank  priority: [C]").await,
        json!(["Ana rents", "$900", "$950", "No pets"])
    );
    let script = views().tally("Terms2", tally());
    let ranked =
        value(&script, &block("List<RankedClaim>", "style: consensus  format: ranked")).await;
    assert_eq!(ranked[1], json!({"claim": "$900", "score": 2.0 / 3.0, "sources": ["A", "B"]}));
    assert_eq!(value(&script, &block("String", "style: consensus")).await, "- $900\n- Ana rents");
}

#[tokio::test]
async fn a_structured_result_is_written_from_the_kept_claims_alone() {
    let source = woven(
        "Terms",
        "weave { sources: [A, B, C]  target: Terms  format: structured  style: consensus }",
    );
    let terms = json!({"rent": "$900", "pets": null, "notes": []});
    let script =
        views().tally("Terms", tally()).reply("Terms", json!({})).reply("Terms", terms.clone());
    assert_eq!(value(&script, &source).await, terms);
    assert_eq!(script.requests_for("Terms").len(), 3, "the tally is not repeated");
    assert_has(&prompt(&script, "Terms", 1), r#"["$900","Ana rents"]"#);
    assert_lacks(&prompt(&script, "Terms", 1), "view a");
}

#[tokio::test]
async fn the_bracket_form_takes_a_type_topics_a_style_and_the_fields_to_fill() {
    let fields = r#"weave [A, B, C] into Merged { format: Terms  priority: [money, animals]  style: "terse"  include: [rent] }"#;
    let script = views().reply("Merged", json!({"rent": "$900"}));
    assert_eq!(
        value(&script, &woven("Terms", fields)).await,
        json!({"rent": "$900", "pets": null, "notes": []})
    );
    assert_has(&prompt(&script, "Merged", 0), "in order: money, animals. Style: terse");
    assert_lacks(&prompt(&script, "Merged", 0), "pets");
}

#[tokio::test]
async fn a_loops_results_are_the_sources_and_an_unknown_source_is_retried() {
    let source = r#"flow Main(items: List<String>) -> List<String> {
        for item in items { step View { given: item  ask: "Say." } }
        step Agreed { weave [View.output] format: list style: consensus }
    }"#;
    let backed = |last: &str| json!([{"topic": "t", "positions": [{"claim": "Both", "sources": ["View[0]", last]}]}]);
    let script = Script::new()
        .reply("View", "v")
        .tally("Agreed", backed("View[7]"))
        .tally("Agreed", backed("View[1]"));
    let value =
        call(source, json!({"items": ["a", "b", "c"]})).on(&script.executor()).await.unwrap();
    assert_eq!(value.to_json(), json!(["Both"]));
    assert_has(&prompt(&script, "Agreed", 1), "\"View[7]\" is not a source");
}

#[tokio::test]
async fn the_audit_row_has_the_sources_their_seeds_the_rule_and_the_conflicts() {
    let seeded = ModelResponse { seed: Some(42), ..ModelResponse::text(r#"{"value": "b"}"#) };
    let script =
        Script::new().reply("A", "a").reply("B", seeded).reply("C", "c").tally("Terms2", tally());
    let trace =
        run(&script, &block("String", "style: reconcile  priority: [C]")).await.unwrap().trace;
    let row = trace.events.into_iter().find(|row| matches!(row.event, Event::WeaveComposed { .. }));
    let Event::WeaveComposed { audit, sources, rule, conflicts } = row.unwrap().event else {
        unreachable!()
    };
    assert_eq!((&*audit, &*rule), ("weave:Terms2:composed", "reconcile, preferring C"));
    assert_eq!(
        sources.iter().map(|source| source.seed).collect::<Vec<_>>(),
        [None, Some(42), None]
    );
    let kept: Vec<_> = conflicts[0].positions.iter().map(|position| position.kept).collect();
    assert_eq!((conflicts.len(), kept), (1, vec![true, false]));
}

#[tokio::test]
async fn a_source_with_no_answer_is_no_vote() {
    let source = r#"flow Main(doc: Document) -> List<String> {
        step A { given: doc  ask: "a"  output: String? }
        step B { given: doc  ask: "b"  output: String? }
        weave { sources: [A, B]  target: Agreed  style: consensus  format: list }
    }"#;
    let backed = |by| json!([{"topic": "rent", "positions": [{"claim": "$900", "sources": by}]}]);
    let script = (Script::new().reply("A", "$900").reply("B", Reply::no_answer()))
        .tally("Agreed", backed(json!(["A", "B"])))
        .tally("Agreed", backed(json!(["A"])));
    assert_eq!(value(&script, source).await, json!([]));
    assert_has(&prompt(&script, "Agreed", 1), "\"B\" is empty");
}

#[tokio::test]
async fn priority_orders_a_consensus() {
    assert_eq!(listed("style: consensus priority: [C]").await, json!(["Ana rents", "$900"]));
}

#[tokio::test]
async fn an_empty_claim_is_no_part_of_a_result() {
    let blank = json!([{"topic": "rent", "positions": [{"claim": " ", "sources": ["A", "B"]}]}]);
    let source = block("List<String>", "format: list  style: rank");
    assert_has(error(&views().tally("Terms2", blank), &source).await.message(), "claim is empty");
}
