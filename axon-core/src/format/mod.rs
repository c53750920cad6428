//! The formatter. It changes only the space between tokens, which the parser never reads.

mod layout;
mod marks;
mod pieces;
mod print;
#[cfg(test)]
mod tests;

use std::fmt;

use self::pieces::{Piece, pieces};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, bom_length};
use crate::syntax::{MAX_SOURCE_BYTES, lex, parse};

/// Why a text was not formatted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FormatError {
    /// It has these syntax errors, with spans in `FileId(0)`.
    Syntax(Vec<Diagnostic>),
    /// The result would be larger than a source may be.
    TooLarge,
    /// The result would not have the same tokens and comments: a bug in the formatter.
    Changed,
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(_) => f.write_str("it has syntax errors"),
            Self::TooLarge => {
                write!(f, "the result would pass the limit of {} MiB", MAX_SOURCE_BYTES >> 20)
            }
            Self::Changed => f.write_str("the result would differ in more than spacing (a bug)"),
        }
    }
}

impl std::error::Error for FormatError {}

/// Lays out a program. It keeps any BOM, and ends every line as the text ends its first.
///
/// ```
/// let tidy = axon_core::format::format("type  Stars ( 1 .. 5 ) // out of five");
/// assert_eq!(tidy.unwrap(), "type Stars(1..5) // out of five\n");
/// ```
pub fn format(text: &str) -> Result<String, FormatError> {
    let lexed = lex(FileId(0), text);
    let pieces = pieces(text, &lexed);
    let mut parsed = parse(lexed);
    parsed.diagnostics.retain(Diagnostic::is_error);
    if !parsed.diagnostics.is_empty() {
        return Err(FormatError::Syntax(parsed.diagnostics));
    }
    let layout = layout::layout(&pieces, &marks::Marks::of(&parsed.file));
    let mut tidy = print::print(&pieces, &layout);
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) {
        tidy = tidy.replace('\n', "\r\n");
    }
    tidy.insert_str(0, &text[..bom_length(text)]);
    verify(&pieces, &tidy).map(|()| tidy)
}

/// Checks that a text lexes to exactly these tokens and comments.
fn verify(before: &[Piece], tidy: &str) -> Result<(), FormatError> {
    if tidy.len() > MAX_SOURCE_BYTES {
        return Err(FormatError::TooLarge);
    }
    let lexed = lex(FileId(0), tidy);
    let after = pieces(tidy, &lexed);
    let same = before.iter().map(|piece| &piece.text).eq(after.iter().map(|piece| &piece.text));
    if same && lexed.diagnostics.is_empty() { Ok(()) } else { Err(FormatError::Changed) }
}
