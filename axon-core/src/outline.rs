//! Where a program's parts were declared: what the macros and editors need beside the IR.

use std::path::PathBuf;

use crate::ir::{Standing, TypeId};
use crate::source::Span;
use crate::syntax::ast::{Name, RustPath};

/// What the IR leaves out of a program.
#[derive(Debug, Clone, Default)]
pub struct Outline {
    /// The root file's `mod name;`.
    pub module: Option<Name>,
    /// One for each of [`Program::types`](crate::ir::Program::types).
    pub types: Vec<TypeOutline>,
    /// One for each of [`Program::flows`](crate::ir::Program::flows).
    pub flows: Vec<FlowOutline>,
    /// The paths that the loader supplied, in order.
    pub files: Vec<PathBuf>,
    /// Each use of a name, by file and place.
    pub references: Vec<Reference>,
}

/// Where a type comes from.
#[derive(Debug, Clone, PartialEq)]
pub struct TypeOutline {
    /// Who declares it.
    pub origin: TypeOrigin,
    /// Its name in its declaration, or an undeclared name's first use. A built-in has none.
    pub name: Option<Span>,
    /// The names of its fields or variants, in order. A built-in has none.
    pub members: Vec<Span>,
    /// The path of an `extern type`.
    pub extern_path: Option<RustPath>,
    /// The paths of its [`Rule::Native`](crate::ir::Rule::Native) rules, in order.
    pub native_rules: Vec<RustPath>,
}

/// Who declares a type. No two types that are not built in share a name.
#[derive(Debug, Clone, PartialEq)]
pub enum TypeOrigin {
    /// The language: a type of that name, or `List<T>`, `T?` or `Uncertain<T>` of any `T`.
    BuiltIn,
    /// The root file.
    Declared,
    /// No one: the name stands for a text.
    Undeclared,
    /// An imported file, whether the import lists it or something listed needs it.
    Imported {
        /// The Rust module that already has the type, if the import names one.
        from: Option<RustPath>,
    },
}

/// Where a flow comes from.
#[derive(Debug, Clone, PartialEq)]
pub struct FlowOutline {
    /// Its name in its declaration.
    pub name: Span,
    /// The names of its parameters, in order.
    pub params: Vec<Span>,
    /// Whether it gets a Rust function: the root file declares it, or imports it by name.
    pub exported: bool,
}

/// A use of a name.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reference {
    /// The use.
    pub span: Span,
    /// The name where it is declared. A built-in has none, and an import's path has the empty
    /// span at the start of its file.
    pub definition: Option<Span>,
    /// The type that it names, or the type of the value that it names.
    pub ty: Option<TypeId>,
    /// The standing of the value that it names.
    pub standing: Option<Standing>,
}
