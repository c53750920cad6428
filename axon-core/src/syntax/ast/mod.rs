//! The syntax tree.
//!
//! The parser knows shapes, not meanings: field names, word lists and ranges are the checker's.
//! What failed to parse stays as an `Error` node, or sets a `broken` flag on what holds it. Its
//! fault has been reported, so later passes say nothing of it, nor of what may be missing with it.
//! The tree's depth is bounded, so a pass may recurse.

mod declaration;
mod expr;
mod fields;
mod statement;
mod types;

pub use declaration::*;
pub use expr::*;
pub use fields::*;
pub use statement::*;
pub use types::*;

use crate::source::Span;

/// A word, with its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    /// The word, without any `r#`.
    pub text: String,
    /// Its place.
    pub span: Span,
}

/// A file, or the inside of one `axon! { … }`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct File {
    /// `mod name;`
    pub module: Option<Name>,
    /// The codes of every `#![allow(…)]`, not yet looked up.
    pub allows: Vec<Name>,
    /// The declarations, in order.
    pub declarations: Vec<Declaration>,
}
