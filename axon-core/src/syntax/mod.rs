//! Text → tokens → syntax tree.
//!
//! Inline programs come the same way: the macro spells out each Rust token, keeps a table from
//! those byte ranges to rustc's spans, and maps the spans of diagnostics and names back through it.

pub mod ast;
mod display;
pub mod operator;
mod token;

pub use token::{SYMBOLS, Token, TokenKind};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Span};

/// The most bytes in one source file.
pub const MAX_SOURCE_BYTES: usize = 8 << 20;
/// The most levels of brackets, blocks and `else if`.
pub const MAX_NESTING: usize = 64;
/// The most levels in an expression's tree, where each link of `a + b + c` or `a.b.c` is a level.
pub const MAX_EXPR_HEIGHT: usize = 128;

/// The units of a duration, with their milliseconds.
const DURATION_UNITS: &[(&str, i64)] =
    &[("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];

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

/// Splits a text into tokens.
pub fn lex(file: FileId, text: &str) -> Lexed {
    let span = Span::new(file, text.len()..text.len());
    Lexed { tokens: vec![Token { kind: TokenKind::End, span }], ..Lexed::default() }
}

/// Builds the syntax tree, whatever its faults: `parse(lex(file, text))`.
pub fn parse(lexed: Lexed) -> Parsed {
    let span = lexed.tokens.last().map(|token| token.span).unwrap_or_default();
    let refusal = Diagnostic::new(Code::Unsupported, span, "this build has no parser");
    Parsed { file: ast::File::default(), diagnostics: vec![refusal] }
}
