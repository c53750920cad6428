//! Retention, deletion and the data file.

use reqwest::Method;
use rusqlite::Connection;
use serde_json::json;

use crate::setup::{Lens, Listener, TOKEN, data_file, each, expect};

#[tokio::test]
async fn retention_and_a_restart_keep_the_totals_true() {
    let (lens, upstream) = Lens::echoing(&[("AXION_MAX_BELIEF_BATCHES", "20")]).await;
    for number in 1..=25 {
        lens.say("s", &format!("I'll do {number}.")).await;
    }
    let lens = Lens::start_in(lens.stop().await, &upstream.base_url(), &[]).await.unwrap();
    let export = lens.read("/api/sessions/s/export/json").await;
    assert_eq!(
        (&export["calls"], &export["usage"]["total_tokens"]),
        (&json!(25), &json!(25 * 120))
    );
    assert_eq!(export["metadata"]["evictedCalls"], 5);
    assert_eq!(each(&export["batches"], "/call"), json!(Vec::from_iter(6..=25)));
}

#[tokio::test]
async fn calls_at_the_same_time_are_all_counted() {
    let (lens, _upstream) = Lens::echoing(&[]).await;
    futures_util::future::join_all((0..100).map(|_| lens.say("s", "I'll go."))).await;
    assert_eq!(lens.read("/api/sessions/s/usage").await["calls"], 100);
}

#[tokio::test]
async fn a_deleted_session_leaves_no_trace_in_the_files() {
    let sink = Listener::start(|_| reqwest::StatusCode::SERVICE_UNAVAILABLE).await;
    let (lens, _upstream) =
        Lens::echoing(&[("AXION_BELIEF_WEBHOOK_URL", &sink.url), ("AXION_WEBHOOK_SECRET", "k")])
            .await;
    lens.say("doomed", "I'll vanish.").await;
    lens.say("kept", "I'll remain.").await;
    let delete = || lens.request(Method::DELETE, "/api/sessions/doomed").bearer_auth(TOKEN);
    expect(204, delete()).await;
    expect(404, delete()).await;
    assert_eq!(each(&lens.read("/api/sessions").await["sessions"], "/id"), json!(["kept"]));
    assert!(lens.stores("remain") && !lens.stores("vanish") && !lens.stores("doomed"));
}

#[tokio::test]
async fn a_store_that_fails_does_not_fail_the_reply_and_is_reported() {
    let (lens, upstream) = Lens::echoing(&[]).await;
    let folder = lens.stop().await;
    Connection::open(data_file(&folder)).unwrap().execute_batch("DROP TABLE batches").unwrap();
    let lens = Lens::start_in(folder, &upstream.base_url(), &[]).await.unwrap();
    lens.say("s", "I'll go.").await;
    assert_eq!(lens.read("/api/status").await["calls"]["failed"], 1);
    expect(502, lens.get("/api/search?q=go")).await;
}

#[tokio::test]
async fn a_file_saved_in_version_1_still_opens() {
    let upstream = axon_mock::MockServer::scripted(
        axon_mock::Api::Compat,
        [axon_mock::Reply::text("I'll go on.")],
    );
    let folder = tempfile::tempdir().unwrap();
    Connection::open(data_file(&folder)).unwrap().execute_batch(include_str!("v1.sql")).unwrap();
    let lens = Lens::start_in(folder, &upstream.base_url(), &[]).await.unwrap();
    lens.say("sample", "hi").await;
    let read = lens.read("/api/beliefs/sample").await;
    assert_eq!(each(&read["beliefs"], "/type"), json!(["causal", "intention", "intention"]));
    assert_eq!(read["actions"][0]["beliefId"], read["beliefs"][1]["id"]);
    assert_eq!(lens.read("/api/status").await["webhooks"]["queued"], 1);
}

#[tokio::test]
async fn a_file_that_is_not_ours_is_refused_and_a_new_one_is_private() {
    let (lens, upstream) = Lens::echoing(&[]).await;
    let ours = lens.stop().await;
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&data_file(&ours).metadata().unwrap()) & 0o777,
        0o600
    );
    Connection::open(data_file(&ours)).unwrap().execute_batch("PRAGMA user_version = 2").unwrap();
    let (other, text) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    Connection::open(data_file(&other)).unwrap().execute_batch("CREATE TABLE t (a)").unwrap();
    std::fs::write(data_file(&text), "my notes").unwrap();
    for (folder, cause) in
        [(ours, "format version 2"), (other, "another program"), (text, "not a database")]
    {
        let error =
            Lens::start_in(folder, &upstream.base_url(), &[]).await.err().unwrap().to_string();
        assert!(error.contains(cause) && error.contains("lens.db"), "{error}");
    }
}
