//! Compiles programs at run time, with the checks that the macro makes.

use std::fmt;
use std::path::Path;

use axon_core::diagnostic::Diagnostic;
use axon_core::{Compilation, NoFiles, ir};
use axon_runtime::__private::Module;
use axon_runtime::Program;
use axon_runtime::document::read_text;

/// Why a program did not compile. It displays as the errors with their excerpts.
#[derive(Clone)]
pub struct CompileError {
    diagnostics: Vec<Diagnostic>,
    rendered: String,
}

/// Checks a program's text. It may import from the standard library, but from no file.
pub fn compile(text: &str) -> Result<Program, CompileError> {
    finish(axon_core::compile("program", text, &mut NoFiles))
}

/// Checks a file, and the files beside it that it imports.
pub fn compile_file(path: impl AsRef<Path>) -> Result<Program, CompileError> {
    let mut read = |path: &Path| read_text(path).map_err(|why| why.to_string());
    let path = path.as_ref();
    let text = read(path).map_err(|rendered| CompileError { diagnostics: Vec::new(), rendered })?;
    finish(axon_core::compile(&path.to_string_lossy(), &text, &mut read))
}

fn finish(compilation: Compilation) -> Result<Program, CompileError> {
    if compilation.has_errors() {
        let rendered = compilation.render();
        return Err(CompileError { diagnostics: compilation.diagnostics, rendered });
    }
    Ok(program(compilation.program))
}

/// A program from IR that the compiler made or that has been validated.
pub fn program(ir: ir::Program) -> Program {
    Program::shared(Module::new(
        ir,
        &[],
        crate::ambient::last_resort,
        crate::memory::default_embedder,
    ))
}

impl CompileError {
    /// The errors and warnings; none if the file could not be read.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

/// The same as `Display`, since `main` and `unwrap` print it.
impl fmt::Debug for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for CompileError {}
