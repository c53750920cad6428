use std::fs;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use tempfile::tempdir;

use super::*;
use crate::recording::{Recording, StoredReplies};

const SAMPLE: &str = include_str!("reply-v1.json");
const SAMPLE_NAME: &str = "cff8921ab95202e2a372cdfdb5d5acf16d88bd72c5575f15d08323ed22319f4b.json";

fn store(model: &Arc<Counter>, folder: &Path, session: &str) -> StoredReplies {
    StoredReplies::new(model.clone(), folder.to_owned(), session)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[tokio::test]
async fn an_identical_request_is_answered_from_the_folder_for_nothing() {
    let (root, model) = (tempdir().unwrap(), Arc::default());
    let folder = root.path().join("not/made/yet");
    let first = watched(&store(&model, &folder, ""), full()).await;
    assert_eq!(first.usage, SPENT);

    let mut same = ModelRequest { step: "Renamed".into(), ..full() };
    same.messages[0].parts =
        vec![Part::Text("Be ".into()), Part::CacheBreak, Part::Text("brief.".into())];
    let again = watched(&store(&model, &folder, ""), same).await;
    assert_eq!(again, ModelResponse { usage: Usage::default(), stored: true, ..first });
    assert_eq!(model.calls(), 1);
    assert_eq!(files(&folder), [folder.join(SAMPLE_NAME)]);
    assert_eq!(fs::read_to_string(folder.join(SAMPLE_NAME)).unwrap(), SAMPLE);
}

#[tokio::test]
async fn another_request_session_or_model_has_a_reply_of_its_own() {
    let (folder, model) = (tempdir().unwrap(), Arc::default());
    for request in changed().chain([full()]) {
        store(&model, folder.path(), "").call(&request).await.unwrap();
    }
    store(&model, folder.path(), "../tenant").call(&full()).await.unwrap();
    let other = crate::providers::Fallback::new(model.clone()).or(model.clone());
    StoredReplies::new(Arc::new(other), folder.path().into(), "").call(&full()).await.unwrap();
    assert_eq!((model.calls(), files(folder.path()).len()), (14, 14));
}

#[tokio::test]
async fn callers_that_race_all_get_the_first_reply_and_pay_for_their_own() {
    let (folder, model) = (tempdir().unwrap(), Arc::default());
    let stores: Vec<_> = (0..16).map(|_| store(&model, folder.path(), "")).collect();
    let replies = join_all(stores.iter().map(|store| watched(store, full()))).await;
    assert!(replies.iter().all(|reply| reply.content == replies[0].content));
    let spent: u64 = replies.iter().map(|reply| reply.usage.total_tokens()).sum();
    assert_eq!(spent, model.calls() * SPENT.total_tokens());
    assert_eq!(files(folder.path()).len(), 1);
}

#[tokio::test]
async fn a_reply_that_is_cut_off_or_refused_is_not_stored() {
    for stop in [Stop::CutOff, Stop::Refused] {
        let (folder, model) =
            (tempdir().unwrap(), Arc::new(Counter { stop, ..Counter::default() }));
        assert_eq!(store(&model, folder.path(), "").call(&full()).await.unwrap().stop, stop);
        assert!(files(folder.path()).is_empty());
    }
}

#[tokio::test]
async fn a_saved_sample_opens_however_it_was_resaved() {
    let (folder, model) = (tempdir().unwrap(), Arc::default());
    for bytes in resaved(SAMPLE).into_iter().chain([SAMPLE.into()]) {
        fs::write(folder.path().join(SAMPLE_NAME), bytes).unwrap();
        assert_eq!(watched(&store(&model, folder.path(), ""), full()).await.content, "reply 1");
    }
    assert_eq!(model.calls(), 0);
}

#[tokio::test]
async fn a_damaged_file_is_named_and_left_as_it_is() {
    let (folder, model) = (tempdir().unwrap(), Arc::default());
    let path = folder.path().join(SAMPLE_NAME);
    for (text, cause) in [
        (String::new(), "is damaged"),
        (SAMPLE[..SAMPLE.len() / 2].to_owned(), "is damaged"),
        (SAMPLE.replace("reply 1", "reply 2"), "checksum"),
        (SAMPLE.replace("\"version\": 1", "\"version\": 2"), "has version 2"),
    ] {
        fs::write(&path, &text).unwrap();
        let error = store(&model, folder.path(), "").call(&full()).await.unwrap_err();
        assert!(error.message.contains(cause) && error.message.contains(SAMPLE_NAME), "{error}");
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
    assert_eq!(model.calls(), 0);
}

#[tokio::test]
async fn a_recording_sees_every_request_whatever_is_stored() {
    let (folder, model) = (tempdir().unwrap(), Arc::<Counter>::default());
    store(&model, folder.path(), "").call(&full()).await.unwrap();
    let path = folder.path().join("recording");
    let recording = Arc::new(Recording::record(&path, model).unwrap());
    StoredReplies::new(recording, folder.path().into(), "").call(&full()).await.unwrap();
    assert_eq!(watched(&Recording::replay(path).unwrap(), full()).await.content, "reply 2");
}
