//! `type`, `enum` and `extern type` declarations.

use super::{Members, Wrapper};
use crate::check::fields::{number, owned};
use crate::check::standing::{Maker, level};
use crate::check::{Checker, ROOT};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{List, Rule, TextKind, TypeId, TypeKind, Variant};
use crate::order::{Edge, order};
use crate::outline::{Reference, TypeOrigin};
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{self, Expr, ExprKind, Name, Shape, TypeDeclaration};

impl<'a> Checker<'a> {
    /// Gives a type its place in the table, where declared types come first.
    pub(in crate::check) fn declare_type(&mut self, ty: &'a TypeDeclaration, doc: &str) -> TypeId {
        let Name { text, span } = &ty.name;
        let origin = match span.file {
            ROOT => TypeOrigin::Declared,
            file => TypeOrigin::Imported { from: self.modules[file.0 as usize].from.clone() },
        };
        let id = self.add_type(text, doc, TypeKind::Record(List::default()), origin);
        self.outline.types[id.0 as usize].name = Some(*span);
        self.types.declarations.push((id, ty));
        if let Some(first) = self.types.named.insert(text.clone(), id) {
            self.report_duplicate(
                text,
                *span,
                self.types.declarations[first.0 as usize].1.name.span,
            );
        }
        id
    }

    pub(in crate::check) fn define_types(&mut self) {
        let declarations = self.types.declarations.clone();
        for &(id, declaration) in &declarations {
            let (kind, members) = self.shape(id, declaration);
            let index = id.0 as usize;
            self.outline.types[index].members = members.list.iter().flat_map(|m| m.span).collect();
            self.types.info[index].members = members.into();
            self.program.types.to_mut()[index].kind = kind;
            self.define_outside_rules(id, declaration);
        }
        self.refuse_infinite_types();
        self.settle_parts();
        for (id, declaration) in declarations {
            self.note_members(id);
            for rule in &declaration.rules {
                let ast::Rule::Condition(test) = rule else { continue };
                let condition = self.type_condition(id, test).map(Rule::Condition);
                self.program.types.to_mut()[id.0 as usize].rules.to_mut().extend(condition);
            }
        }
    }

    /// Tells editors what each field or variant is, where it is declared.
    fn note_members(&mut self, owner: TypeId) {
        let is_enum = matches!(self.kind(owner), TypeKind::Enum(_));
        for member in &self.members(owner).list {
            let ty = if is_enum { Some(owner) } else { member.ty };
            let Some((span, ty)) = member.span.zip(ty) else { continue };
            let standing = Some(level(self.label(ty, Maker { noun: "field", span })));
            let reference = Reference { span, definition: Some(span), ty: Some(ty), standing };
            self.outline.references.push(reference);
        }
    }

    fn shape(&mut self, id: TypeId, declaration: &TypeDeclaration) -> (TypeKind, Members) {
        let TypeDeclaration { name, shape, broken, .. } = declaration;
        let mut members = Members { broken: *broken, ..Members::default() };
        let kind = match shape {
            Shape::Text => TypeKind::Text(TextKind::Named),
            Shape::Range(low, high) => self.range(name, low, high),
            Shape::Record(fields) => {
                members = self.resolve_members(fields, *broken);
                TypeKind::Record(self.lower_members(&members))
            }
            Shape::Enum(variants) => {
                for variant in variants {
                    self.add_member(&mut members, &variant.name, &variant.doc, None);
                }
                let variants = members.list.iter();
                let variants =
                    variants.map(|v| Variant { name: owned(&v.name), doc: owned(&v.doc) });
                TypeKind::Enum(variants.collect())
            }
            Shape::Extern(path) => {
                self.outline.types[id.0 as usize].extern_path = Some(path.clone());
                TypeKind::Extern(path.to_string().into())
            }
        };
        if matches!(kind, TypeKind::Record(_) | TypeKind::Enum(_))
            && members.list.is_empty()
            && !broken
        {
            members.broken = true;
            let message = format!("`{name}` has nothing in its braces, so it can hold no answer");
            self.report(Diagnostic::new(Code::MissingField, name.span, message));
        }
        (kind, members)
    }

