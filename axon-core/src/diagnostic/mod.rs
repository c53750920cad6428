//! Errors and warnings, as data.

mod code;
mod render;
mod suggest;

pub use code::Code;
pub use suggest::{did_you_mean, edit_distance};

use crate::source::Span;

/// The word that completion puts at the cursor, to learn what fits there.
pub(crate) const CURSOR: &str = "__cursor__";

/// Whether a diagnostic stops the program from running.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// It does not.
    Warning,
    /// It does.
    Error,
}

impl Severity {
    /// `error` or `warning`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One fault in a program.
///
/// Its texts hold no line numbers, as an inline program has none: a [`Label`] points elsewhere.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// The kind of fault.
    pub code: Code,
    /// What is wrong, in one line.
    pub message: String,
    /// Where it is wrong.
    pub span: Span,
    /// Other places that explain it.
    pub labels: Vec<Label>,
    /// What to do about it.
    pub help: Option<String>,
    /// An edit that mends it, safe to apply without reading.
    pub fix: Option<Fix>,
}

/// A place that helps to explain a diagnostic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// What happens there.
    pub message: String,
}

/// An edit to the source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    /// The text to replace; empty for an insertion.
    pub span: Span,
    /// What takes its place.
    pub replacement: String,
}

impl Diagnostic {
    /// A diagnostic with the severity of its code.
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        let (severity, message) = (code.severity(), message.into());
        Self { severity, code, message, span, labels: Vec::new(), help: None, fix: None }
    }

    /// Whether it stops the program from running.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Adds a place that explains it.
    #[must_use]
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    /// Says what to do about it.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Gives the edit that mends it.
    #[must_use]
    pub fn fix(mut self, span: Span, replacement: impl Into<String>) -> Self {
        self.fix = Some(Fix { span, replacement: replacement.into() });
        self
    }

    /// If a candidate is near the word at this diagnostic's span, makes it the help and the fix.
    #[must_use]
    pub fn suggest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let span = self.span;
        if word == CURSOR {
            return candidates.into_iter().fold(self, |fault, word| fault.label(span, word));
        }
        let Some(near) = did_you_mean(word, candidates) else { return self };
        self.help(format!("did you mean `{near}`?")).fix(span, near)
    }

    /// What [`suggest`](Self::suggest) was offered in place of the [`CURSOR`].
    #[cfg(feature = "tooling")]
    pub(crate) fn candidates(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().filter(|label| label.span == self.span).map(|label| &*label.message)
    }
}
