//! Why a reply was refused.

use std::fmt;

use axon_core::eval::Violation;

/// Why a reply gives no value, in words that let a model mend it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DecodeError {
    violations: Vec<Violation>,
    cut_off: bool,
}

impl DecodeError {
    pub(super) fn new(violations: Vec<Violation>) -> Self {
        Self { violations, cut_off: false }
    }

    /// A fault of the reply as a whole.
    pub(super) fn whole(message: impl Into<String>) -> Self {
        Self::new(vec![Violation::new("", message)])
    }

    pub(super) fn cut_off() -> Self {
        Self { cut_off: true, ..Self::whole("the reply ends before its answer is complete") }
    }

    /// What is wrong and where: at least one failure, and at most 20.
    pub fn violations(&self) -> Vec<Violation> {
        self.violations.clone()
    }

    /// Whether the reply stops in the middle of its thinking or its answer.
    pub fn is_cut_off(&self) -> bool {
        self.cut_off
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, violation) in self.violations.iter().enumerate() {
            write!(f, "{}{violation}", if index == 0 { "" } else { "; " })?;
        }
        Ok(())
    }
}

impl std::error::Error for DecodeError {}

/// The start of a text, short enough for a message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
