use serde_json::{Value, json};

use crate::lease;

#[test]
fn ir_runs_as_its_source_does() {
    let server = lease::server();
    let folder = lease::folder().on(&server);
    folder.axon("compile lease.axon").exits(0).says("lease.ir.json");
    folder.axon("compile lease.axon -o out/other.json").exits(0);
    let printed = folder.axon("compile lease.axon --stdout").exits(0).stdout;
    assert_eq!([folder.read("lease.ir.json"), folder.read("out/other.json")], [&*printed; 2]);
    let done = folder.axon("run lease.ir.json -a lease=@lease.txt --trace").exits(0);
    assert_eq!(done.values(), [lease::review()]);
    assert!(folder.path("lease.trace.json").exists());
}

#[test]
fn ir_saved_in_version_1_still_runs() {
    let server = lease::server();
    let folder = lease::folder().with("v1.json", include_str!("../samples/v1.ir.json")).on(&server);
    assert_eq!(folder.axon("run v1.json -a lease=@lease.txt").exits(0).values(), [lease::review()]);
}

#[test]
fn neither_a_faulty_program_nor_a_slip_replaces_a_file() {
    let folder = lease::folder().with("bad.axon", "flow {").with("bad.ir.json", "earlier");
    folder.axon("compile bad.axon").exits(1).says("error[E");
    folder.axon("compile gone.axon").exits(2);
    folder.axon("compile lease.axon -o lease.axon").exits(2);
    assert_eq!(
        [folder.read("bad.ir.json"), folder.read("lease.axon")],
        ["earlier", lease::PROGRAM]
    );
}

#[test]
fn damaged_ir_is_refused_with_the_place_of_the_damage() {
    let sound = &lease::folder().axon("compile lease.axon --stdout").values()[0];
    for (pointer, value, message) in [
        ("/axon_ir", json!(2), "format version 2"),
        ("/program/flows", Value::Null, "not AXON IR"),
        ("/program/flows/0/graph", json!(9), "flows[0]: graphs has no entry 9"),
        ("/program/graphs/0/nodes/0/after", json!([1]), "nodes[0]: it waits for a later slot"),
        ("/program/graphs/0/nodes/2/after", json!([]), "does not wait for"),
        ("/program/exprs/0", json!({"Not": 0}), "exprs[0]"),
        ("/program/types/0/kind", json!({"List": 0}), "types[0]: it holds itself"),
        (
            "/program/types/0/kind",
            json!({"Record": [{"name": "a", "doc": "", "ty": 0}]}),
            "a record holds itself",
        ),
        (
            "/program/graphs/0/nodes/0/op",
            json!({"Loop": {"items": 0, "captures": [], "body": 0, "in_turn": false}}),
            "a graph runs itself",
        ),
    ] {
        let mut ir = sound.clone();
        *ir.pointer_mut(pointer).unwrap() = value;
        let folder = lease::folder().with("a.json", ir.to_string());
        folder.axon("run a.json -a lease=x --dry-run").exits(1).says(message);
    }
}
