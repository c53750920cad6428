use axon_mock::{Api, Fault, MockServer};
use serde_json::json;

use crate::Folder;
use crate::lease;

const EVAL: &str = "eval lease.axon --cases set/cases.jsonl";

const CASES: &str = r#"{"name": "tenant", "files": {"lease": "a.txt"}, "expect": {"terms": {"tenant": "Ann Lee"}}}

{"args": {"lease": "Ann Lee rents the flat"}, "expect": {"terms": {"rent": 900.0}, "worry": {"$contains": "END"}}}
"#;

fn folder(cases: &str) -> Folder {
    lease::folder().with("set/cases.jsonl", cases).with("set/a.txt", lease::LEASE)
}

/// The model `poor` needs two attempts, and then gets the rent wrong.
fn server() -> MockServer {
    MockServer::start(Api::Compat, |request| match request.text() {
        text if request.model() != "poor" || !text.contains("Who rents") => lease::answer(request),
        text if text.contains("plenty") => lease::terms(90),
        _ => lease::terms("plenty"),
    })
}

#[test]
fn models_are_scored_side_by_side() {
    let server = server();
    let folder = folder(CASES).on(&server);
    let both = format!("{EVAL} -m compat/good -m compat/poor");
    let scores = folder.axon(&format!("{both} --format json")).exits(1).values();
    let keys = ["model", "passed", "accuracy", "retries", "input_tokens", "output_tokens"];
    assert_eq!(
        json!(scores.iter().map(|score| keys.map(|key| &score[key])).collect::<Vec<_>>()),
        json!([["compat/good", 2, 1.0, 0, 400, 80], ["compat/poor", 1, 0.5, 2, 600, 120]])
    );
    (folder.axon(&both).exits(1).says("under the threshold of 1: compat/poor"))
        .prints("✗ line 3 on compat/poor\n    result.terms.rent: expected 900.0, got 90\n")
        .prints("compat/good    100.0%     2/2")
        .prints("compat/poor     50.0%     1/2");
    folder.axon(&format!("{both} --threshold 0.5")).exits(0);
    folder.axon(&format!("{both} --threshold 50")).exits(2);
}

#[test]
fn cases_saved_on_windows_score_the_same() {
    let server = server();
    let windows = format!("\u{feff}{}", CASES.replace('\n', "\r\n"));
    folder(&windows).on(&server).axon(EVAL).exits(0).prints("2/2");
}

#[test]
fn a_case_may_expect_the_model_to_decline() {
    let case = r#"{"args": {"lease": "Ann Lee rents the flat"}, "declines": true}"#;
    let declined = axon_mock::Reply::json(&json!({"value": null, "declined": "it does not say"}));
    let (declining, answering) = (MockServer::scripted(Api::Compat, [declined]), server());
    folder(case).on(&declining).axon(EVAL).exits(0);
    folder(case).on(&answering).axon(EVAL).exits(1).prints("expected it to decline");
    folder(CASES).on(&declining).axon(EVAL).exits(1).prints("it does not say").prints("0/2");
}

#[test]
fn a_faulty_case_stops_everything_before_the_first_call() {
    let server = server();
    for (case, message) in [
        (r#"{"args": {"lease": "x"}, "expect": {"worri": "x"}}"#, "did you mean `worry`?"),
        (r#"{"args": {"lease": "x"}, "expect": {"terms": {"rent": "9"}}}"#, "can never be \"9\""),
        (r#"{"args": {"lease": "x"}, "expect": {}}"#, "expects nothing"),
        (r#"{"args": {"lease": "x"}}"#, "either \"expect\""),
        (r#"{"expect": {"worry": "x"}}"#, "argument `lease`"),
        (r#"{"files": {"lease": "gone.txt"}, "declines": true}"#, "gone.txt"),
        (r#"{"lease": "x"}"#, "unknown field `lease`"),
        ("{", "one JSON object on one line"),
    ] {
        let done = folder(&format!("{CASES}{case}")).on(&server).axon(EVAL);
        done.exits(2).says("cases.jsonl:4").says(message);
    }
    folder("\n").on(&server).axon(EVAL).exits(2).says("no cases");
    assert_eq!(server.request_count(), 0);
}

#[test]
fn an_account_with_no_credit_is_an_error_and_not_a_score() {
    let server = MockServer::scripted(Api::Compat, [Fault::OutOfCredit]);
    assert_eq!(
        folder(CASES).on(&server).axon(&format!("{EVAL} --threshold 0")).exits(1).stdout,
        ""
    );
}

#[test]
fn no_case_finds_what_another_remembered() {
    let program = "memory Near { store: session }  memory Far { store: persistent }
        flow Count(note: String) -> Integer {
            remember(note) -> Near  remember(note) -> Far
            let near = recall(\"tea\") from Near
            let far = recall(\"tea\") from Far
            return near.length + far.length
        }";
    let cases = ["green tea", "black tea"]
        .map(|note| json!({"args": {"note": note}, "expect": 2}).to_string());
    let server = server();
    let folder = folder(&cases.join("\n")).with("lease.axon", program).on(&server);
    folder.axon(&format!("{EVAL} --jobs 1")).exits(0).prints("2/2");
    assert!(!folder.path(".axon").exists());
}

#[test]
fn accents_and_line_ends_match_however_they_are_encoded() {
    let cases =
        [json!("cafe\u{301}\r\nnoir"), json!({"$contains": "CAFE\u{301}"}), json!("cafe\nnoir")];
    let cases = cases.map(|expect| json!({"expect": expect}).to_string()).join("\n");
    let folder = Folder::new().with("a.axon", r#"flow F() { return "café\nnoir" }"#);
    (folder.with("c.jsonl", cases).axon("eval a.axon --cases c.jsonl").exits(1))
        .prints("2/3")
        .prints("✗ line 3");
}
