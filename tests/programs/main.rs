//! AXON programs as data: a corpus with its diagnostics marked, and the examples in the docs.

mod corpus;
mod docs;

use std::fs;
use std::path::{Path, PathBuf};

use axon_core::Compilation;

/// The files of one kind in a folder of the repository.
fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    assert!(!paths.is_empty(), "{folder} has no .{extension} file");
    paths.sort();
    paths
}

fn compile(path: &Path, text: &str) -> Compilation {
    let mut loader = |path: &Path| fs::read_to_string(path).map_err(|error| error.to_string());
    axon_core::compile(&path.to_string_lossy(), text, &mut loader)
}
