use std::fs;
use std::path::PathBuf;

use futures_util::future::join_all;
use tempfile::{TempDir, tempdir};

use super::*;
use crate::providers::{HostedModel, Provider};
use crate::recording::Recording;

const SAMPLE: &str = include_str!("recording-v1.json");

async fn recorded(requests: &[ModelRequest]) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("new/run.json");
    let recording = Recording::record(&path, Counter::default()).unwrap();
    for request in requests {
        recording.call(request).await.unwrap();
    }
    (folder, path)
}

async fn complaint(recorded_requests: &[ModelRequest], request: ModelRequest) -> String {
    let (_folder, path) = recorded(recorded_requests).await;
    let error = Recording::replay(path).unwrap().call(&request).await.unwrap_err();
    assert_eq!(error.fault, ModelFault::Setup);
    error.message
}

#[tokio::test]
async fn replies_are_found_in_any_order_and_before_the_recording_ends() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.json");
    let requests = [("B", "x"), ("A", "x"), ("A", "y"), ("A", "y")].map(|(a, b)| asking(a, b));
    let recording = Recording::record(&path, Counter::default()).unwrap();
    let live = join_all(requests.iter().map(|request| watched(&recording, request.clone()))).await;
    assert_eq!(live[2], live[3]);
    assert_ne!(live[0].content, live[1].content);

    let replay = Recording::replay(&path).unwrap();
    for (request, live) in requests.into_iter().zip(live).rev() {
        assert_eq!(watched(&replay, request).await, ModelResponse { raw: None, ..live });
    }
}

#[tokio::test]
async fn the_file_is_in_the_order_of_the_steps_names() {
    let (_folder, path) = recorded(&[asking("Sum", "How much?"), full()]).await;
    assert_eq!(fs::read_to_string(path).unwrap(), SAMPLE);
}

#[tokio::test]
async fn a_saved_sample_opens_however_it_was_resaved() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.json");
    for bytes in resaved(SAMPLE).into_iter().chain([SAMPLE.into()]) {
        fs::write(&path, bytes).unwrap();
        assert_eq!(watched(&Recording::replay(&path).unwrap(), full()).await.content, "reply 2");
    }
}

#[tokio::test]
async fn every_change_to_a_request_is_noticed() {
    let (_folder, path) = recorded(&[full()]).await;
    let replay = Recording::replay(path).unwrap();
    for request in changed() {
        assert!(replay.call(&request).await.is_err(), "{request:?}");
    }
}

#[tokio::test]
async fn a_changed_prompt_is_shown_against_the_nearest() {
    let items = ["Ann", "Bob", "Cy"].map(|who| asking("Read", &format!("{who}\nWho rents?\nEnd")));
    let message = complaint(&items, asking("Read", "Bob\nWho pays?\nEnd")).await;
    assert!(
        message.contains("  \"Bob\"\n- \"Who rents?\"\n+ \"Who pays?\"\n  \"End\""),
        "{message}"
    );
    assert!(message.contains("run.json") && message.contains("AXON_RECORD=1"), "{message}");

    let message = complaint(&items, asking("Other", "Bob")).await;
    assert!(message.contains("no call by Review.Other; it has calls by Review.Read."), "{message}");
}

#[tokio::test]
async fn changes_far_apart_both_show_and_so_does_a_new_order() {
    let between = |first, last| asking("Read", &format!("{first}\n{}{last}", "same\n".repeat(99)));
    let message = complaint(&[between("a", "b")], between("c", "d")).await;
    assert!(message.contains("- \"a\"\n- \"b\"\n+ \"c\"\n+ \"d\""), "{message}");
    let message = complaint(&[asking("Read", "a\nb")], asking("Read", "b\na")).await;
    assert!(message.contains("- \"a\"\n- \"b\"\n+ \"b\"\n+ \"a\""), "{message}");
}

#[tokio::test]
async fn a_diff_is_short_and_shows_the_change_in_a_long_prompt() {
    let line = |word| asking("Read", &format!("{0} {word} {0}", "é".repeat(50_000)));
    let message = complaint(&[line("old")], line("new\u{1b}\u{9b}")).await;
    assert!(message.len() < 1000 && message.contains(" old ") && message.contains(" new"));
    assert!(!message.contains(['\u{1b}', '\u{9b}']));

    let lines = |word| asking("Read", &format!("{word}\n").repeat(500));
    let message = complaint(&[lines("old")], lines("new")).await;
    assert!(message.len() < 1000 && message.contains("- \"old\"") && message.contains("+ \"new\""));
}

#[tokio::test]
async fn a_file_that_cannot_be_replayed_says_why() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("run.json");
    let why = || Recording::replay(&path).unwrap_err().message;
    assert!(why().contains("cannot be read") && why().contains("AXON_RECORD=1"));
    for (text, cause) in [
        (SAMPLE[..SAMPLE.len() / 2].to_owned(), "is damaged"),
        (SAMPLE.replace("\"schema\"", "\"shema\""), "unknown field `shema`"),
        (SAMPLE.replace("\"version\": 1", "\"version\": 2"), "has version 2"),
        (include_str!("reply-v1.json").to_owned(), "has the format \"axon-reply\""),
    ] {
        fs::write(&path, text).unwrap();
        assert!(why().contains(cause), "{}", why());
    }
}

#[tokio::test]
async fn a_recording_that_gets_no_reply_leaves_the_old_file() {
    let (_folder, path) = recorded(&[full()]).await;
    let before = fs::read(&path).unwrap();
    let recording =
        Recording::record(&path, HostedModel::new(Provider::Compat).base_url("")).unwrap();
    assert!(recording.call(&full()).await.is_err());
    let second = Recording::record(&path, Counter::default()).unwrap_err();
    assert!(second.message.contains("give each test its own file"));
    drop(recording);
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[tokio::test]
async fn the_order_of_a_schemas_keys_in_the_file_does_not_matter() {
    let schema = Schema::new(json!({ "type": "object", "required": [] }));
    let request = ModelRequest { output_schema: Some(Arc::new(schema)), ..full() };
    let (_folder, path) = recorded(std::slice::from_ref(&request)).await;
    let [.., sorted] = resaved(&fs::read_to_string(&path).unwrap());
    fs::write(&path, sorted).unwrap();
    assert!(Recording::replay(path).unwrap().call(&request).await.is_ok());
}
