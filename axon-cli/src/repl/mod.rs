//! `axon repl`.

mod workbench;

use std::io::{IsTerminal, stdin};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{env, fs};

use axon::Executor;
use axon_core::diagnostic::Code;
use axon_core::source::FileId;
use axon_core::syntax::ast::DeclarationKind;
use axon_core::syntax::{TokenKind, lex, parse};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Completer, Editor, Helper, Highlighter, Hinter};

use crate::failure::{self, Failure, Outcome};
use crate::items::{self, KINDS};
use crate::load::Loaded;
use crate::run::arguments::{self, Assignment};
use crate::run::{self, Plan, Setup};
use crate::terminal::{self, GOOD, escaped};
use crate::{files, model, signal};
use workbench::Workbench;

#[derive(clap::Args)]
pub struct Args {
    /// A program to begin with
    file: Option<PathBuf>,
    #[command(flatten)]
    setup: Setup,
}

const HELP: &str = "\
Type a declaration to add it, or to replace the one of its name; type `run Flow(…)` to run a flow.
An entry goes on until its brackets are closed.

  .run FLOW [NAME=TEXT | NAME=@FILE]…   run a flow with these arguments
  .load FILE                            add a file's declarations
  .save FILE                            write the declarations to a new file
  .show                                 print them
  .flows .anchors .personas .tools …    list them, and the standard library's
  .clear                                forget them
  .quit                                 leave, as Ctrl-D does";

const COMMANDS: [&str; 7] = ["help", "run", "load", "save", "show", "clear", "quit"];

struct Repl<'a> {
    workbench: Workbench,
    setup: &'a Setup,
    /// Made at the first run, so that declaring needs no model, and kept for its session memory.
    executor: Option<Executor>,
}

pub fn run(args: &Args) -> Outcome {
    let mut repl = Repl { workbench: Workbench::default(), setup: &args.setup, executor: None };
    args.file.iter().try_for_each(|file| repl.workbench.load(file))?;
    let mut editor = Editor::<Brackets, DefaultHistory>::new().map_err(Failure::new)?;
    let is_script = !stdin().is_terminal();
    // A script's lines are gathered here, as the editor would drop an unfinished last entry.
    editor.set_helper((!is_script).then_some(Brackets));
    let history = env::home_dir().filter(|_| !is_script).map(|home| home.join(".axon_history"));
    if !is_script {
        terminal::note(concat!("AXON ", env!("CARGO_PKG_VERSION"), ". Type .help for help."));
    }
    // History is a convenience: without its file, the session goes on.
    history.iter().for_each(|path| _ = editor.load_history(path));
    let (mut entry, mut worst) = (String::new(), Ok(()));
    loop {
        match editor.readline(if is_script { "" } else { "axon> " }) {
            Ok(line) => entry += &line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) if entry.is_empty() => return worst,
            Err(ReadlineError::Eof) => return repl.enter(&entry).and(worst),
            Err(error) => return Err(Failure::new(error)),
        }
        if is_open(&entry) {
            entry.push('\n');
            continue;
        }
        if let Some(path) = &history {
            _ = editor.add_history_entry(&entry).and_then(|_| editor.append_history(path));
        }
        match repl.enter(&std::mem::take(&mut entry)).map_err(Failure::report) {
            Ok(ControlFlow::Break(())) => return worst,
            Err(failure) if is_script && failure == Failure::INTERRUPTED => return Err(failure),
            Err(failure) if is_script => worst = Err(failure),
            _ => {}
        }
    }
}

