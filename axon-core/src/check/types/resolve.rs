//! From a type as written to a type in the table.

use std::collections::HashMap;

use super::{Member, Members, Wrapper, builtin};
use crate::check::names::{Item, Names};
use crate::check::{Checker, ROOT};
use crate::diagnostic::{CURSOR, Code, Diagnostic, edit_distance};
use crate::ir::{TextKind, TypeId, TypeKind};
use crate::outline::{Reference, TypeOrigin};
use crate::source::FileId;
use crate::syntax::ast::{self, Name, Param};

/// What other languages call the built-in types.
const FOREIGN: &[(&str, &str)] = &[
    ("Int", "Integer"),
    ("int", "Integer"),
    ("i32", "Integer"),
    ("i64", "Integer"),
    ("u32", "Integer"),
    ("u64", "Integer"),
    ("usize", "Integer"),
    ("f32", "Float"),
    ("f64", "Float"),
    ("Bool", "Boolean"),
    ("bool", "Boolean"),
    ("str", "String"),
];

/// Finds a name one edit away in constant time: two such names agree once each loses at most one
/// letter.
#[derive(Default)]
pub(super) struct NearNames<'a>(HashMap<String, Vec<&'a str>>);

impl<'a> NearNames<'a> {
    const LONGEST: usize = 64;
    const MOST_ALIKE: usize = 8;

    fn keys(name: &str) -> Vec<String> {
        let lower = name.to_lowercase();
        if lower.len() > Self::LONGEST {
            return Vec::new();
        }
        let without = |(at, c): (usize, char)| [&lower[..at], &lower[at + c.len_utf8()..]].concat();
        std::iter::once(lower.clone()).chain(lower.char_indices().map(without)).collect()
    }

    fn new(names: impl Iterator<Item = &'a str>) -> Self {
        let mut index = Self::default();
        for name in names {
            for key in Self::keys(name) {
                let alike = index.0.entry(key).or_default();
                if alike.len() < Self::MOST_ALIKE {
                    alike.push(name);
                }
            }
        }
        index
    }

    fn near(&self, name: &str) -> Option<&'a str> {
        let alike = Self::keys(name).into_iter().filter_map(|key| self.0.get(&key)).flatten();
        let distances = alike.map(|known| (edit_distance(name, known), *known));
        distances.min().filter(|(distance, _)| *distance <= 1).map(|(_, known)| known)
    }
}

/// The built-in types, and those that a file declares or imports.
fn type_names<'a>(names: &Names<'a>, file: FileId) -> impl Iterator<Item = &'a str> {
    let declared = names.in_file(file).filter(|(_, symbol)| matches!(symbol.item, Item::Type(_)));
    builtin::names().map(|name| -> &str { name }).chain(declared.map(|(name, _)| name))
}

