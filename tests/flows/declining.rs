//! A step with no answer is neither hidden nor asked again.

use std::sync::atomic::{AtomicBool, Ordering};

use axon::ErrorKind;
use axon::testing::Reply;

use super::*;

fn raw(reply: &str) -> Script {
    Script::new().reply("Read", Reply::raw(reply))
}

#[tokio::test]
async fn each_way_of_declining_is_understood_at_once() {
    for reply in [
        r#"{"value": null, "declined": true}"#,
        r#"{"declined": true}"#,
        r#"{"value": "no_answer", "declined": null}"#,
        "no_answer",
        "`no_answer`.\n",
        "null",
    ] {
        let error = error(&raw(reply), &one_step("", "FactualClaim", "")).await;
        assert_eq!((error.kind(), error.usage().calls), (ErrorKind::Declined, 1), "{reply}");
    }
    let source = one_step("enum Poll { yes, no_answer }", "Poll", "");
    assert_eq!(value(&raw(r#"{"value": "no_answer"}"#), &source).await, "no_answer");
}

#[tokio::test]
async fn an_answer_never_becomes_an_empty_list() {
    let source = one_step("", "List<String>", "");
    let script = |declined| raw(&json!({"value": ["Ana"], "declined": declined}).to_string());
    for declined in [json!(false), json!("N/A"), json!("not declined")] {
        assert_eq!(value(&script(declined), &source).await, json!(["Ana"]));
    }
    for declined in [json!(true), json!("in part")] {
        let error = error(&script(declined), &source).await;
        assert_eq!((error.kind(), error.usage().calls), (ErrorKind::Declined, 1));
    }
}

#[tokio::test]
async fn prose_that_may_be_a_refusal_is_a_value_only_in_an_envelope() {
    let (words, source) = ("I’m sorry, but I can’t help with that.", one_step("", "String", ""));
    let script = raw(words).reply("Read", Reply::no_answer());
    assert_eq!(error(&script, &source).await.kind(), ErrorKind::Declined);
    assert_eq!(value(&Script::new().reply("Read", words), &source).await, words);
}

#[tokio::test]
async fn a_retry_of_the_flow_around_a_step_does_not_ask_it_again() {
    let gate = "validate Names against List<String> { if length == 0 -> refine }";
    let read = r#"step Read { ask: "Who guarantees it?"  output: List<String> }"#;
    for source in [
        format!("flow Main(doc: Document) -> String on_failure: retry {{ {read} return Read[0] }}"),
        format!(
            "flow Inner(doc: Document) -> List<String> {{ {read} }}
             flow Main(doc: Document) -> List<String> {{ step Names {{ apply: Inner }} {gate} }}"
        ),
    ] {
        let script = Script::new().reply("Read", Reply::no_answer());
        assert_eq!(error(&script, &source).await.usage().calls, 1, "{source}");
    }
}

#[tokio::test]
async fn a_step_that_had_no_answer_is_asked_again_about_other_inputs() {
    let source = r#"flow Main(doc: Document) -> String on_failure: retry {
        step Gist { ask: "Sum up." }
        step Read { given: Gist  ask: "Who?"  output: List<String> }
        return Read[0]
    }"#;
    let is_first = AtomicBool::new(true);
    let gist = move || if is_first.swap(false, Ordering::Relaxed) { "A lease." } else { "Ana's." };
    let script = Script::new().reply_with("Gist", move |_| gist()).reply_with("Read", |request| {
        if request.text().contains("Ana") { json!(["Ana"]).into() } else { Reply::no_answer() }
    });
    assert_eq!(value(&script, source).await, "Ana");
}

#[tokio::test]
async fn text_that_cannot_be_quoted_is_an_error_and_no_empty_list_of_facts() {
    for text in
        [r#"step Text { ask: "Sum up." }"#, "let Text = doc + doc", r#"let Text = "${doc}.""#]
    {
        let source = format!(
            r#"flow Main(doc: Document) -> List<CitedFact> {{
                {text}  step Read {{ given: Text  ask: "The facts?" }}
            }}"#
        );
        let error = error(&Script::new().reply("Text", "A lease."), &source).await;
        assert_has(error.message(), "give it the source itself");
    }
}

#[tokio::test]
async fn no_facts_merge_into_no_facts() {
    let source = r#"flow Main(doc: Document) -> List<CitedFact> {
        step Find { ask: "Pets?"  output: List<CitedFact> }
        step Merge { given: Find  ask: "Drop repeats." }
    }"#;
    let traced = run(&Script::new().reply("Find", Reply::no_answer()), source).await.unwrap();
    assert_eq!((traced.value.to_json(), traced.warnings.len()), (json!([]), 0));
}

#[tokio::test]
async fn a_weave_of_an_empty_list_asks_nobody() {
    let source = "flow Main(views: List<String>) -> String { step All { weave [views] } }";
    let error = call(source, json!({"views": []})).on(&Script::new().executor()).await.unwrap_err();
    assert_eq!((error.kind(), error.usage().calls), (ErrorKind::Declined, 0));
}

#[tokio::test]
async fn filler_for_a_whole_answer_is_no_answer() {
    let fact = |claim| json!({"quote": "Ana Ruiz rents", "claim": claim});
    for (output, filler) in [
        ("String?", json!("N/A")),
        ("Summary?", json!("Not stated.")),
        ("CitedFact?", fact("no_answer")),
        ("CitedFact?", fact("null")),
    ] {
        let script = Script::new().reply("Read", Reply::json(&filler));
        let traced = run(&script, &one_step("", output, "")).await.unwrap();
        assert_eq!((traced.value, traced.usage.calls), (Value::Null, 1), "{filler}");
    }
}

#[tokio::test]
async fn filler_inside_an_answer_fails_the_attempt() {
    let fact = |claim| json!({"quote": "Ana Ruiz rents", "claim": claim});
    for (output, filler, told) in [
        ("Pet", json!({"name": "no_answer"}), r#"`name`: "no_answer" is not an answer"#),
        ("List<String>", json!(["Ana", "<null>"]), r#"`[1]`: "null" is not an answer"#),
        ("List<CitedFact>", json!([fact("not specified")]), r#""not specified" is not an answer"#),
        ("CitedFact", fact("The answer that the quote gives."), "is not an answer"),
        ("String", json!(" "), "the answer is empty"),
    ] {
        let script = Script::new().reply("Read", Reply::json(&filler));
        let error = error(&script, &one_step("type Pet { name: String }", output, "")).await;
        assert_eq!(error.kind(), ErrorKind::RefineExhausted, "{filler}");
        assert_has(&prompt(&script, "Read", 1), told);
    }
}

#[tokio::test]
async fn a_phrase_that_the_step_was_shown_is_no_filler() {
    let read = async |types: &str, output: &str, doc: &str, answer: Json| {
        let script = Script::new().reply("Read", Reply::json(answer));
        call(&one_step(types, output, ""), json!({"doc": doc})).on(&script.executor()).await
    };
    assert_eq!(read("", "String", "Pets: n/a", json!("N/A")).await.unwrap().to_json(), "N/A");
    read("", "String", "Pets: Ann/Al's cat", json!("N/A")).await.unwrap_err();
    let asked = "type Pet {\n/// N/A if there is none.\nname: String }";
    read(asked, "Pet", LEASE, json!({"name": "N/A"})).await.unwrap();

    let doc = "Ana rents. Any other deal is null.";
    let fact = |quote| json!({"quote": quote, "claim": "null"});
    read("", "CitedFact", doc, fact("Any other deal is null")).await.unwrap();
    read("", "CitedFact", doc, fact("Ana rents")).await.unwrap_err();
}
