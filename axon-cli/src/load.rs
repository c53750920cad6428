//! Reads programs from files.

use std::path::Path;

use axon_core::Compilation;
use axon_runtime::document::read_text;

use crate::failure::Outcome;

/// Compiles a file with its imports, whatever faults it has.
pub fn compilation(path: &Path) -> Outcome<Compilation> {
    let mut import = |path: &Path| read_text(path).map_err(|error| error.to_string());
    Ok(axon_core::compile(&path.to_string_lossy(), &read_text(path)?, &mut import))
}
