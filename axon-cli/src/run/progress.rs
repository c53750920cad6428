//! What a run shows while it goes on. A terminal gets a line for each step that ends or retries,
//! above a spinner that names the steps at work; anything else gets only the warnings.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use axon::{Progress, StepId};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{self, DIM, GOOD, WARN, brief, one_line};

/// The spinner names this many steps.
const MOST_NAMED: usize = 4;

pub struct Display {
    spinner: ProgressBar,
    working: Mutex<Vec<StepId>>,
}

/// A bar on standard error, which shows only on a terminal and is cleared when dropped.
pub fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let bar = ProgressBar::new_spinner()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_finish(ProgressFinish::AndClear);
    #[cfg(any(feature = "local", feature = "embeddings"))]
    let bar = axon_local::PROGRESS_BARS.add(bar);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

impl Display {
    pub fn new() -> Self {
        Self { spinner: bar("{spinner} {elapsed} {wide_msg}"), working: Mutex::default() }
    }

    pub fn show(&self, progress: &Progress) {
        let note = |line: String| self.spinner.suspend(|| terminal::note(line));
        if let Progress::Warning(warning) = progress {
            return note(one_line(&warning.to_string()));
        }
        if self.spinner.is_hidden() {
            return;
        }
        let mut working = self.working.lock().unwrap_or_else(PoisonError::into_inner);
        match progress {
            Progress::Started(step) => working.push(step.clone()),
            Progress::Finished { step, duration } => {
                working.retain(|other| other != step);
                let (name, time) = (one_line(&step.to_string()), terminal::duration(*duration));
                note(format!("{GOOD}✓{GOOD:#} {name}  {DIM}{time}{DIM:#}"));
            }
            other => note(format!("{WARN}↻{WARN:#} {}", brief(&other.to_string()))),
        }
        let mut names: Vec<_> = working.iter().take(MOST_NAMED).map(StepId::to_string).collect();
        names.extend(
            (working.len() > MOST_NAMED).then(|| format!("{} more", working.len() - MOST_NAMED)),
        );
        self.spinner.set_message(one_line(&names.join(", ")));
    }

    pub fn clear(&self) {
        self.spinner.finish_and_clear();
    }
}
