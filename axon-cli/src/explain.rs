//! `axon explain`.

use axon_core::diagnostic::Code;

use crate::failure::{Failure, Outcome};
use crate::terminal::{self, BOLD};

#[derive(clap::Args)]
pub struct Args {
    /// A diagnostic's code, such as E0010 [default: list them all]
    code: Option<String>,
}

pub fn run(args: &Args) -> Outcome {
    let heading = |code: &Code| format!("{BOLD}{code}{BOLD:#}: {}", code.title());
    let Some(name) = &args.code else {
        let mut codes = Code::ALL.to_vec();
        codes.sort_by_key(|code| code.as_str());
        return terminal::print(codes.iter().map(heading).collect::<Vec<_>>().join("\n"));
    };
    // As `check` and rustc print it: `error[E0010]`, `axon[E0010]:`.
    let bare = name.split(['[', ']']).nth(1).unwrap_or(name);
    let code = Code::parse(&bare.to_uppercase()).ok_or_else(|| {
        Failure::usage(format_args!("there is no code `{name}`; `axon explain` lists them"))
    })?;
    terminal::print(format_args!("{}\n\n{}", heading(&code), code.explanation()))
}
