//! The `axon` command. Each subcommand is a module with its `Args` and a `run`.

mod batch;
mod check;
mod compile;
mod diagnostics;
mod eval;
mod explain;
mod failure;
mod files;
mod fmt;
mod graph;
mod inspect;
mod items;
mod lens;
mod load;
mod lsp;
mod model;
mod parse;
mod repl;
mod run;
mod signal;
mod temporal;
mod terminal;
mod trace;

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
    /// Run a program, and print its result as JSON
    Run(run::Args),
    /// Run a flow on many rows, and resume where it stopped
    Batch(batch::Args),
    /// Serve a program's flows as a Temporal worker
    Worker(temporal::WorkerArgs),
    /// Show a saved run as a tree or a web page, or verify it
    Trace(trace::Args),
    /// Score a flow on cases, with one or more models
    Eval(eval::Args),
    /// Declare and run flows interactively
    Repl(repl::Args),
    /// Decode a model's raw reply, from standard input, as a type
    Parse(parse::Args),
    /// Write a program's IR as JSON
    Compile(compile::Args),
    /// Draw flows as a Mermaid flowchart
    Graph(graph::Args),
    /// List the declarations of the standard library, or of a program
    Inspect(inspect::Args),
    /// Explain a diagnostic's code
    Explain(explain::Args),
    /// Lay out programs in the one standard way
    Fmt(fmt::Args),
    /// Serve an editor over the Language Server Protocol
    Lsp(lsp::Args),
    /// Read what a model assumed, intended and doubted from its words
    Lens(lens::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the version
    Version,
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Check(args) => check::run(&args),
            Self::Run(args) => run::run(&args),
            Self::Batch(args) => batch::run(&args),
            Self::Worker(args) => temporal::work(&args),
            Self::Trace(args) => trace::run(&args),
            Self::Eval(args) => eval::run(&args),
            Self::Repl(args) => repl::run(&args),
            Self::Parse(args) => parse::run(&args),
            Self::Compile(args) => compile::run(&args),
            Self::Graph(args) => graph::run(&args),
            Self::Inspect(args) => inspect::run(&args),
            Self::Explain(args) => explain::run(&args),
            Self::Fmt(args) => fmt::run(&args),
            Self::Lsp(_) => lsp::run(),
            Self::Lens(args) => lens::run(args),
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
