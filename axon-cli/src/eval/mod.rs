//! `axon eval`: runs a flow over cases on one or more models, and scores them side by side.

mod case;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use axon::memory::InMemoryBackend;
use axon::{Executor, Flow, Progress};
use axon_runtime::model::Usage;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::failure::{self, Failure, Outcome};
use crate::run::{Surroundings, progress};
use crate::terminal::{self, BAD, BOLD, Format, one_line, shortened};
use crate::{load, model, signal};
use case::Case;

#[derive(clap::Args)]
pub struct Args {
    /// The program, or its IR
    file: PathBuf,
    /// JSON Lines: {"args": {…}, "expect": {…}}
    #[arg(long, value_name = "FILE")]
    cases: PathBuf,
    /// The flow, if there are several
    #[arg(long, value_name = "NAME")]
    flow: Option<String>,
    /// A model, as PROVIDER/MODEL; give several to compare them
    #[arg(short, long = "model", value_name = "MODEL", value_delimiter = ',')]
    models: Vec<String>,
    #[command(flatten)]
    surroundings: Surroundings,
    /// Exit 1 if a model passes less than this share of the cases
    #[arg(long, default_value_t = 1.0, value_parser = share, value_name = "0..1")]
    threshold: f64,
    /// How many cases run at once
    #[arg(short, long, default_value = "8")]
    jobs: NonZeroUsize,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("write a number from 0 to 1, such as 0.9")
}

/// How one model did.
#[derive(Default, Serialize)]
struct Score {
    model: String,
    cases: usize,
    passed: usize,
    accuracy: f64,
    /// The failed cases whose run gave no value.
    errors: usize,
    retries: u64,
    #[serde(flatten)]
    usage: Usage,
    median_ms: f64,
    total_ms: f64,
    failures: Vec<Miss>,
}

#[derive(Serialize)]
struct Miss {
    case: String,
    line: usize,
    why: Vec<String>,
}

/// How one case went.
struct Trial {
    misses: Vec<String>,
    erred: bool,
    usage: Usage,
    millis: f64,
}

pub fn run(args: &Args) -> Outcome {
    let loaded = load::program(&args.file)?;
    let flow = loaded.flow(args.flow.as_deref())?;
    let cases = case::read(&args.cases, &flow)?;
    let mut models: Vec<_> = args.models.iter().map(|name| model::Args::named(name)).collect();
    models.resize_with(models.len().max(1), model::Args::default);
    let executors = models.iter().map(|model| model.executor(&loaded));
    let executors = executors.collect::<Outcome<Vec<_>>>()?;
    let mut scores = Vec::new();
    let finished = signal::until_interrupted(async {
        for executor in executors {
            scores.push(score(&flow, &cases, args.surroundings.apply(executor), args).await?);
        }
        Ok(())
    });
    // What was paid for is shown, even if a later model could not be run.
    match args.format {
        Format::Json => scores.iter().try_for_each(terminal::print_json_line)?,
        Format::Text if scores.is_empty() => {}
        Format::Text => print(&scores)?,
    }
    finished?;
    let below = scores.iter().filter(|score| score.accuracy < args.threshold);
    match &*below.map(|score| &*score.model).collect::<Vec<_>>().join(", ") {
        "" => Ok(()),
        models => {
            Err(Failure::new(format_args!("under the threshold of {}: {models}", args.threshold)))
        }
    }
}

