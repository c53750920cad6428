//! The commands that describe things: `explain`, `inspect` and `graph`.

use crate::Folder;
use crate::lease;

#[test]
fn a_code_is_explained() {
    let folder = Folder::new();
    folder.axon("explain e0002").exits(0).prints("E0002: string or comment").prints("```axon");
    folder.axon("explain axon[E0002]:").exits(0).prints("E0002: string or comment");
    folder.axon("explain").exits(0).prints("E0010").prints("W0001");
    folder.axon("explain E9999").exits(2).says("no code `E9999`");
}

#[test]
fn the_standard_library_is_listed_and_shown() {
    let folder = Folder::new();
    let anchors = folder.axon("inspect").exits(0).prints("NoHallucination");
    assert!(!anchors.stdout.contains("LegalExpert"));
    folder.axon("inspect personas").exits(0).prints("LegalExpert");
    folder.axon("inspect tools").exits(0).prints("WebSearch");
    folder.axon("inspect --all").exits(0).prints("NoBias").prints("Critic").prints("FactCheck");
    (folder.axon("inspect NoHallucination").exits(0))
        .prints("import axon.anchors.{NoHallucination}")
        .prints("source_citation");
    folder.axon("inspect NoHalucination").exits(2).says("did you mean `NoHallucination`?");
}

#[test]
fn a_program_is_listed_and_shown() {
    let folder = lease::folder();
    folder.axon("inspect lease.axon").exits(0).prints("ReadLease  Reads a lease.").prints("Terms");
    let terms = folder.axon("inspect Terms --file lease.axon").exits(0);
    assert_eq!(terms.stdout, "type Terms { tenant: CitedFact, rent: Integer }\n");
}

#[test]
fn a_graph_has_an_arrow_for_each_value_that_a_step_waits_for() {
    let graph = lease::folder().axon("graph lease.axon").exits(0).stdout;
    let expected = r#"flowchart TD
    subgraph n1["ReadLease"]
        n2(["lease: Document"])
        n3["Read: Terms<br>ask"]
        n2 --> n3
        n4["Worry: Opinion<br>ask"]
        n2 --> n4
        n5("return: Review")
        n3 --> n5
        n4 --> n5
    end
"#;
    assert_eq!(graph, expected);
}

#[test]
fn a_graph_shows_loops_branches_and_tools() {
    let program = r#"tool Search { read_only: true }
        flow Sort(notes: List<String>, deep: Boolean) -> List<String> {
            for note in notes { step Tag { ask: "Tag ${note}" } }
            if deep { step More { use Search("tags") } return [More.output] }
            return Tag.output
        }"#;
    let folder = Folder::new().with("a.axon", program);
    let graph = folder.axon("graph a.axon --flow Sort").exits(0);
    assert!(!graph.stdout.contains("else"), "{}", graph.stdout);
    (graph.prints("notes: List#60;String#62;").prints("subgraph n4[\"for\"]"))
        .prints("{{\"More: String<br>use Search\"}}")
        .prints("-. if .->");
    folder.axon("graph a.axon --flow Other").exits(2).says("there is Sort");
}

#[test]
fn a_graph_tells_apart_flows_of_one_name() {
    let folder = Folder::new()
        .with("b.axon", "type B  flow Same(theirs: B) { return 1 }")
        .with("a.axon", "import b.{B}  flow Same(ours: B) { return 2 }");
    folder.axon("graph a.axon").exits(0).prints("ours: B").prints("theirs: B");
}
