use std::time::Duration;

use axon_mock::{Api, MockServer, Reply};
use serde_json::{Value, json};

use crate::Folder;
use crate::lease::{self, RUN};

/// A folder with the trace of a run whose step `Read` needs a second attempt.
fn traced() -> Folder {
    let server = MockServer::start(Api::Compat, |request| match request.text() {
        text if text.contains("Who rents") && !text.contains("plenty") => lease::terms("plenty"),
        _ => lease::answer(request).after(Duration::from_millis(20)),
    });
    let folder = lease::folder().on(&server);
    folder.axon(&format!("{RUN} --trace")).exits(0).says("lease.trace.json");
    folder
}

#[test]
fn the_tree_has_each_attempt_with_its_failures() {
    let tree = traced().axon("trace lease.trace.json").exits(0);
    assert!(!tree.stdout.contains("Who rents") && tree.stderr.is_empty());
    (tree.prints("ReadLease  compat").prints("3 calls · 300 tokens in, 60 out"))
        .prints("├─ ✓ Read  at")
        .prints("2 attempts")
        .prints("rent`: expected a whole number")
        .prints(r#"quote from lease.txt: "Ann Lee rents the flat""#);
    traced().axon("trace --full lease.trace.json").prints("Who rents").prints("┆ for 900 a month.");
}

#[test]
fn the_tree_and_the_page_show_the_beliefs_of_each_step() {
    let server = MockServer::start(Api::Compat, |request| match request.text() {
        text if text.contains("Who rents") => lease::answer(request),
        _ => Reply::value("It is short. I assume the <b>rent</b> is monthly."),
    });
    let folder = lease::folder().on(&server);
    folder.axon(&format!("{RUN} --trace")).exits(0);
    let tree = folder.axon("trace lease.trace.json").exits(0).stdout;
    let belief = tree.find("assumption 0.5: I assume the <b>rent</b> is monthly").unwrap();
    assert!(tree.find("✓ Worry").unwrap() < belief && tree.matches("assumption").count() == 1);
    folder.axon("trace lease.trace.json --html page.html").exits(0);
    assert!(
        folder.read("page.html").contains("0.5</span> I assume the &lt;b&gt;rent&lt;/b&gt; is")
    );
}

#[test]
fn a_trace_saved_in_version_1_still_opens() {
    let folder = Folder::new().with("v1.json", include_str!("../samples/v1.trace.json"));
    folder.axon("trace --verify v1.json").exits(0).prints("seal");
    folder.axon("trace v1.json").exits(0).prints("✓ Worry");
}

#[test]
fn verify_finds_a_row_that_was_altered_dropped_or_moved() {
    let sound: Value = serde_json::from_str(&traced().read("lease.trace.json")).unwrap();
    let changes: [fn(&mut Vec<Value>); 4] = [
        |rows| rows[2]["step_name"] = json!("Other"),
        |rows| _ = rows.remove(2),
        |rows| rows.swap(2, 3),
        |rows| _ = rows.pop(),
    ];
    for (change, message) in changes.into_iter().zip(["row 2", "row 2", "row 2", "seal"]) {
        let mut trace = sound.clone();
        change(trace["events"].as_array_mut().unwrap());
        let folder = Folder::new().with("t.json", trace.to_string());
        folder.axon("trace t.json --verify").exits(1).says(message);
        folder.axon("trace t.json").exits(0).says("warning").says(message);
        folder.axon("trace t.json --html").exits(0);
        assert!(folder.read("t.html").contains("Not to be trusted"));
    }
}

#[test]
fn the_page_marks_each_quote_in_its_source() {
    let folder = traced();
    folder.axon("trace lease.trace.json --html").exits(0).says("lease.trace.html");
    folder.axon("trace lease.trace.json --html page.html").exits(0);
    let page = folder.read("page.html");
    assert_eq!(page, folder.read("lease.trace.html"));
    let marked =
        "Café lease.\n<mark><span id=\"quote-0-13\"></span>Ann Lee rents the flat</mark>\nfor";
    for part in [marked, "href=\"#quote-0-13\"", "Attempt 2", "plenty", "Hash chain intact"] {
        assert!(page.contains(part), "no {part:?} in {page}");
    }
}

#[test]
fn loops_that_overlap_keep_their_own_steps() {
    let program = r#"flow Tag(notes: List<String>) -> List<String> {
        for note in notes { step A { ask: "A ${note}" } }
        for note in notes { step B { ask: "B ${note}" } }
        step Join { given: [A.output, B.output]  ask: "Join"  output: String }
        return [Join.output]
    }"#;
    let server = lease::server();
    let folder = Folder::new().with("a.axon", program).on(&server);
    folder.axon("run a.axon -a notes+=x -a notes+=y --trace").exits(0);
    let tree = folder.axon("trace a.trace.json").exits(0).prints("[1]/A").prints("[1]/B");
    assert!(!tree.stdout.contains("stopped"), "{}", tree.stdout);
    folder.axon("trace a.trace.json --html").exits(0);
    let page = folder.read("a.trace.html");
    assert_eq!([page.matches("<rect").count(), page.matches("class=\"edge\"").count()], [5, 4]);
}

#[test]
fn what_is_no_trace_is_bad_usage() {
    let folder = Folder::new().with("a.json", "[1").with("new.json", r#"{"version": 9}"#);
    folder.axon("trace a.json").exits(2).says("not a trace");
    folder.axon("trace new.json").exits(2).says("version 9");
    folder.axon("trace gone.json").exits(2).says("gone.json");
}
