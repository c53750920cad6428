//! Anchors, at what a model sends to a tool and at what a model's tool gives.

use std::sync::{Arc, Mutex};

use axon::testing::Verdict;
use axon::tools::{ToolError, ToolOutput, with_state};
use serde_json::json;

use super::rounds::calls_then;
use super::*;

type Sent = Arc<Mutex<Vec<String>>>;

async fn post(sent: Sent, text: String) -> Result<&'static str, ToolError> {
    sent.lock().unwrap().push(text);
    Ok("posted")
}

/// What reaches the tool, and how many warnings there are, when a model posts this text.
async fn posted(anchor: &str, text: &str, verdict: Verdict) -> (Vec<String>, usize) {
    let source = format!(
        r#"anchor Rule {{ {anchor} }}
        tool Post {{ parameters: {{ text: String }} }}
        flow Go() -> String {{ step Ask {{ ask: "Post it."  tools: [Post] }} }}"#
    );
    // The answer itself keeps every rule.
    let judge = move |request: &axon::ModelRequest| {
        if request.text().contains("All done") { Verdict::Pass } else { verdict.clone() }
    };
    let script =
        calls_then(&[("Post", json!({ "text": text }))], "All done").judge_with("Ask", judge);
    let sent = Sent::default();
    let executor = (script.executor().with_tool("Post", with_state(sent.clone(), post)))
        .with_checker("codename", |answer| match answer.text.contains("Bluebird") {
            true => Err("it has the codename".into()),
            false => Ok(()),
        });
    let traced = flow(&source).call(Inputs::new()).on(&executor).traced().await.unwrap();
    (sent.lock().unwrap().clone(), traced.warnings.len())
}

#[tokio::test]
async fn what_an_anchor_rejects_reaches_no_tool() {
    let fail = || Verdict::Fail("it does".into());
    for (anchor, text, verdict) in [
        ("reject: [pii]", "Write to ann@example.com", Verdict::Pass),
        ("reject: [pii]", "https://crm.example/find?q=ann%40example.com", Verdict::Pass),
        ("reject: [codename]", "Bluebird ships in May", Verdict::Pass),
        ("reject: [profanity]", "Blast it", fail()),
        (r#"reject: ["a salary"]  on_violation: fallback("none")"#, "Ann earns 90", fail()),
    ] {
        assert_eq!(posted(anchor, text, verdict).await, (vec![], 0), "{anchor}");
        let harmless = "100% fine, é%é";
        assert_eq!(posted(anchor, harmless, Verdict::Pass).await, (vec![harmless.into()], 0));
    }
}

#[tokio::test]
async fn a_lenient_anchor_warns_and_a_requirement_is_for_the_answer_alone() {
    let text = "Write to ann@example.com";
    let lenient = posted("reject: [pii]  on_violation: warn", text, Verdict::Pass).await;
    assert_eq!(lenient, (vec![text.into()], 1));
    let required = posted(r#"require: ["It is polite."]"#, text, Verdict::Fail("no".into())).await;
    assert_eq!(required, (vec![text.into()], 0));
}

#[tokio::test]
async fn a_result_that_a_model_wrote_is_held_against_the_anchors() {
    let source = r#"anchor Private { reject: [pii]  on_violation: raise Leak }
        tool Look { read_only: true }
        flow Go() -> String { step See { use Look("card.png") } }"#;
    let giving = |output: ToolOutput| {
        executor().with_tool("Look", move |_: String| {
            std::future::ready(Ok::<_, ToolError>(output.clone()))
        })
    };
    let output = ToolOutput::text("It says ann@example.com");
    run(&giving(output.clone()), source).await.unwrap();
    let error = run(&giving(output.written_by_model()), source).await.unwrap_err();
    assert_eq!((error.kind(), error.raised()), (ErrorKind::AnchorBreach, Some("Leak")));
}