    fn range(&mut self, name: &Name, low: &Expr, high: &Expr) -> TypeKind {
        let (kind, ordered) = match (&low.kind, &high.kind) {
            (&ExprKind::Integer(low), &ExprKind::Integer(high)) => {
                (TypeKind::Integer(Some((low, high)).filter(|_| low < high)), low < high)
            }
            _ => {
                let bounds = number(low).zip(number(high));
                let ordered = bounds.is_none_or(|(low, high)| low < high);
                (TypeKind::Float(bounds.filter(|_| ordered)), ordered)
            }
        };
        if !ordered {
            let message = format!("the range of `{name}` must rise, but {low} is not below {high}");
            self.report(Diagnostic::new(Code::OutOfRange, low.span.to(high.span), message));
        }
        kind
    }

    /// The rules that Rust code or a model decides.
    fn define_outside_rules(&mut self, id: TypeId, declaration: &TypeDeclaration) {
        for rule in &declaration.rules {
            let rule = match rule {
                ast::Rule::Condition(_) => None,
                ast::Rule::Native(path) => {
                    self.outline.types[id.0 as usize].native_rules.push(path.clone());
                    Some(Rule::Native(path.to_string().into()))
                }
                ast::Rule::Sentence(text) => match text.literal() {
                    Some(text) if !text.trim().is_empty() => Some(Rule::Sentence(owned(text))),
                    _ => {
                        let message = "`where` takes a sentence with nothing interpolated";
                        self.fail(Code::BadValue, text.span, message)
                    }
                },
            };
            self.program.types.to_mut()[id.0 as usize].rules.to_mut().extend(rule);
        }
    }

    fn refuse_infinite_types(&mut self) {
        let declared = self.types.declarations.len();
        let edge = |member: &super::Member| {
            let to = self.without(Wrapper::Uncertain, member.ty?).0 as usize;
            (to < declared).then_some(Edge { to, span: member.span?, levels: 1 })
        };
        let edges: Vec<Vec<_>> = (self.types.info[..declared].iter())
            .map(|info| info.members.list.iter().filter_map(edge).collect())
            .collect();
        let order = order(&edges, MAX_NESTING);
        for Edge { to, span, .. } in order.cycles {
            let name = self.type_name(TypeId(to as u32));
            let message = format!("`{name}` contains itself, so no value of it could end");
            let error = Diagnostic::new(Code::InfiniteType, span, message);
            self.report(error.help(format!("make this field `{name}?` or `List<{name}>`")));
        }
        if let Some(edge) = order.too_deep.first() {
            let message = format!("records may nest at most {MAX_NESTING} levels");
            self.report(Diagnostic::new(Code::TooDeep, edge.span, message));
        }
    }

    /// Spreads parts outwards, to every type that holds them. A type changes once for each part.
    fn settle_parts(&mut self) {
        let mut holders = vec![Vec::new(); self.program.types.len()];
        for (holder, ty) in (0..).map(TypeId).zip(self.program.types.iter()) {
            ty.kind.inner().iter().for_each(|inner| holders[inner.0 as usize].push(holder));
        }
        let mut changed: Vec<_> = (0..holders.len()).collect();
        for &index in &changed {
            self.types.info[index].parts = self.own_parts(TypeId(index as u32));
        }
        while let Some(index) = changed.pop() {
            for &holder in &holders[index] {
                let gained = match self.kind(holder) {
                    TypeKind::Record(_) => self.types.info[index].parts,
                    _ => self.own_parts(holder),
                };
                let parts = &mut self.types.info[holder.0 as usize].parts;
                if *parts | gained != *parts {
                    *parts = *parts | gained;
                    changed.push(holder.0 as usize);
                }
            }
        }
    }
}