impl Repl<'_> {
    fn enter(&mut self, entry: &str) -> Outcome<ControlFlow<()>> {
        let Some(line) = entry.trim().strip_prefix('.') else {
            let loaded = self.workbench.enter(entry)?;
            for name in items::of(entry).iter().filter_map(items::Item::name) {
                terminal::note(format_args!("{GOOD}✓{GOOD:#} {name}"));
            }
            if !loaded.program.ir().runs.is_empty() {
                self.run(&loaded, None, &[])?;
            }
            return Ok(ControlFlow::Continue(()));
        };
        let words = shlex::split(line).ok_or_else(|| Failure::usage("a quote is not closed"))?;
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["quit" | "exit" | "q"] => return Ok(ControlFlow::Break(())),
            [] | ["help"] => terminal::print(HELP)?,
            ["clear"] => self.workbench = Workbench::default(),
            ["show"] => terminal::print(escaped(&self.workbench.source()))?,
            ["load", path] => self.workbench.load(Path::new(path))?,
            ["save", path] if fs::exists(path).unwrap_or(false) => {
                return Err(Failure::usage(format_args!("`{path}` exists; choose a new name")));
            }
            ["save", path] => files::write(Path::new(path), &self.workbench.source())?,
            ["run", flow, ref assignments @ ..] => {
                let loaded = self.workbench.enter("")?;
                self.run(&loaded, Some(flow), assignments)?;
            }
            [kind] if KINDS.contains(&kind) => {
                let standard = items::list(&items::standard(), kind);
                let lists = [
                    standard.map(|list| format!("standard {list}")),
                    items::list(&self.workbench.items, kind),
                ];
                lists.into_iter().flatten().try_for_each(terminal::print)?;
            }
            [name, ..] if COMMANDS.contains(&name) || KINDS.contains(&name) => {
                return Err(Failure::usage(format_args!("`.help` shows how to write `.{name}`")));
            }
            [name, ..] => {
                let known = COMMANDS.into_iter().chain(KINDS);
                return Err(Failure::usage(failure::unknown("command", name, known)));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn run(&mut self, loaded: &Loaded, flow: Option<&str>, assignments: &[&str]) -> Outcome {
        let assignments = assignments.iter().map(|text| Assignment::parse(text));
        let assignments = assignments.collect::<Result<_, _>>().map_err(Failure::usage)?;
        let plan = Plan::new(loaded, flow, &arguments::Args { assignments, object: None })?;
        let has_model = |executor: &Executor| executor.model_name() != model::Missing::NAME;
        let executor = match &self.executor {
            Some(executor) if has_model(executor) || !loaded.has_model_step() => executor,
            _ => self.executor.insert(self.setup.executor(loaded)?),
        };
        // Only Ctrl-C is caught, or the prompt would be deaf to a request to terminate from now on.
        let executor = executor.clone().with_stop(async { _ = tokio::signal::ctrl_c().await });
        signal::block_on(run::execute(&plan, executor, None))
    }
}

/// Keeps an entry open while it is unfinished.
#[derive(Completer, Helper, Highlighter, Hinter)]
struct Brackets;

impl Validator for Brackets {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let open = is_open(context.input());
        Ok(if open { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

/// Whether an entry has an open bracket, string or comment, or ends with a doc comment or with a
/// flow's header. An empty line gives up on the flow's body.
fn is_open(entry: &str) -> bool {
    let lexed = lex(FileId(0), entry);
    let depth = lexed.tokens.iter().map(|token| match token.kind.spelling() {
        "{" | "(" | "[" => 1,
        "}" | ")" | "]" => -1,
        _ => 0,
    });
    let last = lexed.tokens.iter().rev().nth(1).map(|token| &token.kind);
    let lacks_body = || {
        let last_declared = parse(lexed.clone()).file.declarations.pop().map(|last| last.kind);
        matches!(last_declared, Some(DeclarationKind::Flow(_)))
            && !lexed.tokens.iter().any(|token| token.kind.spelling() == "{")
            && !entry.ends_with('\n')
    };
    !entry.trim_start().starts_with('.')
        && (depth.sum::<i64>() > 0
            || matches!(last, Some(TokenKind::Doc(_)))
            || lexed.diagnostics.iter().any(|found| found.code == Code::Unterminated)
            || lacks_body())
}
