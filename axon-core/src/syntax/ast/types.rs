//! Types as they are written, and their declarations.

use super::{Expr, Name, RustPath, Text};
use crate::source::Span;

/// A declared type.
#[derive(Debug, Clone, PartialEq)]
pub struct TypeDeclaration {
    /// Its name.
    pub name: Name,
    /// Its shape.
    pub shape: Shape,
    /// Its `where` rules, from before and after its body.
    pub rules: Vec<Rule>,
    /// Whether fields or variants may be missing.
    pub broken: bool,
}

/// The shape of a declared type.
#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    /// `type T`
    Text,
    /// `type T(low..high)`: each an `ExprKind::Integer` or an `ExprKind::Float`.
    Range(Expr, Expr),
    /// `type T { name: Type … }`
    Record(Vec<Param>),
    /// `enum E { a, b }`
    Enum(Vec<Variant>),
    /// `extern type T = rust::Path`
    Extern(RustPath),
}

/// A `where` rule.
#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// `where length > 0`
    Condition(Expr),
    /// `where crate::check`
    Native(RustPath),
    /// `where "a sentence"`
    Sentence(Text),
}

/// `name: Type`, as a parameter or a field of a record.
#[derive(Debug, Clone, PartialEq)]
pub struct Param {
    /// Its doc comment; may be empty.
    pub doc: String,
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: Type,
    /// From its name to the end of its type.
    pub span: Span,
}

/// A variant of an enum.
#[derive(Debug, Clone, PartialEq)]
pub struct Variant {
    /// Its doc comment; may be empty.
    pub doc: String,
    /// Its name.
    pub name: Name,
}

/// A type as a program writes it, which is how it displays.
#[derive(Debug, Clone, PartialEq)]
pub struct Type {
    /// Its form.
    pub kind: TypeKind,
    /// Its place.
    pub span: Span,
}

/// The forms of a type.
#[derive(Debug, Clone, PartialEq)]
pub enum TypeKind {
    /// `Name`, or `Name<A, …>` with any number of arguments.
    Named(Name, Vec<Type>),
    /// `T?`
    Optional(Box<Type>),
    /// One that failed to parse.
    Error,
}
