//! Why a command stops, and the status that it exits with.

use std::fmt::Display;
use std::process::ExitCode;

use axon_runtime::document::DocumentError;

use crate::terminal::{self, BAD, escaped};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    status: Status,
    /// `None` once the user has been told.
    message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Failed = 1,
    Usage = 2,
}

impl Failure {
    /// A faulty program or a failed run, whose cause has been printed.
    pub const REPORTED: Self = Self { status: Status::Failed, message: None };

    /// A faulty program or a failed run.
    pub fn new(message: impl Display) -> Self {
        Self { status: Status::Failed, message: Some(message.to_string()) }
    }

    /// Bad usage or a missing file.
    pub fn usage(message: impl Display) -> Self {
        Self { status: Status::Usage, ..Self::new(message) }
    }

    /// Tells the user, unless that has been done.
    pub fn report(mut self) -> Self {
        if let Some(message) = self.message.take() {
            terminal::note(format_args!("{BAD}error{BAD:#}: {}", escaped(&message)));
        }
        self
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(self.status as u8)
    }
}

impl From<DocumentError> for Failure {
    fn from(error: DocumentError) -> Self {
        if error.is_not_found() { Self::usage(error) } else { Self::new(error) }
    }
}

/// Goes through every outcome, reporting each failure, and ends with the worst.
pub fn all(outcomes: impl IntoIterator<Item = Outcome>) -> Outcome {
    let failures = outcomes.into_iter().filter_map(Result::err).map(Failure::report);
    failures.max_by_key(|failure| failure.status).map_or(Ok(()), Err)
}
