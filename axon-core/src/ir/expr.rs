//! Expressions: everything that is computed without a model.

use serde::Serialize;

use super::{ExprId, List, Slot, Str, TypeId};

/// An expression.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "tooling", derive(serde::Deserialize))]
pub enum Expr {
    /// No value.
    Null,
    /// A Boolean literal.
    Boolean(bool),
    /// An integer literal.
    Integer(i64),
    /// A float literal.
    Float(f64),
    /// A duration literal, in milliseconds.
    Duration(u64),
    /// A string literal.
    Text(Str),
    /// A variant of an enum.
    Variant(Str),
    /// A value of the enclosing graph.
    Slot(Slot),
    /// The value under test, in a `where` rule or a gate.
    Subject,
    /// In a gate, the confidence that the model reported.
    Confidence,
    /// An interpolated string: the parts as text, joined.
    Template(List<ExprId>),
    /// A list literal.
    List(List<ExprId>),
    /// A record literal, with every field of its type, in declared order.
    Record(List<(Str, ExprId)>),
    /// A field of a record or `EntityMap`; of a `CitedFact`, `claim`, `quote`, `source` or `page`.
    Field(ExprId, Str),
    /// `list[index]`; out of range fails the run.
    Index(ExprId, ExprId),
    /// `not x`.
    Not(ExprId),
    /// `-x`.
    Negate(ExprId),
    /// A binary operation. `and` and `or` evaluate their right side only if they must.
    Binary(BinaryOp, ExprId, ExprId),
    /// A built-in, with its receiver and its arguments.
    Method(Method, ExprId, List<ExprId>),
    /// If the first is `true` the second, else (`false`, or null from a skipped node) the third.
    Choose(ExprId, ExprId, ExprId),
    /// The value takes this type: an integer becomes a float, a `CitedFact` its claim, a record
    /// one of the same shape. The type's bounds and rules are then checked, at every depth.
    Convert(ExprId, TypeId),
}

/// A binary operator. Integers and floats mix; `+` also joins two texts, lists or durations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "tooling", derive(serde::Deserialize))]
#[expect(missing_docs, reason = "the names are the operators")]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    /// Always gives a float, so that `3 / 2` is not silently 1.
    Divide,
    Remainder,
}

/// A built-in property or method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "tooling", derive(serde::Deserialize))]
pub enum Method {
    /// Characters of a text, or elements of a list.
    Length,
    /// Whether the length is 0.
    IsEmpty,
    /// Whether a `T?` has no value.
    IsNull,
    /// Whether a text holds a text, or a list an element.
    Contains,
    /// Whether a text starts with a text.
    StartsWith,
    /// Whether a text ends with a text.
    EndsWith,
    /// Joins a `List<List<T>>`, or drops the nulls of a `List<T?>`.
    Flatten,
    /// Adds up a list of numbers. An empty list gives the integer 0.
    Sum,
    /// `chunks(size, overlap)` of a text, in characters.
    Chunks,
}
