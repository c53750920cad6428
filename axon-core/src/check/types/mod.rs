//! The table of types, and what the checker knows of each.

mod builtin;
mod declare;
mod fit;
mod resolve;

use std::collections::HashMap;
use std::ops::BitOr;
use std::rc::Rc;

use super::fields::owned;
use super::{Checker, push};
use crate::diagnostic::Code;
use crate::ir::{Field, List, Rule, TextKind, Type, TypeId, TypeKind};
use crate::outline::{TypeOrigin, TypeOutline};
use crate::source::{FileId, Span};
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::TypeDeclaration;

pub(super) use builtin::EPISTEMIC;
pub(super) use fit::{Likeness, Slot};

/// What occurs anywhere in a type.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Parts(u16);

impl Parts {
    pub const OPINION: Self = Self(1);
    pub const SPECULATION: Self = Self(1 << 1);
    pub const UNCERTAINTY: Self = Self(1 << 2);
    pub const UNCERTAIN: Self = Self(1 << 3);
    /// A `FactualClaim` or `CitedFact` that is not wrapped in doubt.
    pub const FACT: Self = Self(1 << 4);
    pub const NOT_FACT: Self = Self(1 << 5);
    /// Text that takes the standing of what it was made from.
    pub const UNLABELLED_TEXT: Self = Self(1 << 6);
    pub const CITED: Self = Self(1 << 7);
    pub const CONVERSATION: Self = Self(1 << 8);
    /// A rule that only Rust code or a model can decide.
    pub const UNDECIDED: Self = Self(1 << 9);
    /// Those that `Uncertain<T>` takes from `T`.
    const THROUGH_DOUBT: Self = Self(Self::CITED.0 | Self::CONVERSATION.0 | Self::UNDECIDED.0);

    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }
}

impl BitOr for Parts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A field or a parameter. A variant is one with no type.
#[derive(Clone)]
pub(super) struct Member {
    pub name: String,
    pub doc: String,
    pub span: Option<Span>,
    /// `None` if it is at fault.
    pub ty: Option<TypeId>,
}

impl Member {
    /// One that no declaration has.
    pub fn unwritten(name: &str, ty: Option<TypeId>) -> Self {
        Self { name: name.into(), doc: String::new(), span: None, ty }
    }
}

/// The fields, parameters or variants of one declaration.
#[derive(Clone, Default)]
pub(super) struct Members {
    pub list: Vec<Member>,
    index: HashMap<String, usize>,
    /// Whether some may be missing.
    pub broken: bool,
}

impl Members {
    pub fn unknown() -> Self {
        Self { broken: true, ..Self::default() }
    }

    pub fn add(&mut self, member: Member) {
        self.index.insert(member.name.clone(), self.list.len());
        self.list.push(member);
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.index.get(name).copied()
    }

    pub fn get(&self, name: &str) -> Option<&Member> {
        self.position(name).map(|index| &self.list[index])
    }

    /// Whether both have the same names, in any order.
    pub fn same_names(&self, other: &Self) -> bool {
        self.list.len() == other.list.len() && self.names().all(|name| other.get(name).is_some())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|member| member.name.as_str())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wrapper {
    List,
    Optional,
    Uncertain,
}

#[derive(Default)]
struct Info {
    parts: Parts,
    members: Rc<Members>,
    /// How many wrappers it has.
    depth: usize,
}

#[derive(Default)]
pub(super) struct Types<'a> {
    info: Vec<Info>,
    builtin: HashMap<&'static str, TypeId>,
    wrapped: HashMap<(Wrapper, TypeId), TypeId>,
    /// Every type that is not built in, whatever its file.
    named: HashMap<String, TypeId>,
    declarations: Vec<(TypeId, &'a TypeDeclaration)>,
    near: HashMap<FileId, resolve::NearNames<'a>>,
}

impl Checker<'_> {
    fn add_type(&mut self, name: &str, doc: &str, kind: TypeKind, origin: TypeOrigin) -> TypeId {
        let ty = Type { name: owned(name), doc: owned(doc), kind, rules: List::default() };
        let id = TypeId(push(self.program.types.to_mut(), ty));
        let (members, native_rules) = (Vec::new(), Vec::new());
        let outline = TypeOutline { origin, name: None, members, extern_path: None, native_rules };
        self.outline.types.push(outline);
        self.types.info.push(Info::default());
        self.types.info[id.0 as usize].parts = self.own_parts(id);
        id
    }

