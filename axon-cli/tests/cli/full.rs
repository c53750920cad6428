//! The parts that only a build with `--features full` has.

use serde_json::json;

use crate::Folder;

#[test]
fn persistent_memory_outlasts_the_process_and_stays_in_its_session() {
    let program = "memory Notes { store: persistent }
        flow Keep(note: String) -> String { remember(note) -> Notes  return note }
        flow Find() -> List<Chunk> { let found = recall(\"tea\") from Notes  return found }";
    let folder = Folder::new().with("a.axon", program);
    folder.axon("run a.axon --flow Keep -a note=tea --session ann").exits(0);
    assert_eq!(folder.axon("run a.axon --flow Find --session ann").values(), [json!(["tea"])]);
    assert_eq!(folder.axon("run a.axon --flow Find --session bo").values(), [json!([])]);
}

#[test]
#[ignore = "downloads SmolLM2-135M-Instruct (269 MB)"]
fn the_local_model_quotes_a_pdf() {
    let program = r#"flow Read(lease: Document) -> CitedFact { step Find { ask: "Who rents?" } }"#;
    let pdf = include_bytes!("../../../axon-runtime/src/document/lease.pdf");
    let folder = Folder::new().with("a.axon", program).with("lease.pdf", pdf);
    let run = "run a.axon -a lease=@lease.pdf -m local/HuggingFaceTB/SmolLM2-135M-Instruct";
    // The user's own environment says where models are downloaded from, and kept.
    let output = folder.command(run).envs(std::env::vars_os()).output().unwrap();
    let fact = &crate::folder::Done::from(output).exits(0).values()[0];
    assert_eq!((&fact["source"], fact["page"].is_u64()), (&json!("lease.pdf"), true), "{fact}");
    // So small a model may be wrong, but its claim is about the lease, not a part of the prompt.
    let claim = fact["claim"].as_str().unwrap();
    assert!(
        ["Lease", "Unit", "May", "Zoë", "950"].iter().any(|word| claim.contains(word)),
        "{fact}"
    );
}