async fn score(flow: &Flow, cases: &[Case], executor: Executor, args: &Args) -> Outcome<Score> {
    let model = executor.model_name().to_owned();
    let bar =
        progress::bar("{msg} {wide_bar} {pos}/{len} {elapsed}").with_message(one_line(&model));
    bar.set_length(cases.len() as u64);
    let retries = Arc::new(AtomicU64::new(0));
    let (counter, above) = (retries.clone(), bar.clone());
    let executor = executor.on_progress(move |progress| match progress {
        Progress::Retrying { .. } => _ = counter.fetch_add(1, Relaxed),
        Progress::Warning(warning) => {
            above.suspend(|| terminal::note(one_line(&warning.to_string())))
        }
        _ => {}
    });
    let started = Instant::now();
    let attempt = async |case: &Case| {
        let executor = match args.surroundings.session {
            Some(_) => executor.clone(),
            // No case may find what another remembered, in this evaluation or an earlier one.
            None => (executor.clone().for_one_user().with_memory(InMemoryBackend::new()))
                .with_persistent_memory(InMemoryBackend::new()),
        };
        trial(flow, case, &executor).await
    };
    let mut trials: Vec<_> = stream::iter(cases)
        .map(async |case| attempt(case).await.map(|trial| (case, trial)))
        .buffer_unordered(args.jobs.get())
        .inspect(|_| bar.inc(1))
        .try_collect()
        .await?;
    let mut score =
        Score { cases: cases.len(), retries: retries.load(Relaxed), ..Score::default() };
    score.total_ms = started.elapsed().as_secs_f64() * 1e3;
    trials.sort_by(|(_, a), (_, b)| a.millis.total_cmp(&b.millis));
    score.median_ms = trials[trials.len() / 2].1.millis;
    for (case, trial) in trials {
        score.usage += trial.usage;
        if !trial.misses.is_empty() {
            score.errors += usize::from(trial.erred);
            score.failures.push(Miss {
                case: case.name.clone(),
                line: case.line,
                why: trial.misses,
            });
        }
    }
    score.failures.sort_by_key(|miss| miss.line);
    score.passed = score.cases - score.failures.len();
    Ok(Score { model, accuracy: score.passed as f64 / score.cases as f64, ..score })
}

/// Runs a case. A fault that every case would meet ends the evaluation: it says nothing of quality.
async fn trial(flow: &Flow, case: &Case, executor: &Executor) -> Outcome<Trial> {
    let started = Instant::now();
    let outcome = flow.call(case.inputs.clone()).on(executor).traced().await;
    let millis = started.elapsed().as_secs_f64() * 1e3;
    let usage = match &outcome {
        Ok(traced) => traced.usage,
        Err(error) if failure::awaits_every_run(error) => return Err(Failure::new(error)),
        Err(error) => error.usage(),
    };
    let misses = case.misses(outcome.as_ref().map(|traced| traced.value.to_json()));
    Ok(Trial { misses, erred: outcome.is_err(), usage, millis })
}

fn print(scores: &[Score]) -> Outcome {
    for score in scores {
        for Miss { case, why, .. } in &score.failures {
            let (model, case) = (one_line(&score.model), one_line(case));
            let why = why.iter().map(|why| format!("\n    {}", one_line(&shortened(why, 400))));
            terminal::print(format_args!(
                "{BAD}✗{BAD:#} {case} on {model}{}",
                String::from_iter(why)
            ))?;
        }
    }
    let headings = [
        "model",
        "accuracy",
        "passed",
        "errors",
        "retries",
        "tokens in",
        "tokens out",
        "median",
        "total",
    ];
    let row = |score: &Score| {
        [
            one_line(&score.model),
            // Rounded down, so that 100% means every case.
            format!("{:.1}%", (score.passed * 1000 / score.cases) as f64 / 10.0),
            format!("{}/{}", score.passed, score.cases),
            score.errors.to_string(),
            score.retries.to_string(),
            score.usage.input_tokens.to_string(),
            score.usage.output_tokens.to_string(),
            terminal::millis(score.median_ms),
            terminal::millis(score.total_ms),
        ]
    };
    let rows: Vec<_> =
        [headings.map(String::from)].into_iter().chain(scores.iter().map(row)).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    rows.iter().enumerate().try_for_each(|(index, row)| {
        let style = if index == 0 { BOLD } else { anstyle::Style::new() };
        let rest = (1..row.len()).map(|column| format!("  {:>1$}", row[column], width(column)));
        terminal::print(format_args!(
            "{style}{:2$}{}{style:#}",
            row[0],
            String::from_iter(rest),
            width(0)
        ))
    })
}
