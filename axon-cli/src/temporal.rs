//! `axon worker`, and the options that send a flow to such workers.

use std::path::PathBuf;

use axon::Executor;

use crate::failure::{Failure, Outcome};
use crate::load::{self, Loaded};
use crate::run::Setup;

#[derive(clap::Args)]
pub struct WorkerArgs {
    /// The program, or its IR
    file: PathBuf,
    /// The address of Temporal
    #[arg(long, value_name = "ADDRESS", default_value = "localhost:7233")]
    temporal: String,
    /// Pass large values through this folder, which callers and workers share
    #[arg(long, value_name = "FOLDER")]
    payload_folder: Option<PathBuf>,
    #[command(flatten)]
    setup: Setup,
}

/// The options of a command that may run its flows on workers.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Run on the workers of the Temporal at this address, with their model and tools
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["backend", "model", "tool_mode"])]
    temporal: Option<String>,
    /// Pass large values through this folder, which callers and workers share
    #[arg(long, value_name = "FOLDER", requires = "temporal")]
    payload_folder: Option<PathBuf>,
}

impl Args {
    /// An executor on the workers, if those were asked for, and else in this process.
    pub fn executor(&self, setup: &Setup, loaded: &Loaded) -> Outcome<Executor> {
        match &self.temporal {
            Some(address) => Ok(setup
                .surroundings
                .apply(sdk::executor(address, self.payload_folder.as_deref())?)),
            None => setup.executor(loaded),
        }
    }
}

pub fn work(args: &WorkerArgs) -> Outcome {
    if args.setup.surroundings.session.is_some() {
        return Err(Failure::usage("a run has its caller's session; give --session to the caller"));
    }
    let loaded = load::program(&args.file)?;
    let executor = args.setup.executor(&loaded)?;
    sdk::serve(&args.temporal, args.payload_folder.as_deref(), &loaded.program, &executor)
}

#[cfg(feature = "temporal")]
mod sdk {
    use std::path::Path;

    use axon::{Executor, Program, Temporal};

    use crate::failure::{Failure, Outcome};
    use crate::{signal, terminal};

    fn temporal(address: &str, payloads: Option<&Path>) -> Temporal {
        payloads.into_iter().fold(Temporal::new(address), Temporal::with_payload_folder)
    }

    pub fn executor(address: &str, payloads: Option<&Path>) -> Outcome<Executor> {
        Ok(temporal(address, payloads).executor())
    }

    pub fn serve(
        address: &str,
        payloads: Option<&Path>,
        program: &Program,
        executor: &Executor,
    ) -> Outcome {
        let (queue, model) = (Temporal::task_queue(program), executor.model_name());
        terminal::note(terminal::one_line(&format!("serving {queue} at {address}, with {model}")));
        signal::block_on(async {
            let stop = signal::interrupt().map_err(Failure::new)?;
            Ok(temporal(address, payloads).serve(program, executor, stop).await?)
        })
    }
}

#[cfg(not(feature = "temporal"))]
mod sdk {
    use std::path::Path;

    use axon::{Executor, Program};

    use crate::failure::{Failure, Outcome};

    fn missing() -> Failure {
        Failure::usage("this needs the `temporal` feature of the `axon` crate")
    }

    pub fn executor(_: &str, _: Option<&Path>) -> Outcome<Executor> {
        Err(missing())
    }

    pub fn serve(_: &str, _: Option<&Path>, _: &Program, _: &Executor) -> Outcome {
        Err(missing())
    }
}
