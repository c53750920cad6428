//! Recording a run, and replaying it with no model.

use std::fs;

use axon::ErrorKind;
use axon::model::ModelFault;
use axon::testing::Recording;

use super::*;

axon! {
    mod edited;

    flow Review(lease: Document) -> String {
        step Parties { given: lease  ask: "Name the parties."  output: String }
        step Risks { given: lease  ask: "Name the worst risk."  output: String }
        step Advice { given: [Parties, Risks]  ask: "Advise the tenant."  output: String }
    }
}

axon! {
    mod forgiving;

    flow Guess(clue: String) -> String on_failure: fallback("no idea") {
        step Think { given: clue  ask: "Guess."  output: String }
    }
}

axon! {
    mod looping;

    flow Label(items: List<String>) -> String effort: strict {
        for item in items { step Tag { given: item  ask: "Tag it."  output: String } }
        step Join { given: Tag  ask: "Join the tags."  output: String }
    }
}

#[tokio::test]
async fn a_run_replays_with_no_server_and_an_edited_prompt_fails_with_a_diff() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("review.json");
    for api in Api::ALL {
        let server = MockServer::start(api, |request| match request.number {
            0 => axon_mock::Fault::Reset.into(),
            1 => Reply::value(serde_json::json!({ "not": ["a", "string"] })),
            _ => reviewer(request),
        });
        let recording = Executor::new(Recording::record(&path, model(api, &server)).unwrap());
        let tenant = recording.with_key("sk-tenant").unwrap();
        let live = review(LEASE).on(&tenant).traced().await.unwrap();
        drop((server, tenant));
        let file = fs::read_to_string(&path).unwrap();
        assert!(file.contains(LEASE) && !file.contains("sk-") && !file.contains("127.0.0.1"));

        let replay = Executor::new(Recording::replay(&path).unwrap());
        let again = review(LEASE).on(&replay).traced().await.unwrap();
        assert_eq!((again.value.as_str(), again.usage), ("advice", live.usage));
        assert_eq!(again.usage.calls, 4);

        let error = edited::review(LEASE).on(&replay).await.unwrap_err();
        let changed = |sign, text| {
            error.message().lines().any(|line| line.starts_with(sign) && line.contains(text))
        };
        assert_eq!(error.step(), "Risks");
        assert!(changed('-', "Name the risks.") && changed('+', "Name the worst risk."), "{error}");
    }
}

#[tokio::test]
async fn steps_that_raced_replay_to_the_same_result() {
    let folder = tempfile::tempdir().unwrap();
    let (path, replies) = (folder.path().join("label.json"), folder.path().join("replies"));
    // The first to ask is the last to be answered, and no two replies are alike.
    let server = MockServer::start(Api::Compat, |request| {
        let delay = Duration::from_millis(60_u64.saturating_sub(10 * request.number as u64));
        Reply::value(format!("reply {}", request.number)).after(delay)
    });
    let items = || ["a", "b", "a", "c", "a"].map(String::from).to_vec();
    let run = async |recording: Recording| {
        let executor = Executor::new(recording).with_reply_folder(&replies);
        looping::label(items()).on(&executor).await.unwrap()
    };
    let live = run(Recording::record(&path, model(Api::Compat, &server)).unwrap()).await;
    assert_eq!(run(Recording::replay(&path).unwrap()).await, live);
    assert!(!replies.exists());
}

#[tokio::test]
async fn on_failure_does_not_hide_a_stale_recording() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("guess.json");
    let server = MockServer::scripted(Api::Compat, [Reply::value("a cat")]);
    let live = Executor::new(Recording::record(&path, model(Api::Compat, &server)).unwrap());
    assert_eq!(forgiving::guess("purrs").on(&live).await.unwrap(), "a cat");

    let replay = Executor::new(Recording::replay(&path).unwrap());
    let error = forgiving::guess("barks").on(&replay).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Model(ModelFault::Setup));
}
