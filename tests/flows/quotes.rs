//! Quotes, and the evidence that turns an opinion's neighbours into facts.

use axon::testing::{Reply, cited};
use axon::{Document, ErrorKind};

use super::*;

#[tokio::test]
async fn a_cited_fact_has_its_place_and_an_invented_quote_is_retried() {
    let script = (Script::new().reply("Read", cited("It is $950", "The rent is $950")))
        .reply("Read", cited("It is $900", "The  rent is\n$900"));
    let fact = value(&script, &one_step("", "CitedFact", "")).await;
    let start = LEASE.find("The rent").unwrap();
    let range = json!({"start": start, "end": start + 16});
    let expected = json!({"claim": "It is $900", "quote": "The rent is $900", "source": "doc", "range": range, "page": null});
    assert_eq!(fact, expected);
    assert_has(&prompt(&script, "Read", 1), "\"The rent is $950\" is not in the inputs");
}

#[tokio::test]
async fn a_question_in_the_ask_is_no_source_but_a_statement_is() {
    let source = r#"flow Main(doc: Document, topic: String) -> CitedFact {
        step Read { given: doc  ask: "Check this: ${topic}" }
    }"#;
    let script = Script::new().reply("Read", cited("It is $5", "the rent is $5"));
    let read = |topic| call(source, json!({"doc": LEASE, "topic": topic})).on(&script.executor());

    let error = read("Is it true that the rent is $5? ").await.unwrap_err();
    assert_has(error.message(), "is not in the inputs");
    let fact = read("The agent says that the rent is $5.").await.unwrap();
    assert_eq!(fact.to_json()["source"], "topic");
}

#[tokio::test]
async fn a_models_own_words_are_no_source_for_a_cited_fact() {
    let source = r#"flow Main(doc: Document) -> CitedFact {
        step Gist { given: doc  ask: "Sum up."  output: Summary }
        step Read { given: [doc, Gist.output]  ask: "A fact?" }
    }"#;
    let script = Script::new()
        .reply("Gist", "Pets are welcome.")
        .reply("Read", cited("Pets", "Pets are welcome"));
    assert_has(error(&script, source).await.message(), "only in what an earlier step wrote");
}

#[tokio::test]
async fn a_fact_keeps_its_place_through_chunks_and_later_steps() {
    let source = r#"flow Main(doc: Document) -> CitedFact {
        for part in doc.chunks(40, 0) {
            step Find { given: part  ask: "Amounts?"  output: List<CitedFact> }
        }
        let facts = Find.output.flatten()
        step Pick { given: facts  ask: "The rent?" }
    }"#;
    let script = Script::new().reply("Pick", cited("$900", "$900")).reply_with("Find", |request| {
        Vec::from_iter(
            request.text().contains("$900").then(|| cited("The rent", "rent is $900 a month")),
        )
    });
    let fact = value(&script, source).await;
    assert_eq!(
        (&fact["source"], &fact["range"]["start"]),
        (&json!("doc"), &json!(LEASE.find("$900")))
    );
}

#[tokio::test]
async fn beside_an_opinion_a_fact_needs_a_quote_from_what_is_no_opinion() {
    let source = r#"type Report { rent: FactualClaim }
        flow Main(doc: Document, view: Opinion) -> Report { step Read { ask: "Report." } }"#;
    let script = (Script::new().reply("Read", json!({"rent": "It is too high"})))
        .reply("Read", json!({"rent": {"quote": "far too high", "claim": "It is too high"}}))
        .reply("Read", json!({"rent": {"quote": "$900 a month", "claim": "It is $900"}}));
    let traced = call(source, json!({"view": "The rent is far too high."}))
        .on(&script.executor())
        .traced()
        .await
        .unwrap();
    assert_eq!(traced.value.to_json(), json!({"rent": "It is $900"}));
    assert_eq!(traced.citations[0].quote, "$900 a month");
    assert_has(&prompt(&script, "Read", 2), "only in an opinion");
}

