//! Tokens.

use super::ast::Text;
use crate::source::Span;

/// A token.
#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Its place.
    pub span: Span,
}

/// The kinds of token. Keywords are contextual, so they are words like any other.
#[derive(Debug, Clone, PartialEq)]
pub enum TokenKind {
    /// An identifier, without any `r#`.
    Word(String),
    /// Digits, without a sign.
    Integer(u64),
    /// A finite float, without a sign.
    Float(f64),
    /// A duration in milliseconds, without a sign.
    Duration(i64),
    /// A string.
    Text(Text),
    /// The text of one doc comment.
    Doc(String),
    /// Punctuation, as written: one of [`SYMBOLS`].
    Symbol(&'static str),
    /// Text that the lexer has reported.
    Error,
    /// The end of the source, which is always the last token.
    End,
}

/// All punctuation, each before its prefixes.
pub const SYMBOLS: &[&str] = &[
    "..=", "#!", "->", "=>", "..", "::", "<=", ">=", "==", "!=", "&&", "||", "{", "}", "(", ")",
    "[", "]", ":", ";", ",", ".", "?", "<", ">", "=", "+", "-", "*", "/", "%", "!", "|",
];

impl TokenKind {
    /// The text of a word or symbol; empty for any other token.
    pub fn spelling(&self) -> &str {
        match self {
            Self::Word(word) => word,
            Self::Symbol(symbol) => symbol,
            _ => "",
        }
    }
}