    /// The parts of a type, going by those of the types directly in it.
    fn own_parts(&self, ty: TypeId) -> Parts {
        let shape = match self.kind(ty) {
            TypeKind::Text(TextKind::FactualClaim) => Parts::FACT,
            TypeKind::CitedFact => Parts::FACT | Parts::CITED,
            TypeKind::Text(TextKind::Opinion) => Parts::OPINION | Parts::NOT_FACT,
            TypeKind::Text(TextKind::Speculation) => Parts::SPECULATION | Parts::NOT_FACT,
            TypeKind::Text(TextKind::Uncertainty) => Parts::UNCERTAINTY | Parts::NOT_FACT,
            TypeKind::Text(_) | TypeKind::EntityMap => Parts::UNLABELLED_TEXT | Parts::NOT_FACT,
            TypeKind::Conversation => {
                Parts::CONVERSATION | Parts::UNLABELLED_TEXT | Parts::NOT_FACT
            }
            TypeKind::List(inner) | TypeKind::Optional(inner) => self.parts(*inner),
            TypeKind::Uncertain(inner) => {
                let kept = Parts(self.parts(*inner).0 & Parts::THROUGH_DOUBT.0);
                kept | Parts::UNCERTAIN | Parts::NOT_FACT
            }
            TypeKind::Record(fields) => {
                fields.iter().fold(Parts::default(), |all, field| all | self.parts(field.ty))
            }
            _ => Parts::NOT_FACT,
        };
        let decided = self.program[ty].rules.iter().all(|rule| matches!(rule, Rule::Condition(_)));
        if decided { shape } else { shape | Parts::UNDECIDED }
    }

    pub(super) fn kind(&self, ty: TypeId) -> &TypeKind {
        &self.program[ty].kind
    }

    pub(super) fn type_name(&self, ty: TypeId) -> String {
        self.program[ty].name.to_string()
    }

    pub(super) fn parts(&self, ty: TypeId) -> Parts {
        self.types.info[ty.0 as usize].parts
    }

    /// The fields of a record, or the variants of an enum.
    pub(super) fn members(&self, ty: TypeId) -> Rc<Members> {
        self.types.info[ty.0 as usize].members.clone()
    }

    /// Members as the IR has them, where a type at fault stands as `String`.
    pub(super) fn lower_members(&mut self, members: &Members) -> List<Field> {
        let lower = |member: &Member| Field {
            name: owned(&member.name),
            doc: owned(&member.doc),
            ty: member.ty.unwrap_or_else(|| self.string()),
        };
        members.list.iter().map(lower).collect()
    }

    pub(super) fn wrap(&mut self, wrapper: Wrapper, inner: TypeId, span: Span) -> Option<TypeId> {
        if self.types.info[inner.0 as usize].depth >= MAX_NESTING {
            let message = format!("a type may nest at most {MAX_NESTING} levels");
            return self.fail(Code::TooDeep, span, message);
        }
        self.spend(self.program[inner].name.len() / 16, span)?;
        Some(self.wrapped(wrapper, inner))
    }

    fn wrapped(&mut self, wrapper: Wrapper, inner: TypeId) -> TypeId {
        if let Some(known) = self.types.wrapped.get(&(wrapper, inner)) {
            return *known;
        }
        let Type { name, kind, .. } = &self.program[inner];
        let (name, kind) = match (wrapper, kind) {
            (Wrapper::Optional, TypeKind::Optional(_))
            | (Wrapper::Uncertain, TypeKind::Uncertain(_)) => return inner,
            (Wrapper::List, _) => (format!("List<{name}>"), TypeKind::List(inner)),
            (Wrapper::Optional, _) => (format!("{name}?"), TypeKind::Optional(inner)),
            (Wrapper::Uncertain, _) => (format!("Uncertain<{name}>"), TypeKind::Uncertain(inner)),
        };
        let id = self.add_type(&name, "", kind, TypeOrigin::BuiltIn);
        self.types.info[id.0 as usize].depth = self.types.info[inner.0 as usize].depth + 1;
        self.types.wrapped.insert((wrapper, inner), id);
        id
    }

    /// The type of a `T` that was made from something uncertain.
    pub(super) fn uncertain(&mut self, ty: TypeId, span: Span) -> Option<TypeId> {
        match self.kind(self.element(ty)) {
            TypeKind::Text(TextKind::Uncertainty) | TypeKind::Uncertain(_) => Some(ty),
            _ => self.wrap(Wrapper::Uncertain, ty, span),
        }
    }

    /// What is inside this wrapper, if the type has it.
    pub(super) fn inside(&self, wrapper: Wrapper, ty: TypeId) -> Option<TypeId> {
        match (wrapper, self.kind(ty)) {
            (Wrapper::List, TypeKind::List(inner))
            | (Wrapper::Optional, TypeKind::Optional(inner))
            | (Wrapper::Uncertain, TypeKind::Uncertain(inner)) => Some(*inner),
            _ => None,
        }
    }

    pub(super) fn without(&self, wrapper: Wrapper, ty: TypeId) -> TypeId {
        self.inside(wrapper, ty).unwrap_or(ty)
    }

    /// The type without `?` and `Uncertain`, which leave a value's form as it is.
    pub(super) fn core(&self, mut ty: TypeId) -> TypeId {
        while let TypeKind::Optional(inner) | TypeKind::Uncertain(inner) = self.kind(ty) {
            ty = *inner;
        }
        ty
    }

    /// The type inside any lists and options.
    pub(super) fn element(&self, mut ty: TypeId) -> TypeId {
        while let TypeKind::List(inner) | TypeKind::Optional(inner) = self.kind(ty) {
            ty = *inner;
        }
        ty
    }

    pub(super) fn is_text(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Text(_) | TypeKind::CitedFact)
    }

    pub(super) fn is_integer(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Integer(_))
    }

    pub(super) fn is_number(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Integer(_) | TypeKind::Float(_))
    }
}
