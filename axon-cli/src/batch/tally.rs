//! What a batch shows: a bar on a terminal, the first failures, and a last line.

use std::path::Path;
use std::time::Instant;

use axon::{Row, Usage, Value};
use indicatif::ProgressBar;

use super::columns::Label;
use crate::failure::{Failure, Outcome};
use crate::run::progress;
use crate::terminal::{self, BAD, DIM, count, one_line, shortened};

const FAILURES_SHOWN: u64 = 10;

pub struct Tally {
    bar: ProgressBar,
    started: Instant,
    rows: u64,
    failed: u64,
    warned: u64,
    replayed_steps: u64,
    usage: Usage,
}

impl Tally {
    pub fn new(total: Option<u64>) -> Self {
        let bar = progress::bar(match total {
            Some(_) => "{bar:24} {human_pos}/{human_len} · {per_sec:1} · {eta} left · {wide_msg}",
            None => "{spinner} {human_pos} rows · {per_sec:1} · {wide_msg}",
        });
        total.inspect(|total| bar.set_length(*total));
        let (started, usage) = (Instant::now(), Usage::default());
        Self { bar, started, rows: 0, failed: 0, warned: 0, replayed_steps: 0, usage }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn add(&mut self, row: &Row<Label, Value>) {
        self.rows += 1;
        self.usage += row.usage;
        self.warned += u64::from(!row.warnings.is_empty());
        self.replayed_steps += row.replayed_steps;
        if let Err(error) = &row.result {
            self.failed += 1;
            if self.failed <= FAILURES_SHOWN {
                let (row, why) = (row.label.row, one_line(&shortened(&error.to_string(), 600)));
                self.bar.suspend(|| terminal::note(format_args!("{BAD}row {row}{BAD:#}: {why}")));
            }
        }
        if !self.bar.is_hidden() {
            let tokens = count(self.usage.total_tokens(), "token");
            self.bar.set_message(format!("{} failed · {tokens}", self.failed));
            self.bar.inc(1);
        }
    }

    /// Says how the batch ended, and fails if it or a row did.
    pub fn close(self, outcome: Outcome, output: &Path, is_journaled: bool) -> Outcome {
        self.bar.finish_and_clear();
        let some = |number: u64, words: String| (number > 0).then_some(words);
        let parts = [
            Some(count(self.rows, "row")),
            some(self.failed, format!("{} failed", self.failed)),
            some(self.warned, format!("{} with warnings", self.warned)),
            some(self.replayed_steps, count(self.replayed_steps, "step") + " from the journal"),
            Some(terminal::duration(self.started.elapsed())),
            Some(terminal::usage(self.usage)),
        ];
        let summary = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        terminal::note(format_args!("{DIM}{summary}{DIM:#}"));
        let output = output.display();
        let next = |words| if is_journaled { words } else { "" };
        match outcome {
            Err(why) => {
                let (why, next) = (why.report(), next("; the same command resumes"));
                terminal::note(one_line(&format!("`{output}` was not finished{next}")));
                Err(why)
            }
            Ok(()) if self.failed == 0 => Ok(()),
            Ok(()) => Err(Failure::new(format_args!(
                "{} of {} failed, and `{output}` says why{}",
                self.failed,
                count(self.rows, "row"),
                next("; the same command retries only those")
            ))),
        }
    }
}
