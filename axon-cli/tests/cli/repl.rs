use serde_json::json;

use crate::Folder;
use crate::lease;

#[test]
fn entries_span_lines_replace_their_namesakes_and_run() {
    let script = "/// Adds.\nflow Add(n: Integer) -> Integer {\n  return n + 1\n}\nrun Add(1)
        flow Add(n: Integer) -> Integer { return n + 10 }\nrun Add(1)\n.run Add n=5\n.quit\nrun Add(0)";
    let done = Folder::new().piped(script, "repl").exits(0).says("✓ Add");
    assert_eq!(done.values(), [2, 11, 15]);
}

#[test]
fn a_faulty_entry_changes_nothing() {
    let script = "flow One() -> Integer { return 1 }\nflow One() -> Integer { return gone }
        flow One() -> Integer { % }\n.rnu One\nrun One()\nflow Open() {";
    let done = Folder::new().piped(script, "repl").exits(1).says("<repl>:1:").says("gone");
    assert_eq!(done.says("did you mean `run`?").says("E0011").values(), [1]);
}

#[test]
fn a_loaded_flow_runs_on_the_model() {
    let server = lease::server();
    let folder = lease::folder().on(&server);
    let run = ".run ReadLease 'lease=@lease.txt'";
    assert_eq!(folder.piped(run, "repl lease.axon").exits(0).values(), [lease::review()]);
    let script = format!(".load lease.axon\n.clear\n{run}");
    folder.piped(script, "repl").exits(2).says("no flow `ReadLease`");
}

#[test]
fn declarations_are_listed_and_saved_but_not_over_a_file() {
    let folder = lease::folder().with("lib/shared.axon", "type Id { n: Integer }");
    let folder = folder
        .with("lib/a.axon", "import shared.{Id}\nflow F() -> Id { return Id { n: 1 } }\nrun F()");
    let done = folder.piped(".flows\n.save copy.axon\n.help", "repl lease.axon").exits(0);
    done.prints("Summarize").prints("ReadLease  Reads a lease.").prints(".load FILE");
    assert!(folder.read("copy.axon").contains("/// Reads a lease.\nflow ReadLease"));
    folder.axon("check copy.axon").exits(0);
    folder.piped(".save lease.txt", "repl").exits(2).says("exists");
    assert_eq!(folder.piped("run F()", "repl lib/a.axon").exits(0).values(), [json!({"n": 1})]);
}

#[test]
fn session_memory_lasts_from_run_to_run() {
    let script = "memory Notes { store: session }
        flow Keep(note: String) -> String { remember(note) -> Notes  return note }
        run Keep(\"green tea\")
        flow Find() -> List<Chunk> { let found = recall(\"tea\") from Notes  return found }
        run Find()";
    let done = Folder::new().piped(script, "repl").exits(0);
    assert_eq!(done.values(), [json!("green tea"), json!(["green tea"])]);
}

#[test]
fn a_flow_s_header_may_span_lines() {
    let script =
        "flow Lost()\n\nflow One()\n    -> Integer\n    effort: low\n{\n    return 1\n}\nrun One()";
    assert_eq!(Folder::new().piped(script, "repl").exits(1).says("<repl>:1:").values(), [1]);
}
