//! `axon batch`. A reader of CSV, JSON Lines or a folder gives records, `columns` makes arguments
//! of them, and `output` writes a line for each.

mod columns;
mod csv;
mod folder;
mod input;
mod json_lines;
mod output;
mod tally;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axon::{Executor, Flow, Inputs, Journal};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use self::columns::{Columns, Label};
use self::input::{Input, Records};
use self::output::Output;
use self::tally::Tally;
use crate::failure::{self, Failure, Outcome};
use crate::run::Setup;
use crate::run::arguments::{Assignment, Origin};
use crate::{files, load, signal, temporal, terminal};

/// How many rows are read before there is room to run them.
const READ_AHEAD: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The program, or its IR
    file: PathBuf,
    /// The rows: JSON Lines, CSV, a folder of files, or - for standard input
    #[arg(short, long, value_name = "ROWS")]
    input: PathBuf,
    /// Where to write a JSON line for each row, in input order
    #[arg(short, long, value_name = "OUT.jsonl")]
    output: PathBuf,
    /// Run this flow [default: the program's only flow]
    #[arg(long, value_name = "NAME")]
    flow: Option<String>,
    /// An argument of every row: NAME=TEXT or NAME=@FILE; NAME+=… adds to a list
    #[arg(short, long = "arg", value_name = "NAME=VALUE", value_parser = Assignment::parse)]
    assignments: Vec<Assignment>,
    /// Copy this column to the output, as `id` always is
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    /// This column holds the paths of files to read, from the folder of ROWS
    #[arg(long, value_name = "COLUMN")]
    path: Vec<String>,
    /// What parts the cells of CSV [default: whichever the header has]
    #[arg(long, value_enum)]
    delimiter: Option<csv::Delimiter>,
    /// Run this many rows at a time
    #[arg(short = 'j', long, value_name = "ROWS", default_value = "16")]
    concurrency: std::num::NonZeroU16,
    /// Keep finished steps here [default: OUT.jsonl.journal]
    #[arg(long, value_name = "PATH")]
    journal: Option<PathBuf>,
    /// Keep nothing, so that the next run starts over
    #[arg(long, conflicts_with_all = ["journal", "repeat_effects", "temporal"])]
    no_journal: bool,
    /// Run a step again even if it has called a tool that changes something
    #[arg(long)]
    repeat_effects: bool,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    workers: temporal::Args,
}

pub fn run(args: &Args) -> Outcome {
    let loaded = load::program(&args.file)?;
    let flow = loaded.flow(args.flow.as_deref())?;
    let columns = Arc::new(Columns::new(&flow, args)?);
    let journal = args.journal_path()?;
    let mut written = vec![args.output.clone(), output::draft_of(&args.output)];
    written.extend(
        journal.iter().flat_map(|path| ["", "-wal", "-shm"].map(|end| suffixed(path, end))),
    );
    let read = loaded.files.iter().chain(args.argument_files());
    for path in &written {
        files::keep_apart(path, read.clone().chain([&args.input]))?;
    }
    if journal.as_ref().is_some_and(|journal| same_place(journal, &args.output)) {
        return Err(Failure::usage("the journal and the output need a file each"));
    }
    let input = Input::new(args, written.iter().chain(read));
    // A file that cannot be read to its end is refused before anything is spent.
    let total = input.count(&columns)?;
    let mut executor = args.workers.executor(&args.setup, &loaded)?;
    let output = Output::create(&args.output)?;
    if let Some(path) = &journal {
        let journal = Journal::open(path)?;
        executor = executor.with_journal(if args.repeat_effects {
            journal.repeating_effects()
        } else {
            journal
        });
    }
    let (records, notes) = input.open(&columns)?;
    notes.iter().for_each(terminal::warn);
    let job = Job { flow, executor, concurrency: args.concurrency.get().into() };
    let mut tally = Tally::new(total);
    let outcome =
        signal::until_interrupted(job.run(read_ahead(records, columns), output, &mut tally));
    tally.close(outcome, &args.output, journal.is_some())
}

impl Args {
    fn journal_path(&self) -> Outcome<Option<PathBuf>> {
        match &self.journal {
            _ if self.no_journal => Ok(None),
            None if output::is_stream(&self.output) => Err(Failure::usage(
                "the output is no file for a journal to go beside; add --journal or --no-journal",
            )),
            path => Ok(Some(path.clone().unwrap_or_else(|| suffixed(&self.output, ".journal")))),
        }
    }

    fn argument_files(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.assignments.iter().filter_map(|assignment| match &assignment.origin {
            Origin::File(path) => Some(path),
            _ => None,
        })
    }
}

fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn same_place(one: &Path, other: &Path) -> bool {
    std::path::absolute(one).ok() == std::path::absolute(other).ok()
}

type ReadRow = Outcome<(Label, Result<Inputs, axon::Error>)>;

/// Reads on a thread of its own, since a pipe or a PDF may take long.
fn read_ahead(records: Records, columns: Arc<Columns>) -> mpsc::Receiver<ReadRow> {
    let (sender, rows) = mpsc::channel(READ_AHEAD);
    std::thread::spawn(move || {
        let mut rows = (1..).zip(records).map(|(row, record)| Ok(columns.bind(row, record?)));
        _ = rows.try_for_each(|row| sender.blocking_send(row).map_err(drop));
    });
    rows
}

struct Job {
    flow: Flow,
    executor: Executor,
    concurrency: usize,
}

impl Job {
    async fn run(
        self,
        mut rows: mpsc::Receiver<ReadRow>,
        mut output: Output,
        tally: &mut Tally,
    ) -> Outcome {
        // Each warning goes into its row's line, and not to the terminal.
        let executor = self.executor.on_progress(|_| {});
        let mut unreadable = None;
        let calls = stream::poll_fn(|context| {
            rows.poll_recv(context).map(|row| row?.map_err(|why| unreadable = Some(why)).ok())
        });
        let calls = calls.map(|(label, inputs)| (label, self.flow.try_call(inputs).on(&executor)));
        let mut outcomes = axon::batch(calls).concurrency(self.concurrency);
        while let Some(row) = outcomes.next().await {
            match row.result {
                Err(error) if failure::awaits_every_run(&error) => return Err(error.into()),
                _ => output.write(&row)?,
            }
            tally.add(&row);
        }
        drop(outcomes);
        match unreadable {
            Some(why) => Err(why),
            None if tally.is_empty() => Err(Failure::usage("the input has no rows")),
            None => output.finish(),
        }
    }
}
