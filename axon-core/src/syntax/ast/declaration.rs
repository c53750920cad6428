//! The top level of a program.

use super::{Arg, Block, Fields, Name, Param, Type, TypeDeclaration};
use crate::source::Span;

/// Something at the top level.
#[derive(Debug, Clone, PartialEq)]
pub struct Declaration {
    /// Its doc comment; may be empty.
    pub doc: String,
    /// What it declares.
    pub kind: DeclarationKind,
    /// From its keyword to its end.
    pub span: Span,
}

/// The kinds of declaration.
#[derive(Debug, Clone, PartialEq)]
pub enum DeclarationKind {
    /// `import a.b.{X, Y} from crate::b`
    Import(Import),
    /// `persona Name { fields }` and its like.
    Block(BlockKind, Name, Fields),
    /// `type`, `enum` or `extern type`.
    Type(TypeDeclaration),
    /// `flow Name(…) -> T { … }`
    Flow(Flow),
    /// `run Name(…) modifiers`
    Run(Run),
    /// One that failed to parse or is unsupported, with the name that it seems to declare.
    Error(Option<Name>),
}

impl Declaration {
    /// The one name that it declares. An import or a `run` has none.
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            DeclarationKind::Block(_, name, _)
            | DeclarationKind::Type(TypeDeclaration { name, .. })
            | DeclarationKind::Flow(Flow { name, .. }) => Some(name),
            DeclarationKind::Error(name) => name.as_ref(),
            DeclarationKind::Import(_) | DeclarationKind::Run(_) => None,
        }
    }
}

/// The declarations that are only a name and fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are the keywords")]
pub enum BlockKind {
    Persona,
    Context,
    Anchor,
    Memory,
    Tool,
    Intent,
}

/// An import.
#[derive(Debug, Clone, PartialEq)]
pub struct Import {
    /// The dotted path, never empty. With no `names`, its last part may be the name imported.
    pub path: Vec<Name>,
    /// The names in braces, if there are braces.
    pub names: Option<Vec<Name>>,
    /// `from crate::common`
    pub from: Option<RustPath>,
}

/// `crate::checks::total`. It displays as written, but for any `r#`.
#[derive(Debug, Clone, PartialEq)]
pub struct RustPath {
    /// Whether it starts with `::`.
    pub global: bool,
    /// Its parts, never empty.
    pub segments: Vec<Name>,
    /// Its place.
    pub span: Span,
}

/// A flow.
#[derive(Debug, Clone, PartialEq)]
pub struct Flow {
    /// Its name.
    pub name: Name,
    /// Its parameters.
    pub params: Vec<Param>,
    /// `-> T`
    pub output: Option<Type>,
    /// What follows its header; see [`Run::modifiers`].
    pub modifiers: Fields,
    /// Its statements. If the body is missing, one `StatementKind::Error`.
    pub body: Block,
    /// Whether parameters may be missing.
    pub broken: bool,
}

/// A `run` statement.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// The flow.
    pub flow: Name,
    /// The arguments.
    pub args: Vec<Arg>,
    /// Any `name: value`, and `as P`, `within C` and `constrained_by [A]` as fields of those names.
    pub modifiers: Fields,
}
