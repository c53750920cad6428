//! Text → tokens → syntax tree.
//!
//! Inline programs come the same way: the macro spells out each Rust token, keeps a table from
//! those byte ranges to rustc's spans, and maps the spans of diagnostics and names back through it.

pub mod ast;
mod display;
mod lexer;
pub mod operator;
mod parser;
mod spacing;
#[cfg(test)]
mod tests;
mod token;

pub use lexer::{doc_text, lex};
pub use parser::parse;
pub(crate) use spacing::one_line;
pub use token::{SYMBOLS, Token, TokenKind};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;

/// The most bytes in one source file.
pub const MAX_SOURCE_BYTES: usize = 8 << 20;
/// The most levels of brackets, blocks and `else if`.
pub const MAX_NESTING: usize = 64;
/// The most levels in an expression's tree, where each link of `a + b + c` or `a.b.c` is a level.
pub const MAX_EXPR_HEIGHT: usize = 128;
/// The most syntax errors reported for one file. Past it, the file gives no tree.
pub const MAX_ERRORS: usize = 200;

/// What the lexer makes of a text.
#[derive(Debug, Clone, Default)]
pub struct Lexed {
    /// The tokens, the last of which is [`TokenKind::End`].
    pub tokens: Vec<Token>,
    /// The places of comments. Doc comments are tokens instead.
    pub comments: Vec<Span>,
    /// The faults in the text.
    pub diagnostics: Vec<Diagnostic>,
}

/// What the parser makes of tokens.
#[derive(Debug, Clone, Default)]
pub struct Parsed {
    /// The tree, with error nodes where it had faults.
    pub file: ast::File,
    /// The lexer's faults and the parser's, in source order.
    pub diagnostics: Vec<Diagnostic>,
}

fn too_many_errors(span: Span) -> Diagnostic {
    let message = format!("stopped reading here, after {MAX_ERRORS} errors");
    Diagnostic::new(Code::TooManyErrors, span, message).help("is this an AXON program?")
}
