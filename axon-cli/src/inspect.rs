//! `axon inspect`: the declarations of the standard library, or of a program.

use std::path::PathBuf;

use axon_core::source::FileId;
use axon_core::stdlib;

use crate::failure::{self, Failure, Outcome};
use crate::items::{self, Item, KINDS};
use crate::load;
use crate::terminal::{self, DIM, escaped};

#[derive(clap::Args)]
pub struct Args {
    /// anchors, personas, flows, tools, or one name [default: anchors]; or a program's file
    what: Option<String>,
    /// List every kind
    #[arg(long)]
    all: bool,
    /// Look in this program, and not in the standard library
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let (what, file) = match args.what.as_deref() {
        Some(path) if path.contains('.') && args.file.is_none() => (None, Some(path.into())),
        what => (what, args.file.clone()),
    };
    let Some(file) = file else {
        return show(&items::standard(), what.or((!args.all).then_some("anchors")), true);
    };
    let compilation = load::checked(load::compilation(&file)?)?;
    show(&items::of(compilation.sources[FileId(0)].text()), what, false)
}

fn show(items: &[Item], what: Option<&str>, standard: bool) -> Outcome {
    let Some(name) = what.filter(|what| !KINDS.contains(what)) else {
        let kinds = KINDS.into_iter().filter(|kind| what.is_none_or(|what| what == *kind));
        let lists: Vec<_> = kinds.filter_map(|kind| items::list(items, kind)).collect();
        let none = format!("no {}", what.unwrap_or("declarations"));
        return terminal::print(if lists.is_empty() { none } else { lists.join("\n\n") });
    };
    let item = items.iter().find(|item| item.name() == Some(name)).ok_or_else(|| {
        let names = items.iter().filter_map(Item::name).chain(KINDS);
        Failure::usage(failure::unknown("declaration", name, names))
    })?;
    if let Some(module) = stdlib::module_of(name).filter(|_| standard) {
        terminal::print(format_args!("{DIM}// import axon.{module}.{{{name}}}{DIM:#}"))?;
    }
    terminal::print(escaped(&item.text))
}
