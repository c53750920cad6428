//! The `axon` command. Each subcommand is a module with its `Args` and a `run`.

mod check;
mod diagnostics;
mod failure;
mod fmt;
mod load;
mod lsp;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use failure::Outcome;

/// Check, run and inspect AXON programs.
#[derive(Parser)]
#[command(name = "axon", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print no colours
    #[arg(long, global = true)]
    no_color: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Find the faults in programs, without running them
    Check(check::Args),
    /// Lay out programs in the one standard way
    Fmt(fmt::Args),
    /// Serve an editor over the Language Server Protocol
    Lsp(lsp::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the version
    Version,
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Check(args) => check::run(&args),
            Self::Fmt(args) => fmt::run(&args),
            Self::Lsp(_) => lsp::run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "axon", &mut script);
                terminal::print(String::from_utf8_lossy(&script).trim_end())
            }
            Self::Version => terminal::print(Cli::command().render_version().trim_end()),
        }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    if cli.no_color {
        anstream::ColorChoice::Never.write_global();
    }
    let help = || terminal::print(Cli::command().render_help().ansi());
    match cli.command.map_or_else(help, Command::run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report().exit_code(),
    }
}
