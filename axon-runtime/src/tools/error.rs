//! Why a tool gave no result.

use std::any::Any;
use std::fmt;

use crate::{Error, ErrorKind};

/// Why a tool gave no result. `?` makes a [failure](Self::failed) of any other error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolError {
    pub(crate) fault: Fault,
    pub(crate) message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Rejected,
    /// Like `Rejected` to a model, but the call may have changed something.
    Botched,
    Unavailable,
    /// Ends the run with an error of this kind.
    Fatal(ErrorKind),
}

impl ToolError {
    /// The call was at fault and changed nothing, and other arguments might do: no such order, a
    /// syntax error. A model that made the call reads the message and may try again.
    pub fn rejected(message: impl fmt::Display) -> Self {
        Self { fault: Fault::Rejected, message: message.to_string() }
    }

    /// The tool broke. The run fails, and no model sees the message.
    pub fn failed(message: impl fmt::Display) -> Self {
        Self::fatal(ErrorKind::Tool, message)
    }

    /// From [`Tool::prepare`](super::Tool::prepare): the tool lacks a key or a program. The run
    /// fails, except in hybrid mode, where a stub stands in.
    pub fn unavailable(message: impl fmt::Display) -> Self {
        Self { fault: Fault::Unavailable, message: message.to_string() }
    }

    pub(crate) fn botched(message: impl fmt::Display) -> Self {
        Self { fault: Fault::Botched, message: message.to_string() }
    }

    /// The same error, of a call that has been carried out at least in part.
    pub(super) fn after_acting(self) -> Self {
        if self.fault == Fault::Rejected { Self::botched(self.message) } else { self }
    }

    pub(crate) fn fatal(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { fault: Fault::Fatal(kind), message: message.to_string() }
    }

    pub(crate) fn of_run(error: Error) -> Self {
        Self::fatal(error.kind(), error.message())
    }

    /// A function's error: a `ToolError` as it is, and any other as a failure.
    pub(super) fn of_any<E: fmt::Display + 'static>(error: E) -> Self {
        let own = (&error as &dyn Any).downcast_ref::<Self>();
        own.cloned().unwrap_or_else(|| Self::failed(format_args!("{error:#}")))
    }

    pub(super) fn needs_feature(feature: &str) -> Self {
        Self::unavailable(format!("it needs the `{feature}` feature of the `axon` crate"))
    }

    /// The error of a run that this ends.
    pub(crate) fn into_error(self, tool: &str) -> Error {
        let kind = match self.fault {
            Fault::Rejected | Fault::Botched => ErrorKind::Tool,
            Fault::Unavailable => ErrorKind::Setup,
            Fault::Fatal(kind) => kind,
        };
        Error::new(kind, format!("tool {tool}: {self}"))
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// This is why `ToolError` does not implement `Error` itself.
impl<E: std::error::Error> From<E> for ToolError {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        Self::failed(causes.fold(error.to_string(), |all, cause| format!("{all}: {cause}")))
    }
}

/// The start of a foreign text, short enough for a message.
pub(super) fn excerpt(text: &str) -> &str {
    text[..text.floor_char_boundary(500)].trim()
}
