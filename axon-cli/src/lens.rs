//! `axon lens`: the beliefs in a text, or in all that an agent's model says.

use std::path::PathBuf;

use axon_runtime::document;

use crate::failure::Outcome;
use crate::{files, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the beliefs in a text, as a line of JSON each
    Extract {
        /// The text; standard input by default
        file: Option<PathBuf>,
    },
}

pub fn run(args: Args) -> Outcome {
    match args.command {
        Command::Extract { file } => extract(file),
    }
}

fn extract(file: Option<PathBuf>) -> Outcome {
    let text = match file {
        Some(path) => document::read_file(&path)?,
        None => document::read("stdin", files::read_stdin()?)?,
    };
    axon_lens::extract(text.as_str()).iter().try_for_each(terminal::print_json_line)
}
