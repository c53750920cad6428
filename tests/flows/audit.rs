//! The trace, and `effort: strict`.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicI64, Ordering};

use axon::testing::Reply;
use axon::trace::{Event, TraceError};
use axon::{ModelClient, ModelError, ModelRequest, ModelResponse, Trace};

use super::*;

async fn eventful() -> Trace {
    let source = r#"anchor Private { reject: [pii]  confidence_floor: 0.5 }
        memory Notes { store: ephemeral  retrieval: exact }
        flow Main(doc: Document) -> String {
            step Read { given: doc  ask: "Who?" }
            remember(Read.output) -> Notes
            let found = recall("Ana") from Notes
            return Read.output
        }"#;
    let script = (Script::new().reply("Read", Reply::json([1, 2])))
        .reply("Read", "ana@example.com")
        .reply("Read", "Ana");
    run(&script, source).await.unwrap().trace
}

#[tokio::test]
async fn a_trace_has_the_fourteen_kinds_of_event() {
    let json = serde_json::to_value(eventful().await).unwrap();
    let kinds =
        json["events"].as_array().unwrap().iter().map(|row| row["event_type"].as_str().unwrap());
    let expected = "step_start step_end model_call model_response anchor_check anchor_pass anchor_breach \
        validation_pass validation_fail retry_attempt refine_start memory_read memory_write confidence_check";
    assert_eq!(kinds.collect::<BTreeSet<_>>(), expected.split(' ').collect());
}

#[tokio::test]
async fn verify_finds_an_altered_dropped_or_moved_row_anywhere() {
    let trace = Trace::from_json(&eventful().await.to_json()).unwrap();
    assert_eq!(trace.verify(), Ok(()));
    let last = trace.events.len() - 1;
    let after = |change: &dyn Fn(&mut Trace)| {
        let mut copy = trace.clone();
        change(&mut copy);
        copy.verify()
    };
    for at in 0..last {
        let broken = Err(TraceError::BrokenAt(at));
        assert_eq!(after(&|t| t.events[at].event = Event::Log { message: "x".into() }), broken);
        assert_eq!(after(&|t| _ = t.events.remove(at)), broken);
        assert_eq!(after(&|t| t.events.swap(at, at + 1)), broken);
    }
    assert_eq!(after(&|t| _ = t.events.pop()), Err(TraceError::Seal));
    assert_eq!(after(&|t| t.texts[0].text.push('!')), Err(TraceError::Seal));
}

#[test]
fn a_saved_trace_of_version_1_opens_whole() {
    let saved = include_str!("trace-1.json");
    let trace = Trace::from_json(saved).unwrap();
    assert_eq!((trace.verify(), trace.to_json().trim()), (Ok(()), saved.trim()));
    let newer = saved.replacen("\"version\": 1", "\"version\": 2", 1);
    assert_eq!(Trace::from_json(&newer), Err(TraceError::Version(2)));
}

#[tokio::test]
async fn a_trace_holds_a_document_once() {
    let source = r#"flow Main(doc: Document) -> String {
        step A { given: doc  ask: "a" }
        step B { given: [doc, A.output]  ask: "b" }
    }"#;
    let script = Script::new().reply("A", "a").reply("B", "b");
    let doc = "lorem ".repeat(1000);
    let traced = call(source, json!({ "doc": doc })).on(&script.executor()).traced().await.unwrap();
    assert_eq!(traced.trace.to_json().matches(&doc).count(), 1);
}

/// Never gives the same reply twice.
struct Counter(AtomicI64);

#[axon::async_trait]
impl ModelClient for Counter {
    async fn call(&self, _: &ModelRequest) -> Result<ModelResponse, ModelError> {
        Ok(ModelResponse::text(
            json!({ "value": self.0.fetch_add(1, Ordering::Relaxed) }).to_string(),
        ))
    }
}

#[tokio::test]
async fn strict_effort_gives_the_same_result_on_every_run_of_a_session() {
    let folder = tempfile::tempdir().unwrap();
    let executor = Executor::new(Counter(0.into())).with_reply_folder(folder.path());
    let count = async |executor: &Executor, effort: &str| {
        let source = format!(
            "flow Inner(doc: Document) -> Integer effort: low {{ step Count {{ ask: \"Count.\" }} }}
             flow Main(doc: Document) -> Integer effort: {effort} {{ step Call {{ given: doc  apply: Inner }} }}"
        );
        run_on(executor, &source).await.unwrap().value.to_json()
    };
    assert_eq!([count(&executor, "strict").await, count(&executor, "strict").await], [0, 0]);
    assert_eq!([count(&executor, "high").await, count(&executor, "high").await], [1, 2]);
    assert_eq!(count(&executor.with_session("other"), "strict").await, 3);
}
