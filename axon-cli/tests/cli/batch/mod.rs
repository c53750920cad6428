//! `axon batch`.

#[cfg(unix)]
mod crashes;
mod rows;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use axon_mock::{Api, Fault, MockServer, Reply, Request};
use serde_json::{Value, json};

use crate::Folder;

const PROGRAM: &str = r#"
flow Sort(ticket: String) -> String {
    step Topic { given: ticket  ask: "Name the topic."  output: String }
    if ticket.ends_with("0.") {
        step Urgent { given: Topic.output  ask: "Say why it is urgent."  output: String }
        return Urgent.output
    }
    return Topic.output
}
"#;

const BATCH: &str = "batch sort.axon --input in.jsonl --output out.jsonl";

/// The number after the `№` in a prompt.
fn number_in(request: &Request) -> usize {
    let text = request.text();
    let digits = text.split('№').nth(1).unwrap().split(|c: char| !c.is_ascii_digit()).next();
    digits.unwrap().parse().unwrap()
}

fn answer(request: &Request) -> Reply {
    let kind = if request.text().contains("urgent") { "urgent" } else { "topic" };
    Reply::value(format!("{kind} №{}", number_in(request)))
}

fn tickets(count: usize) -> String {
    let line = |n| format!("{}\n", json!({ "id": n, "ticket": format!("Ticket №{n}.") }));
    (1..=count).map(line).collect()
}

fn folder(count: usize, server: &MockServer) -> Folder {
    Folder::new().with("sort.axon", PROGRAM).with("in.jsonl", tickets(count)).on(server)
}

fn lines(folder: &Folder) -> Vec<Value> {
    folder.read("out.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn line(n: usize) -> Value {
    let kind = if n.is_multiple_of(10) { "urgent" } else { "topic" };
    json!({ "row": n, "id": n, "result": format!("{kind} №{n}") })
}

#[test]
fn lines_keep_the_order_of_rows_and_no_more_run_at_once_than_asked() {
    let slow =
        |request: &Request| Duration::from_millis(if number_in(request) == 1 { 300 } else { 5 });
    let server =
        MockServer::start(Api::Compat, move |request| answer(request).after(slow(request)));
    let folder = folder(30, &server);
    folder.axon(&format!("{BATCH} -j 3")).exits(0).says("30 rows").says("33 calls");
    assert_eq!(lines(&folder), (1..=30).map(line).collect::<Vec<_>>());
    assert!((2..=3).contains(&server.most_open_requests()));
    assert!(!folder.path("out.jsonl.partial").exists());
}

#[test]
fn a_bad_row_gets_an_error_line_and_only_it_is_retried() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = is_mended.clone();
    let server = MockServer::start(Api::Compat, move |request| match request.text() {
        text if text.contains("urgent") && !mended.load(SeqCst) => Reply::refusal("no"),
        _ => answer(request),
    });
    let folder = folder(0, &server).with("in.jsonl", tickets(11) + "{\"id\": 12}\n{oops\n");
    folder.axon(BATCH).exits(1).says("3 of 13 rows failed");
    let first = lines(&folder);
    assert_eq!((&first[9]["error"]["step"], &first[10]), (&json!("Urgent"), &line(11)));
    let missing = "flow Sort: line 12: `ticket`: it is missing or empty";
    let error = json!({ "kind": "input", "step": null, "message": missing });
    assert_eq!(first[11], json!({ "row": 12, "id": 12, "error": error }));
    assert!(first[12]["error"]["message"].as_str().unwrap().contains("line 13: it is no JSON"));

    is_mended.store(true, SeqCst);
    let folder = folder.with("in.jsonl", tickets(13));
    folder.axon(BATCH).exits(0).says("11 steps from the journal").says("3 calls");
    assert_eq!(lines(&folder), (1..=13).map(line).collect::<Vec<_>>());
}

#[test]
fn after_an_edit_only_that_step_runs_again() {
    let server = MockServer::start(Api::Compat, answer);
    let folder = folder(20, &server);
    folder.axon(BATCH).exits(0).says("22 calls");
    let folder = folder.with("sort.axon", PROGRAM.replace("Say why", "Say briefly why"));
    folder.axon(BATCH).exits(0).says(" 2 calls");
    folder.axon(&format!("{BATCH} --no-journal")).exits(0).says("22 calls");
}

#[test]
fn a_fault_that_every_row_would_meet_stops_the_batch() {
    let server = MockServer::start(Api::Compat, answer);
    let folder = folder(5000, &server).with("out.jsonl", "earlier\n");
    let done = folder.command(BATCH).env("OPENAI_API_KEY", "bad-key").output().unwrap();
    crate::folder::Done::from(done).exits(1).says("was not finished");
    assert_eq!(folder.read("out.jsonl"), "earlier\n");
    assert!(server.connection_count() < 2000);
}

#[test]
fn no_input_is_written_over() {
    let server = MockServer::start(Api::Compat, |_| Fault::Overloaded.into());
    let folder = folder(1, &server);
    for outputs in ["-o in.jsonl", "-o sort.axon", "-o out.jsonl --journal in.jsonl"] {
        let done = folder.axon(&format!("batch sort.axon -i in.jsonl {outputs}"));
        done.exits(2).says("would destroy an input");
    }
    folder.axon(&format!("{BATCH} --journal ./out.jsonl")).exits(2).says("a file each");
    assert_eq!(folder.read("in.jsonl"), tickets(1));
}
