//! Why a command stops, and the status that it exits with.

use std::fmt::Display;
use std::process::ExitCode;

use axon::ErrorKind;
use axon_runtime::document::DocumentError;

use crate::terminal::{self, BAD, escaped};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug, PartialEq)]
pub struct Failure {
    status: Status,
    /// `None` once the user has been told.
    message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Failed = 1,
    Usage = 2,
    /// As a shell reports Ctrl-C.
    Interrupted = 130,
}

impl Failure {
    /// A faulty program or a failed run, whose cause has been printed.
    pub const REPORTED: Self = Self { status: Status::Failed, message: None };

    /// The user stopped the command.
    pub const INTERRUPTED: Self = Self { status: Status::Interrupted, message: None };

    /// A faulty program or a failed run.
    pub fn new(message: impl Display) -> Self {
        Self { status: Status::Failed, message: Some(message.to_string()) }
    }

    /// Bad usage or a missing file.
    pub fn usage(message: impl Display) -> Self {
        Self { status: Status::Usage, ..Self::new(message) }
    }

    /// The same failure, said to be at this place.
    pub fn within(self, place: impl Display) -> Self {
        Self { message: self.message.map(|message| format!("{place}: {message}")), ..self }
    }

    /// Tells the user, unless that has been done.
    pub fn report(mut self) -> Self {
        if let Some(message) = self.message.take() {
            terminal::note(format_args!("{BAD}error{BAD:#}: {}", escaped(&message)));
            // The library names the feature that it lacks, but not how this program gets it.
            if ["feature of the `axon`", "`--features"].iter().any(|words| message.contains(words))
            {
                terminal::note(
                    "help: install with `cargo install --path axon-cli --features full`",
                );
            }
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

impl From<axon::Error> for Failure {
    fn from(error: axon::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Input => Status::Usage,
            ErrorKind::Stopped => Status::Interrupted,
            _ => Status::Failed,
        };
        Self { status, ..Self::new(error) }
    }
}

/// Whether a fault has nothing to do with a run's input, so that the next run would meet it too.
pub fn awaits_every_run(error: &axon::Error) -> bool {
    use axon::model::ModelFault::{OutOfCredit, Setup, Unauthorized};
    matches!(
        error.kind(),
        ErrorKind::Setup
            | ErrorKind::Storage
            | ErrorKind::Model(Setup | Unauthorized | OutOfCredit)
    )
}

/// That there is no such name, with the nearest one or else the choices.
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let hint = match axon_core::diagnostic::did_you_mean(name, known.iter().copied()) {
        Some(near) => format!("; did you mean `{near}`?"),
        None if (1..=12).contains(&known.len()) => format!("; there is {}", known.join(", ")),
        None => String::new(),
    };
    format!("there is no {kind} `{name}`{hint}")
}

/// Goes through every outcome, reporting each failure, and ends with the worst.
pub fn all(outcomes: impl IntoIterator<Item = Outcome>) -> Outcome {
    let failures = outcomes.into_iter().filter_map(Result::err).map(Failure::report);
    failures.max_by_key(|failure| failure.status).map_or(Ok(()), Err)
}