#[tokio::test]
async fn text_made_from_an_opinion_stays_subjective_in_the_next_run() {
    let program = axon::compile(
        r#"flow Soften(view: Opinion) -> Summary { step Sum { ask: "Sum up." } }
           flow Main(text: String) -> FactualClaim { step State { ask: "State it." } }"#,
    )
    .unwrap();
    let script = Script::new().reply("Sum", "It is bad.").reply("State", "It is bad.");
    let run = |flow, inputs| program.flow(flow).unwrap().call(inputs).on(&script.executor());
    let summary = run("Soften", Inputs::new().with_text("view", "Awful.")).await.unwrap();
    let error = run("Main", Inputs::new().with("text", summary)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Declined);
    assert!(script.requests_for("State").is_empty());
}

#[tokio::test]
async fn each_way_of_requiring_quotes_checks_them() {
    for declaration in [
        "anchor A { require: source_citation }",
        "anchor A { enforce: factual_grounding }",
        "persona P { cite_sources: true }",
        "context C { cite_sources: enabled }",
    ] {
        let script = (Script::new().reply("Read", Reply::from("Ana").quotes([])))
            .reply("Read", Reply::from("Ana").quotes(["Ana Ruiz rents", "Ana owns it"]))
            .reply("Read", Reply::from("Ana").quotes(["Ana Ruiz rents"]));
        let traced = run(&script, &one_step(declaration, "String", "")).await.unwrap();
        assert_eq!(
            (traced.usage.calls, traced.citations[0].range.clone()),
            (3, 0..14),
            "{declaration}"
        );
    }
}

#[tokio::test]
async fn an_empty_answer_needs_no_quote() {
    let script = Script::new().reply("Read", Reply::json(json!([])).quotes([]));
    let source = one_step("anchor A { require: source_citation }", "List<String>", "");
    assert_eq!(value(&script, &source).await, json!([]));
}

#[tokio::test]
async fn an_image_fails_a_step_that_needs_quotes_before_any_call() {
    let image = Document::from_bytes("scan.png", *b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").unwrap();
    let script = Script::new().reply("Read", "A lease.");
    let run = |output| {
        let flow = axon::compile(&one_step("", output, "")).unwrap().flow("Main").unwrap();
        flow.call(Inputs::new().with("doc", image.clone())).on(&script.executor())
    };
    assert_has(run("CitedFact").await.unwrap_err().message(), "`scan.png` has no text");
    assert!(script.requests().is_empty());
    run("Summary").await.unwrap();
    assert!(matches!(script.requests()[0].messages[1].parts[0], axon::model::Part::Media { .. }));
}

#[tokio::test]
async fn a_repeated_quote_keeps_its_place_though_an_earlier_fact_holds_its_words() {
    let source = r#"flow Main(old: Document, new: Document) -> CitedFact {
        step Old { given: old  ask: "The rent?"  output: CitedFact }
        step New { given: new  ask: "The rent?"  output: CitedFact }
        step Pick { given: [Old, New]  ask: "Which holds now?" }
    }"#;
    let (old, new) = ("Nobody agreed that rent is due weekly", "rent is due weekly");
    let script = (Script::new().reply("Old", cited("Not weekly", old)))
        .reply("New", cited("Weekly", new))
        .reply("Pick", cited("Weekly", new));
    let fact = call(source, json!({"old": old, "new": new})).on(&script.executor()).await.unwrap();
    assert_eq!(fact.to_json()["source"], "new");
}

#[tokio::test]
async fn the_name_of_a_field_is_no_quote() {
    let source = r#"anchor A { require: source_citation }
        type Terms { note: String, rent: Integer }
        flow Main(terms: Terms) -> String { step Read { given: terms  ask: "Is it dear?" } }"#;
    let quoting = async |quote| {
        let script = Script::new().reply("Read", Reply::from("Yes").quotes([quote]));
        let terms = json!({"terms": {"note": "a \"loft\": small", "rent": 900}});
        call(source, terms).on(&script.executor()).await
    };
    for quote in ["rent", r#""rent":"#, r#"{"note""#] {
        assert_has(quoting(quote).await.unwrap_err().message(), "only the name of a field");
    }
    for quote in [r#""rent":900"#, "900", "loft"] {
        quoting(quote).await.unwrap();
    }
}
