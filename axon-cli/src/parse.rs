//! `axon parse`.

use std::path::{Path, PathBuf};

use axon::Program;
use axon_core::diagnostic::Code;
use axon_core::ir::TypeId;
use axon_core::outline::TypeOrigin;
use axon_core::source::{FileId, Span};
use axon_runtime::document::read_file;

use crate::failure::{self, Failure, Outcome};
use crate::{files, load, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The program that declares the type
    file: PathBuf,
    /// The type of the reply, such as Invoice or 'List<Invoice>'
    #[arg(short, long = "type", value_name = "TYPE")]
    ty: String,
    /// A file that the reply may quote
    #[arg(long = "source", value_name = "FILE")]
    sources: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let (program, ty) = program_with_type(&args.file, &args.ty)?;
    let sources = args.sources.iter().map(|path| read_file(path)).collect::<Result<Vec<_>, _>>()?;
    let reply = files::read_stdin_text()?;
    let (value, repairs) = program.decode_reply(ty, &reply, &sources).map_err(Failure::new)?;
    repairs.iter().for_each(|repair| terminal::note(format_args!("repaired: {repair}")));
    terminal::print_json(&value)
}

/// The IR holds only the types in use, so this adds a record that uses the one asked for.
fn program_with_type(file: &Path, name: &str) -> Outcome<(Program, TypeId)> {
    const HOLDER: &str = "AxonParsedReply";
    let text = load::source(file)?;
    let extended = load::compile(file, &format!("{text}\ntype {HOLDER} {{ value: {name} }}"));
    let is_added = |span: Span| span.file == FileId(0) && span.range().start > text.len();
    let is_unknown = (extended.outline.types.iter())
        .any(|ty| ty.origin == TypeOrigin::Undeclared && ty.name.is_some_and(is_added));
    let holder = extended.program.types.iter().find(|ty| ty.name == HOLDER);
    if let Some(&[ty]) = holder.map(|holder| holder.kind.inner()).as_deref()
        && !is_unknown
        && !extended.has_errors()
    {
        return Ok((load::runnable(extended.program), ty));
    }
    let plain = load::checked(load::compile(file, &text))?;
    let added = extended.diagnostics.iter().filter(|found| is_added(found.span));
    let misspelt = added.filter(|found| found.code == Code::UnknownType);
    if let Some(near) = misspelt.filter_map(|found| found.fix.as_ref()).next() {
        let wrong = &extended.sources[FileId(0)].text()[near.span.range()];
        let message = format!("there is no type `{wrong}`; did you mean `{}`?", near.replacement);
        return Err(Failure::usage(message));
    }
    let types = plain.program.types.iter().zip(&plain.outline.types);
    let declared = types.filter_map(|(ty, outline)| outline.name.map(|_| &*ty.name));
    Err(Failure::usage(failure::unknown("type", name, declared)))
}
