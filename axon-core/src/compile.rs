//! The compiler's entry point.

use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::ir::Program;
use crate::outline::Outline;
use crate::source::SourceMap;

/// Supplies imported files, since the compiler does no I/O.
///
/// A closure is one: `&mut |path: &Path| fs::read_to_string(path).map_err(|e| e.to_string())`.
pub trait Loader {
    /// The text of a file, or why it cannot be read. It is asked for each path once.
    ///
    /// `import a.b` in `dir/main.axon` asks for `dir/a/b.axon`.
    fn read(&mut self, path: &Path) -> Result<String, String>;
}

impl<F: FnMut(&Path) -> Result<String, String>> Loader for F {
    fn read(&mut self, path: &Path) -> Result<String, String> {
        self(path)
    }
}

/// The loader of a program that may import only from the standard library.
#[derive(Debug, Clone, Copy, Default)]
pub struct NoFiles;

impl Loader for NoFiles {
    fn read(&mut self, _: &Path) -> Result<String, String> {
        Err("this program was given as text, with no folder to import from".into())
    }
}

/// All that the compiler makes of a program.
#[derive(Debug, Clone, Default)]
pub struct Compilation {
    /// The program. With errors it must not be run, but it still holds every type and flow
    /// signature that parsed; a type that could not be resolved stands as `String`.
    pub program: Program,
    /// The errors and warnings, by file and place.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that spans refer to. The root is `FileId(0)`.
    pub sources: SourceMap,
    /// Where the program's parts were declared.
    pub outline: Outline,
}

impl Compilation {
    /// Whether anything stops the program from running.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Every diagnostic as plain text, with a blank line between them.
    pub fn render(&self) -> String {
        let rendered = self.diagnostics.iter().map(|found| found.render(&self.sources));
        rendered.collect::<Vec<_>>().join("\n")
    }
}

/// Checks a program and lowers it to the IR.
///
/// `name` is what messages call the root file, and imports are looked for beside it: with a name
/// that has no folder, the loader is asked for relative paths.
pub fn compile(name: &str, text: &str, loader: &mut dyn Loader) -> Compilation {
    crate::check::check(name, text, loader)
}
