//! `name: value` entries.

use super::{Expr, ExprKind, Name, Param, Type, TypeKind};
use crate::source::Span;

/// The `name: value` entries of a block. Any name may occur, any number of times.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fields {
    /// The entries, in order.
    pub items: Vec<Field>,
    /// Whether entries may be missing.
    pub broken: bool,
}

/// `name: value`
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// Its name.
    pub name: Name,
    /// Its value.
    pub value: Value,
    /// From its name to the end of its value.
    pub span: Span,
}

/// The value of a field, told apart by its shape alone.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// A word (a bare type name too), literal, path, list, call or action.
    /// One that failed to parse is an [`ExprKind::Error`].
    Expr(Expr),
    /// A type with `<…>` or `?`.
    Type(Type),
    /// `{ name: Type … }`
    Params(Vec<Param>, Span),
}

impl Value {
    /// Its place.
    pub fn span(&self) -> Span {
        match self {
            Self::Expr(Expr { span, .. })
            | Self::Type(Type { span, .. })
            | Self::Params(_, span) => *span,
        }
    }

    /// The value read as a type, if it is one, a bare word or an error.
    pub fn to_type(&self) -> Option<Type> {
        let kind = match self {
            Self::Type(ty) => ty.kind.clone(),
            Self::Expr(Expr { kind: ExprKind::Error, .. }) => TypeKind::Error,
            Self::Expr(expr) => TypeKind::Named(expr.word()?.clone(), Vec::new()),
            Self::Params(..) => return None,
        };
        Some(Type { kind, span: self.span() })
    }
}
