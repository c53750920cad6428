//! `axon run`.

pub mod arguments;
mod preview;
pub mod progress;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axon::tools::ToolMode;
use axon::{Executor, Inputs, Program};
use axon_core::ir::{self, Field, RunArg};

use crate::failure::{self, Failure, Outcome};
use crate::load::{self, Loaded};
use crate::terminal::{self, DIM, one_line};
use crate::{files, model, signal, temporal};

#[derive(clap::Args)]
pub struct Args {
    /// The program, or its IR
    file: PathBuf,
    /// Run this flow [default: the program's `run` statements, else its only flow]
    #[arg(long, value_name = "NAME")]
    flow: Option<String>,
    #[command(flatten)]
    arguments: arguments::Args,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    workers: temporal::Args,
    /// Save the trace, even if the run fails [default: FILE with the extension .trace.json]
    #[arg(long, value_name = "PATH", require_equals = true, conflicts_with = "temporal")]
    trace: Option<Option<PathBuf>>,
    /// Print each step's first prompt, and call nothing
    #[arg(long, conflicts_with = "trace")]
    dry_run: bool,
}

/// The options of every command that runs flows on one model.
#[derive(clap::Args)]
pub struct Setup {
    #[command(flatten)]
    model: model::Args,
    #[command(flatten)]
    pub surroundings: Surroundings,
}

/// The options that say what a flow may touch.
#[derive(clap::Args)]
pub struct Surroundings {
    /// Whether tools really run: real, stub, or hybrid to stub those that cannot
    #[arg(long, value_name = "MODE", default_value = "real")]
    tool_mode: ToolMode,
    /// Keep memories and stored replies under this name
    #[arg(long, value_name = "NAME")]
    pub session: Option<String>,
}

impl Surroundings {
    pub fn apply(&self, executor: Executor) -> Executor {
        executor.with_tool_mode(self.tool_mode).with_session(self.session.as_deref().unwrap_or(""))
    }
}

impl Setup {
    pub fn executor(&self, loaded: &Loaded) -> Outcome<Executor> {
        Ok(self.surroundings.apply(self.model.executor(loaded)?))
    }
}

/// What is to run, with its inputs read.
pub struct Plan {
    program: Program,
    runs: Vec<ir::Run>,
    inputs: Inputs,
}

pub fn run(args: &Args) -> Outcome {
    let loaded = load::program(&args.file)?;
    let plan = Plan::new(&loaded, args.flow.as_deref(), &args.arguments)?;
    if args.dry_run {
        return signal::block_on(preview::print(&plan));
    }
    let default_trace = || files::beside(&args.file, "trace.json");
    let trace = args.trace.clone().map(|path| path.unwrap_or_else(default_trace));
    let outputs = plan.runs.iter().filter_map(|run| Some(Path::new(run.output_to.as_deref()?)));
    let mut written = HashSet::new();
    for output in outputs.chain(trace.as_deref()) {
        if !written.insert(std::path::absolute(output).map_err(Failure::usage)?) {
            return Err(Failure::usage(format_args!(
                "`{}` would be written twice",
                output.display()
            )));
        }
        files::keep_apart(
            output,
            loaded.files.iter().map(|file| &**file).chain(args.arguments.files()),
        )?;
    }
    let executor = args.workers.executor(&args.setup, &loaded)?;
    signal::block_on(async {
        let executor = executor.with_stop(signal::interrupt().map_err(Failure::new)?);
        execute(&plan, executor, trace.as_deref()).await
    })
}

impl Plan {
    pub fn new(loaded: &Loaded, flow: Option<&str>, given: &arguments::Args) -> Outcome<Self> {
        let program = loaded.program.clone();
        let is_stated = flow.is_none() && !program.ir().runs.is_empty();
        let runs = if is_stated {
            program.ir().runs.to_vec()
        } else {
            let flow = loaded.flow(flow)?;
            let open = |param: &Field| RunArg::Input(param.name.clone());
            let (args, binding) =
                (flow.ir().params.iter().map(open).collect(), flow.ir().binding.clone());
            vec![ir::Run { flow: flow.id(), args, binding, output_to: None }]
        };
        let open = open_inputs(program.ir(), &runs);
        if is_stated && open.is_empty() && !given.is_empty() {
            return Err(Failure::usage(
                "the `run` statements leave no argument open; to give your own, add --flow NAME",
            ));
        }
        Ok(Self { inputs: given.read(&program, &open)?, program, runs })
    }
}

/// The inputs that statements name, each with the type of the first parameter that it fills.
fn open_inputs(program: &ir::Program, runs: &[ir::Run]) -> Vec<Field> {
    let mut seen = HashSet::new();
    (runs.iter().flat_map(|run| run.args.iter().zip(program[run.flow].params.iter())))
        .filter_map(|(argument, param)| match argument {
            RunArg::Input(name) if seen.insert(name) => {
                Some(Field { name: name.clone(), ..param.clone() })
            }
            _ => None,
        })
        .collect()
}

/// Runs a plan, and prints what came of it.
pub async fn execute(plan: &Plan, executor: Executor, trace: Option<&Path>) -> Outcome {
    let display = Arc::new(progress::Display::new());
    let observer = display.clone();
    let result = (executor.for_one_user().on_progress(move |progress| observer.show(progress)))
        .execute_runs(&plan.program, &plan.runs, &plan.inputs)
        .await;
    display.clear();
    let mut closing = vec![
        result.trace.backend_name.clone(),
        terminal::duration(result.duration),
        terminal::usage(result.usage()),
    ];
    let saved = trace.map_or(Ok(()), |path| {
        files::write(path, &result.trace.to_json())?;
        closing.push(format!("trace in {}", path.display()));
        Ok(())
    });
    let printed = result.unit_results.iter().map(|unit| match &unit.result {
        Ok(value) => terminal::print_json(value),
        Err(error) => Err(error.clone().into()),
    });
    let outcome = failure::all(printed.chain([saved]));
    terminal::note(format_args!("{DIM}{}{DIM:#}", one_line(&closing.join(" · "))));
    outcome
}
