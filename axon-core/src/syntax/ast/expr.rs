//! Expressions and strings.

use super::Name;
use crate::source::Span;

/// An argument: `value` or `name: value`.
#[derive(Debug, Clone, PartialEq)]
pub struct Arg {
    /// Its name.
    pub name: Option<Name>,
    /// Its value.
    pub value: Expr,
}

/// An expression. It displays as a program writes it, with plain spacing.
#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    /// Its form.
    pub kind: ExprKind,
    /// Its place.
    pub span: Span,
}

impl Expr {
    /// The word, if that is all it is.
    pub fn word(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

/// The forms of an expression. A `-` before a number or duration is part of the literal.
#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    /// `null`
    Null,
    /// `true` or `false`. `enabled` and `disabled` are names, as a field or variant may have them.
    Boolean(bool),
    /// An integer.
    Integer(i64),
    /// A finite float.
    Float(f64),
    /// A duration in milliseconds, which may be zero or negative.
    Duration(i64),
    /// A string.
    Text(Text),
    /// A word.
    Name(Name),
    /// `[a, b]`
    List(Vec<Expr>),
    /// `Type { name: value … }` or `{ name: value … }`. A lone `name` is `name: name`.
    Record(Option<Name>, Vec<(Name, Expr)>),
    /// `value.name`, and `Enum::variant`.
    Field(Box<Expr>, Name),
    /// `value.name(args)`
    Method(Box<Expr>, Name, Vec<Arg>),
    /// `name(args)`: `recent(days: 30)`, `fallback("none")`, `retry(backoff: linear)`.
    Call(Name, Vec<Arg>),
    /// `raise Error` or `warn "text"`; only as a field's value, an argument or a rule's action.
    Action(Name, Box<Expr>),
    /// `list[index]`
    Index(Box<Expr>, Box<Expr>),
    /// `not value`
    Not(Box<Expr>),
    /// `-value`
    Negate(Box<Expr>),
    /// `left op right`
    Binary(crate::ir::BinaryOp, Box<Expr>, Box<Expr>),
    /// One that failed to parse.
    Error,
}

/// A string literal, with its escapes read and its line ends as `\n`.
#[derive(Debug, Clone, PartialEq)]
pub struct Text {
    /// Its parts. No two literal parts are neighbours, and none is empty.
    pub parts: Vec<TextPart>,
    /// Its place, quotes included.
    pub span: Span,
}

/// A part of a string.
#[derive(Debug, Clone, PartialEq)]
pub enum TextPart {
    /// The author's words.
    Literal(String),
    /// `${path}` or `{{path}}`: a name with fields and integer indices, or an error.
    Insert(Expr),
}

impl Text {
    /// The text, if nothing is interpolated.
    pub fn literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [TextPart::Literal(text)] => Some(text),
            _ => None,
        }
    }
}
