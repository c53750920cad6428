//! Reads programs from files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use axon::{Flow, Program};
use axon_core::Compilation;
use axon_core::ir::{self, Op};
use axon_core::source::FileId;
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
    /// How many of the flows, which come first, its own file declares. IR does not tell.
    own_flows: Option<usize>,
}

fn is_ir(path: &Path) -> bool {
    files::has_extension(path, "json")
}

/// The text of a program, for a command that cannot work from IR.
pub fn source(path: &Path) -> Outcome<String> {
    if is_ir(path) {
        let name = path.display();
        return Err(Failure::usage(format_args!("`{name}` is JSON; this takes an .axon file")));
    }
    Ok(read_text(path)?)
}

/// Compiles a file with its imports, whatever faults it has.
pub fn compilation(path: &Path) -> Outcome<Compilation> {
    Ok(compile(path, &source(path)?))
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
    let mut loaded = if is_ir(path) {
        let file = ir::File::from_json(&files::read_json_text(path)?)
            .map_err(|why| Failure::new(format_args!("{}: {why}", path.display())))?;
        Loaded {
            program: runnable(file.program),
            backend: file.backend,
            files: Vec::new(),
            own_flows: None,
        }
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
        let own = outline.flows.iter().take_while(|flow| flow.name.file == FileId(0)).count();
        let own_flows = (own > 0).then_some(own);
        Self { program: runnable(program), backend: None, files: outline.files, own_flows }
    }
}

impl Loaded {
    pub fn has_model_step(&self) -> bool {
        let mut nodes = self.program.ir().graphs.iter().flat_map(|graph| graph.nodes.iter());
        nodes.any(|node| matches!(node.op, Op::Ask(_)))
    }

    /// The flow of this name or, with none, the only one of the file's own that no other applies.
    pub fn flow(&self, name: Option<&str>) -> Outcome<Flow> {
        let name = name.map_or_else(|| self.only_flow(), Ok)?;
        let names = self.program.ir().flows.iter().map(|flow| &*flow.name);
        self.program.flow(name).ok_or_else(|| Failure::usage(failure::unknown("flow", name, names)))
    }

    fn only_flow(&self) -> Outcome<&str> {
        let ir = self.program.ir();
        let own = &ir.flows[..self.own_flows.unwrap_or(ir.flows.len())];
        let nodes = ir.graphs.iter().flat_map(|graph| graph.nodes.iter());
        let applied: HashSet<_> = nodes
            .filter_map(|node| match &node.op {
                Op::Apply(apply) => Some(apply.flow.0 as usize),
                _ => None,
            })
            .collect();
        let outermost = own.iter().enumerate().filter(|(id, _)| !applied.contains(id));
        match outermost.map(|(_, flow)| &*flow.name).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => Err(Failure::usage("the program has no flow")),
            ref several => {
                let choices = several.join(", ");
                Err(Failure::usage(format_args!("choose a flow with --flow: {choices}")))
            }
        }
    }
}
