//! `axon compile`.

use std::path::PathBuf;

use axon_core::ir;

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, escaped};
use crate::{files, load, model};

#[derive(clap::Args)]
pub struct Args {
    /// The program
    file: PathBuf,
    /// Record the provider that `axon run` is to ask
    #[arg(short, long, value_parser = model::backends(), ignore_case = true)]
    backend: Option<String>,
    /// Where to write [default: FILE with the extension .ir.json]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Print the IR instead
    #[arg(long, conflicts_with = "output")]
    stdout: bool,
}

pub fn run(args: &Args) -> Outcome {
    let compilation = load::checked(load::compilation(&args.file)?)?;
    let file = ir::File::new(compilation.program, args.backend.clone());
    if args.stdout {
        return terminal::print_json(&file);
    }
    let path = args.output.clone().unwrap_or_else(|| files::beside(&args.file, "ir.json"));
    files::keep_apart(&path, compilation.outline.files.iter().chain([&args.file]))?;
    files::write(&path, &serde_json::to_string_pretty(&file).map_err(Failure::new)?)?;
    terminal::note(escaped(&format!("wrote {}", path.display())));
    Ok(())
}