impl Checker<'_> {
    pub(in crate::check) fn resolve_type(&mut self, ty: &ast::Type) -> Option<TypeId> {
        let (wrapper, inner) = match &ty.kind {
            ast::TypeKind::Error => return None,
            ast::TypeKind::Optional(inner) => (Wrapper::Optional, &**inner),
            ast::TypeKind::Named(name, args) => match (name.text.as_str(), &args[..]) {
                ("List", [item]) => (Wrapper::List, item),
                ("Uncertain", [inner]) => (Wrapper::Uncertain, inner),
                (_, []) if self.names.get(name).is_some() => return self.named_type(name),
                ("List" | "Uncertain", _) => {
                    let message = format!("`{name}` takes one type, as in `{name}<String>`");
                    return self.fail(Code::TypeArguments, ty.span, message);
                }
                (_, []) => return self.named_type(name),
                _ => {
                    let message = format!("`{name}` takes no type in `<…>`");
                    let error = Diagnostic::new(Code::TypeArguments, name.span, message)
                        .help("the generic types are `List<T>`, `Uncertain<T>` and `T?`");
                    return self.refuse(error.suggest(&name.text, ["List", "Uncertain"]));
                }
            },
        };
        let inner = self.resolve_type(inner)?;
        self.wrap(wrapper, inner, ty.span)
    }

    /// Whether a name is that of a declared or built-in type.
    pub(in crate::check) fn is_type_name(&self, name: &Name) -> bool {
        let declared = self.names.get(name).map(|symbol| symbol.item);
        matches!(declared, Some(Item::Type(_))) || builtin::names().any(|known| known == name.text)
    }

    pub(in crate::check) fn named_type(&mut self, name: &Name) -> Option<TypeId> {
        if let Some(symbol) = self.find(name) {
            let Item::Type(ty) = symbol.item else { return self.wrong_kind(name, symbol, "type") };
            return Some(ty);
        }
        let ty = match builtin::names().find(|known| *known == name.text) {
            Some(known) => self.builtin(known),
            None => self.undeclared_type(name)?,
        };
        let definition = self.outline.types[ty.0 as usize].name;
        let reference = Reference { span: name.span, definition, ty: Some(ty), standing: None };
        self.outline.references.push(reference);
        Some(ty)
    }

    fn undeclared_type(&mut self, name: &Name) -> Option<TypeId> {
        let file = name.span.file;
        let unknown = format!("there is no type named `{name}`");
        let unknown = Diagnostic::new(Code::UnknownType, name.span, unknown);
        if name.text == CURSOR {
            let known = type_names(&self.names, file).chain(["List", "Uncertain"]);
            return self.refuse(unknown.suggest(CURSOR, known));
        }
        if self.names.is_open(file) {
            return None;
        }
        let known = self.types.named.get(&name.text).copied();
        if let Some(declared) = known.filter(|ty| (ty.0 as usize) < self.types.declarations.len()) {
            let place = self.outline.types[declared.0 as usize].name?;
            return self.refuse(unknown.label(place, "another file declares it").help("import it"));
        }
        let index = self
            .types
            .near
            .entry(file)
            .or_insert_with(|| NearNames::new(type_names(&self.names, file)));
        let foreign = FOREIGN.iter().find(|(foreign, _)| *foreign == name.text);
        if let Some(near) = index.near(&name.text).or(foreign.map(|(_, ours)| *ours)) {
            let help = format!("did you mean `{near}`? If not, declare `type {name}`");
            return self.refuse(unknown.help(help).fix(name.span, near));
        }
        let ty = known.unwrap_or_else(|| {
            let message = format!("`{name}` is not declared, so it stands for a text");
            let warning = Diagnostic::new(Code::UndeclaredType, name.span, message);
            self.report(warning.help(format!("add `type {name}`, or `type {name} {{ … }}`")));
            let kind = TypeKind::Text(TextKind::Named);
            let ty = self.add_type(&name.text, "", kind, TypeOrigin::Undeclared);
            self.outline.types[ty.0 as usize].name = Some(name.span);
            self.types.named.insert(name.text.clone(), ty);
            ty
        });
        if let from @ Some(_) = &self.modules[file.0 as usize].from
            && file != ROOT
        {
            self.outline.types[ty.0 as usize].origin = TypeOrigin::Imported { from: from.clone() };
        }
        Some(ty)
    }

    /// Parameters, or the fields of a record.
    pub(in crate::check) fn resolve_members(&mut self, params: &[Param], broken: bool) -> Members {
        let mut members = Members { broken, ..Members::default() };
        for Param { doc, name, ty, .. } in params {
            let ty = self.resolve_type(ty);
            self.add_member(&mut members, name, doc, ty);
        }
        members
    }

    pub(in crate::check) fn add_member(
        &mut self,
        members: &mut Members,
        name: &Name,
        doc: &str,
        ty: Option<TypeId>,
    ) {
        if let Some(first) = members.get(&name.text).and_then(|first| first.span) {
            members.broken = true;
            return self.report_duplicate(&name.text, first, name.span);
        }
        members.add(Member { name: name.text.clone(), doc: doc.into(), span: Some(name.span), ty });
    }
}
