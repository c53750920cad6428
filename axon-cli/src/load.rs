//! Reads programs from files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use axon::{Flow, Program};
use axon_core::Compilation;
use axon_core::ir::{self, Op};
use axon_runtime::document::read_text;

use crate::failure::{self, Failure, Outcome};
use crate::{diagnostics, files};

/// A program that is fit to run.
pub struct Loaded {
    pub program: Program,
    /// The provider that an IR file records.
    pub backend: Option<String>,
    /// The files that it came from.
    pub files: Vec<PathBuf>,
}

/// Compiles a file with its imports, whatever faults it has.
pub fn compilation(path: &Path) -> Outcome<Compilation> {
    Ok(compile(path, &read_text(path)?))
}

/// Compiles a text as if it were in this file.
pub fn compile(path: &Path, text: &str) -> Compilation {
    let mut import = |path: &Path| read_text(path).map_err(|error| error.to_string());
    axon_core::compile(&path.to_string_lossy(), text, &mut import)
}

/// Shows a program's diagnostics, and fails if one is an error.
pub fn checked(compilation: Compilation) -> Outcome<Compilation> {
    diagnostics::report(&compilation);
    if compilation.has_errors() { Err(Failure::REPORTED) } else { Ok(compilation) }
}

/// Reads source or, from a `.json` file, IR.
pub fn program(path: &Path) -> Outcome<Loaded> {
    let mut loaded = if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) {
        let file = ir::File::from_json(&files::read_json_text(path)?)
            .map_err(|why| Failure::new(format_args!("{}: {why}", path.display())))?;
        Loaded { program: runnable(file.program), backend: file.backend, files: Vec::new() }
    } else {
        checked(compilation(path)?)?.into()
    };
    loaded.files.push(path.to_owned());
    Ok(loaded)
}

pub fn runnable(program: ir::Program) -> Program {
    axon::__private::program(program)
}

impl From<Compilation> for Loaded {
    fn from(compilation: Compilation) -> Self {
        let Compilation { program, outline, .. } = compilation;
        Self { program: runnable(program), backend: None, files: outline.files }
    }
}

impl Loaded {
    pub fn flows(&self) -> impl Iterator<Item = Flow> {
        self.program.ir().flows.iter().filter_map(|flow| self.program.flow(&flow.name))
    }

    pub fn has_model_step(&self) -> bool {
        let mut nodes = self.program.ir().graphs.iter().flat_map(|graph| graph.nodes.iter());
        nodes.any(|node| matches!(node.op, Op::Ask(_)))
    }

    /// The flow of this name or, with none, the only one that no other applies.
    pub fn flow(&self, name: Option<&str>) -> Outcome<Flow> {
        let ir = self.program.ir();
        let nodes = ir.graphs.iter().flat_map(|graph| graph.nodes.iter());
        let applied: HashSet<_> = nodes
            .filter_map(|node| match &node.op {
                Op::Apply(apply) => Some(&*ir[apply.flow].name),
                _ => None,
            })
            .collect();
        let names = || ir.flows.iter().map(|flow| &*flow.name);
        let name =
            match (name, &names().filter(|name| !applied.contains(name)).collect::<Vec<_>>()[..]) {
                (Some(name), _) | (None, &[name]) => name,
                (None, []) => return Err(Failure::usage("the program has no flow")),
                (None, several) => {
                    let choices = several.join(", ");
                    return Err(Failure::usage(format_args!(
                        "choose a flow with --flow: {choices}"
                    )));
                }
            };
        (self.program.flow(name))
            .ok_or_else(|| Failure::usage(failure::unknown("flow", name, names())))
    }
}
