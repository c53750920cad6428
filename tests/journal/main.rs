//! The journal, and batches over a stream.
#![cfg(feature = "sqlite")]

mod batch;
mod effects;
mod replay;

use axon::testing::{Reply, Script};
use axon::{Call, ErrorKind, Executor, Inputs, Journal, Value};
use tempfile::TempDir;

/// A journal's file, which each run opens anew, as another process would.
struct Saved(TempDir);

impl Saved {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> std::path::PathBuf {
        self.0.path().join("runs.journal")
    }

    fn open(&self) -> Journal {
        Journal::open(self.path()).unwrap()
    }

    fn on(&self, script: &Script) -> Executor {
        script.executor().with_journal(self.open())
    }
}

/// A call of the flow `Main`, whose one parameter is `text`.
fn call(source: &str, text: &str) -> Call<Value> {
    axon::compile(source).unwrap().flow("Main").unwrap().call(Inputs::new().with_text("text", text))
}

/// The steps that a script was asked for, in the order of their names.
fn asked(script: &Script) -> Vec<String> {
    let mut steps: Vec<_> = script.requests().iter().map(|asked| asked.step.to_string()).collect();
    steps.sort();
    steps
}
