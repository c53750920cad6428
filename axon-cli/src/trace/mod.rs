//! `axon trace`. `story` gathers a trace's rows into steps, which `tree` and `page` show.

mod diagram;
mod page;
mod sources;
mod story;
mod tree;

use std::path::PathBuf;

use axon_runtime::Trace;

use crate::failure::{Failure, Outcome};
use crate::files;
use crate::terminal::{self, GOOD, count, escaped};
use story::Story;

#[derive(clap::Args)]
pub struct Args {
    /// A file that `axon run --trace` saved
    file: PathBuf,
    /// Check the hash chain, and exit 1 if a row was altered, dropped or moved
    #[arg(long)]
    verify: bool,
    /// Write one self-contained page [default: FILE with the extension .html]
    #[arg(long, value_name = "PAGE")]
    html: Option<Option<PathBuf>>,
    /// Print prompts, replies and values in full
    #[arg(long, conflicts_with_all = ["verify", "html"])]
    full: bool,
}

pub fn run(args: &Args) -> Outcome {
    let name = args.file.display();
    let trace = Trace::from_json(&files::read_json_text(&args.file)?)
        .map_err(|error| Failure::usage(format_args!("{name}: {error}")))?;
    let chain = trace.verify();
    if args.verify {
        chain.clone().map_err(|error| Failure::new(format_args!("{name}: {error}")))?;
        let (name, rows) = (escaped(&name.to_string()), count(trace.events.len(), "row"));
        terminal::print(format_args!("{GOOD}✓{GOOD:#} {name}  {rows} · seal {}", trace.seal))?;
    } else if let Err(error) = &chain {
        terminal::warn(format_args!("{name}: {error}"));
    }
    let story = Story::of(&trace);
    match &args.html {
        Some(path) => {
            let path = path.clone().unwrap_or_else(|| args.file.with_extension("html"));
            files::keep_apart(&path, [&args.file])?;
            files::write(&path, &page::render(&story, &chain))?;
            terminal::note(escaped(&format!("wrote {}", path.display())));
            Ok(())
        }
        None if args.verify => Ok(()),
        None => terminal::print(tree::render(&story, args.full).trim_end()),
    }
}
