//! The SQLite file.

use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use axon::async_trait;
use axon::memory::{Embedder, SqliteBackend, Standing, TextRole};

use super::*;

#[tokio::test]
async fn a_note_survives_a_restart_with_no_set_up() {
    if let Ok(flow) = env::var("CHILD_FLOW") {
        let result =
            call(&executor(), &notes("store: persistent", ""), &flow, "The rent is 900").await;
        return println!("result: {}", result.unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let start = |flow: &str, file: &str| {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["a_note_survives", "--nocapture"]).current_dir(&folder);
        let output =
            child.envs([("CHILD_FLOW", flow), ("AXON_MEMORY_FILE", file)]).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    start("Note", "");
    assert!(folder.path().join(".axon/memory.db").is_file());
    assert!(start("Find", "").contains(r#"result: ["The rent is 900"]"#));
    assert!(start("Find", "other.db").contains("result: []"));
}

/// A model of this name, which gives every text the same vector.
struct Named(&'static str);

#[async_trait]
impl Embedder for Named {
    async fn model(&self) -> Result<Arc<str>, Error> {
        Ok(self.0.into())
    }

    async fn embed(&self, texts: Vec<String>, _: TextRole) -> Result<Vec<Vec<f32>>, Error> {
        Ok(vec![vec![0.6, -0.8]; texts.len()])
    }
}

#[tokio::test]
async fn a_saved_file_of_version_1_opens_with_its_own_model_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("memory.db");
    fs::write(&path, include_bytes!("version-1.db")).unwrap();
    let more = r#"flow Ask(text: String) -> String { step Say { ask: "Why?" }  remember(Say.output) -> Notes }"#;
    let (program, script) = (notes("store: persistent  retrieval: hybrid", more), Script::new());
    let executor =
        script.executor().with_session("ann").with_persistent_memory(SqliteBackend::new(path));

    let other = executor.clone().with_embedder(Named("large"));
    let error = call(&other, &program, "Ask", "").await.unwrap_err();
    assert_eq!((error.kind(), script.requests().len()), (ErrorKind::Storage, 0));
    assert!(error.message().contains("`small`") && error.message().contains("`large`"), "{error}");

    let by_words = executor.memory(&notes("store: persistent", ""), "Notes").unwrap();
    assert_eq!(by_words.recall("RENTS", Standing::Subjective).await.unwrap().len(), 2);

    let memory = executor.with_embedder(Named("small")).memory(&program, "Notes").unwrap();
    let hits = memory.recall("900", Standing::Subjective).await.unwrap();
    let found: Vec<_> = hits.iter().flat_map(|hit| hit.entry.chunks()).collect();
    assert_eq!(found, ["The rent is 900".into(), "The rent is too high".into()]);
    assert_eq!(
        (&*found[0].origin().unwrap().0.name, found[1].standing()),
        ("text", Standing::Subjective)
    );
}
