//! Runs the `run` statements of a program.

use std::path::PathBuf;
use std::time::Instant;

use axon_core::eval::Evaluator;
use axon_core::ir::{self, RunArg, TypeKind};
use axon_core::value::Value;

use super::{Mode, Run};
use crate::files::{blocking, write_atomically};
use crate::memory::InMemoryBackend;
use crate::model::ModelRequest;
use crate::{Error, ErrorKind, ExecutionResult, Executor, Inputs, Program, UnitResult};

impl Executor {
    /// Runs each `run` statement of a program, in order.
    pub async fn execute(&self, program: &Program) -> ExecutionResult {
        self.execute_with(program, &Inputs::new()).await
    }

    /// Like [`execute`](Self::execute), with the inputs that the statements name.
    pub async fn execute_with(&self, program: &Program, inputs: &Inputs) -> ExecutionResult {
        self.execute_runs(program, &program.ir().runs, inputs).await
    }

    /// Like [`execute_with`](Self::execute_with), for some of the program's statements.
    pub async fn execute_runs(
        &self,
        program: &Program,
        runs: &[ir::Run],
        inputs: &Inputs,
    ) -> ExecutionResult {
        let started = Instant::now();
        let mut unit_results = Vec::new();
        // The statements share a trace, but each has a budget and a deadline of its own.
        let mut run = Run::new(self.clone(), program.clone(), Mode::Traced);
        // No statement spends anything while a later one lacks an input.
        let args: Result<Vec<_>, _> =
            runs.iter().map(|unit| arguments(program.ir(), unit, inputs)).collect();
        let sitting = InMemoryBackend::new();
        for (index, unit) in runs.iter().enumerate() {
            let began = Instant::now();
            let record = run.state().record.take();
            run = Run::new(self.clone(), program.clone(), Mode::Traced);
            run.state().record = record;
            run.sitting = Some(sitting.clone());
            let result = match &args {
                Ok(args) => run.unit(unit, args[index].clone()).await,
                Err(error) => Err(error.clone()),
            };
            let (mut step_results, warnings) = (Vec::new(), run.take_warnings());
            run.record(|record| step_results.append(&mut record.steps));
            let flow_name = program.ir()[unit.flow].name.to_string();
            let (usage, duration) = (run.usage(), began.elapsed());
            unit_results.push(UnitResult {
                flow_name,
                result,
                step_results,
                warnings,
                usage,
                duration,
            });
        }
        ExecutionResult {
            unit_results,
            trace: run.into_remains().trace,
            duration: started.elapsed(),
        }
    }

    /// Each step's first request under a `run` statement, as [`Call::preview`](crate::Call::preview) gives them.
    pub async fn preview_run(
        &self,
        program: &Program,
        unit: &ir::Run,
        inputs: &Inputs,
    ) -> Result<Vec<ModelRequest>, Error> {
        let run = Run::new(self.clone(), program.clone(), Mode::Preview);
        run.flow(unit.flow, &unit.binding, arguments(program.ir(), unit, inputs)?).await?;
        Ok(run.into_previews())
    }
}

impl Run {
    async fn unit(&self, unit: &ir::Run, args: Vec<Value>) -> Result<Value, Error> {
        let value = self.flow(unit.flow, &unit.binding, args).await?;
        let Some(file) = &unit.output_to else { return Ok(value) };
        let (path, content) = (PathBuf::from(&**file), format!("{:#}\n", value.to_json()));
        match blocking(move || write_atomically(&path, content.as_bytes())).await {
            Ok(()) => Ok(value),
            Err(why) => {
                // The result was paid for, so it goes into the error.
                let message =
                    format!("cannot write {file}: {why}; the result was {}", value.to_json());
                let mut error =
                    Error::new(ErrorKind::Storage, message).at(&self.ir()[unit.flow].name, "");
                error.0.usage = self.usage();
                Err(error)
            }
        }
    }
}

fn arguments(program: &ir::Program, unit: &ir::Run, inputs: &Inputs) -> Result<Vec<Value>, Error> {
    let flow = &program[unit.flow];
    let argument = |(arg, param): (&RunArg, &ir::Field)| match arg {
        RunArg::Value(expr) => Evaluator::new(program)
            .eval(*expr)
            .map_err(|why| Error::new(ErrorKind::Evaluation, why)),
        RunArg::Input(name) => match inputs.get(name) {
            Some(value) => Ok(value.clone()),
            None if matches!(program[param.ty].kind, TypeKind::Optional(_)) => Ok(Value::Null),
            None => Err(Error::new(ErrorKind::Input, format!("the input `{name}` is missing"))),
        },
    };
    let args: Result<_, _> = unit.args.iter().zip(flow.params.iter()).map(argument).collect();
    args.map_err(|error| error.at(&flow.name, ""))
}
