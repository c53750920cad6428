//! `axon check`.

use std::path::PathBuf;

use axon_core::Compilation;
use axon_core::source::FileId;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, BAD, GOOD, count, escaped};
use crate::{diagnostics, files, load};

#[derive(clap::Args)]
pub struct Args {
    /// Programs, folders to look for them in, or `-` for standard input
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: terminal::Format,
}

pub fn run(args: &Args) -> Outcome {
    files::each_program(&args.paths, |path| {
        let compilation = match path {
            Some(path) => load::compilation(path)?,
            None => load::compile(files::STDIN.as_ref(), &files::read_stdin_text()?),
        };
        match args.format {
            terminal::Format::Text => print_text(&compilation)?,
            terminal::Format::Json => print_json(&compilation)?,
        }
        if compilation.has_errors() { Err(Failure::REPORTED) } else { Ok(()) }
    })
}

fn print_text(compilation: &Compilation) -> Outcome {
    diagnostics::report(compilation);
    let errors = compilation.diagnostics.iter().filter(|found| found.is_error()).count();
    let (style, mark) = if errors == 0 { (GOOD, '✓') } else { (BAD, '✗') };
    terminal::print(format_args!(
        "{style}{mark}{style:#} {}  {} · {} · {}",
        escaped(compilation.sources[FileId(0)].name()),
        count(compilation.program.flows.len(), "flow"),
        count(errors, "error"),
        count(compilation.diagnostics.len() - errors, "warning"),
    ))
}

fn print_json(Compilation { diagnostics, sources, .. }: &Compilation) -> Outcome {
    diagnostics.iter().try_for_each(|found| {
        let start = sources.position(found.span);
        let end = sources[found.span.file].position(found.span.end);
        terminal::print_json_line(&json!({
            "severity": found.severity.as_str(),
            "code": found.code.as_str(),
            "message": found.message,
            "help": found.help,
            "file": sources[found.span.file].name(),
            "line": start.line,
            "column": start.column,
            "end_line": end.line,
            "end_column": end.column,
        }))
    })
}
