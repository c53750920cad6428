//! Fields, indices, and the built-in properties and methods.

use super::Val;
use crate::check::fields::owned;
use crate::check::flow::Keys;
use crate::check::standing::worst;
use crate::check::types::{Slot, Wrapper};
use crate::check::{Checker, one_of};
use crate::diagnostic::{CURSOR, Code, Diagnostic};
use crate::ir::{Expr, Method, TypeId, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, Arg, Name};

pub(super) const PROPERTIES: &[&str] = &["length", "is_empty", "is_null"];
const CITED_FIELDS: &[&str] = &["claim", "quote", "source", "page"];
/// Each with how many arguments it takes.
const METHODS: &[(&str, Method, usize)] = &[
    ("length", Method::Length, 0),
    ("is_empty", Method::IsEmpty, 0),
    ("is_null", Method::IsNull, 0),
    ("contains", Method::Contains, 1),
    ("starts_with", Method::StartsWith, 1),
    ("ends_with", Method::EndsWith, 1),
    ("flatten", Method::Flatten, 0),
    ("sum", Method::Sum, 0),
    ("chunks", Method::Chunks, 2),
];

impl Checker<'_> {
    pub(super) fn field_of(
        &mut self,
        whole: &ast::Expr,
        of: &ast::Expr,
        name: &Name,
    ) -> Option<Val> {
        let span = whole.span;
        if let Some(ty) = self.enum_named(of) {
            return self.variant(ty, name, span);
        }
        let value = self.expr(of, None)?;
        if name.text == CURSOR {
            return self.offer_members(of, value, name);
        }
        if self.is_output(of, name) {
            self.note_value(name.span, None, value);
            return Some(Val { span, ..value });
        }
        if name.text == "output" && of.word().is_some() && !self.has_field(value, "output") {
            let message = format!("`{of}` is not a step, so it has no `output`");
            let error = Diagnostic::new(Code::NoSuchMember, name.span, message);
            return self.refuse(error.help(format!("write `{of}`")).fix(span, of.to_string()));
        }
        if let Some(keys) = self.probed_keys(of).filter(|_| self.is_map(value)) {
            if keys.get(&name.text).is_some() {
                return self.entities(value, name, span);
            } else if !PROPERTIES.contains(&name.text.as_str()) {
                let message = format!("`{of}` did not probe for `{name}`");
                let error = Diagnostic::new(Code::NoSuchMember, name.span, message);
                return self.refuse(one_of(error, &name.text, keys.names()));
            }
        }
        self.member(value, name, span)
    }

    /// Reports the [`CURSOR`] after a dot, with all that could stand there.
    fn offer_members(&mut self, path: &ast::Expr, of: Val, cursor: &Name) -> Option<Val> {
        let named = |text: &str| Name { text: text.into(), span: cursor.span };
        let owner = self.sure(of);
        let (members, keys) = (self.members(owner), self.probed_keys(path));
        let fields = members.names().chain(CITED_FIELDS.iter().copied());
        let mut offered: Vec<_> = fields.filter(|name| self.has_field(of, name)).collect();
        offered.extend(Some("output").filter(|name| self.is_output(path, &named(name))));
        let keys = keys.iter().filter(|_| self.is_map(of)).flat_map(|keys| keys.names());
        offered.extend(keys);
        for &(name, method, arguments) in METHODS {
            let applies = match (arguments, method) {
                (0, _) => self.attempt(|c| c.built_in(of, &named(name), &[], of.span)).0.is_some(),
                (_, Method::Contains) if self.inside(Wrapper::List, owner).is_some() => true,
                _ => self.is_text(owner),
            };
            offered.extend(applies.then_some(name));
        }
        let error = Diagnostic::new(Code::NoSuchMember, cursor.span, "expected a member");
        self.refuse(error.suggest(CURSOR, offered))
    }

    fn probed_keys(&self, path: &ast::Expr) -> Option<Keys> {
        self.body.scope[self.body.scope.lookup(&super::root(path)?.text)?].keys.clone()
    }

    fn is_map(&self, value: Val) -> bool {
        *self.kind(self.sure(value)) == TypeKind::EntityMap
    }

    fn entities(&mut self, of: Val, name: &Name, span: Span) -> Option<Val> {
        let ty = self.list_of("String");
        self.part(of, Expr::Field(of.expr, owned(&name.text)), ty, span)
    }

    pub(super) fn has_field(&self, of: Val, name: &str) -> bool {
        match self.kind(self.sure(of)) {
            TypeKind::Record(_) => self.members(self.sure(of)).get(name).is_some(),
            TypeKind::CitedFact => CITED_FIELDS.contains(&name),
            _ => false,
        }
    }

    /// `of.name`, where a field wins over a property.
    pub(super) fn member(&mut self, of: Val, name: &Name, span: Span) -> Option<Val> {
        let (owner, text) = (self.sure(of), name.text.as_str());
        let members = self.members(owner);
        if self.has_field(of, text) {
            let field = members.get(text);
            let ty = match (field, text) {
                (Some(field), _) => field.ty?,
                (None, "claim") => self.builtin("FactualClaim"),
                (None, "page") => {
                    let page = self.builtin("Integer");
                    self.wrap(Wrapper::Optional, page, span)?
                }
                (None, _) => self.string(),
            };
            if text == "is_null" {
                self.body.null_fields.insert(name.span);
            }
            let value = self.part(of, Expr::Field(of.expr, owned(text)), ty, span)?;
            self.note_value(name.span, field.and_then(|field| field.span), value);
            return Some(value);
        }
        if PROPERTIES.contains(&text) {
            return self.built_in(of, name, &[], span);
        }
        let message = format!("`{}` has no field `{name}`", self.type_name(of.ty));
        let error = Diagnostic::new(Code::NoSuchMember, name.span, message);
        let error = match self.kind(owner) {
            _ if members.broken => return None,
            TypeKind::EntityMap => return self.entities(of, name, span),
            TypeKind::Optional(_) => {
                return self.unfit_operand(of, &format!("`.{name}` needs a value"));
            }
            TypeKind::Record(_) => one_of(error, text, members.names()),
            TypeKind::CitedFact => one_of(error, text, CITED_FIELDS.iter().copied()),
            TypeKind::Extern(_) => {
                error.help("the fields of an extern type are known only to Rust")
            }
            _ if METHODS.iter().any(|(known, ..)| *known == text) => {
                error.help(format!("call it: `.{name}(…)`"))
            }
            _ => error.suggest(text, PROPERTIES.iter().copied().chain(["output"])),
        };
        self.refuse(error)
    }

    pub(super) fn index(&mut self, list: &ast::Expr, index: &ast::Expr, span: Span) -> Option<Val> {
        let (list, index) = (self.expr(list, None), self.expr(index, None));
        let (list, index) = (list?, index?);
        let Some(item) = self.inside(Wrapper::List, self.sure(list)) else {
            return self.unfit_operand(list, "only a list has items");
        };
        if !self.is_integer(index.ty) {
            return self.unfit_operand(index, "an index must be `Integer`");
        }
        if matches!(self.program[index.expr], Expr::Integer(..0)) {
            return self.fail(Code::OutOfRange, index.span, "an index counts up from 0");
        }
        let item = self.part(list, Expr::Index(list.expr, index.expr), item, span)?;
        Some(Val { taint: worst([item.taint, self.standing(index)]), ..item })
    }

    pub(super) fn method(
        &mut self,
        of: &ast::Expr,
        name: &Name,
        args: &[Arg],
        span: Span,
    ) -> Option<Val> {
        let of = self.expr(of, None)?;
        self.built_in(of, name, args, span)
    }

    /// `name(args)`, which is a method of the value under test.
    pub(super) fn call(&mut self, name: &Name, args: &[Arg], span: Span) -> Option<Val> {
        if let Some(value) = self.body.subject.and_then(|subject| subject.value) {
            return self.built_in(value, name, args, span);
        }
        let message = format!("`{name}` cannot be called in an expression");
        let error = Diagnostic::new(Code::BadOperand, name.span, message);
        self.refuse(error.help("a step calls a flow with `apply:`, and a tool with `use`"))
    }

    fn built_in(&mut self, of: Val, name: &Name, args: &[Arg], span: Span) -> Option<Val> {
        let Some(&(_, method, count)) = METHODS.iter().find(|(known, ..)| *known == name.text)
        else {
            let message = format!("there is no method `{name}`");
            let error = Diagnostic::new(Code::NoSuchMember, name.span, message);
            return self.refuse(one_of(error, &name.text, METHODS.iter().map(|(name, ..)| *name)));
        };
        if args.len() != count || args.iter().any(|arg| arg.name.is_some()) {
            let takes = ["no arguments", "one unnamed argument", "a size and an overlap, unnamed"];
            return self.fail(
                Code::Arguments,
                name.span,
                format!("`{name}` takes {}", takes[count]),
            );
        }
        let owner = self.sure(of);
        let (is_text, item) = (self.is_text(owner), self.inside(Wrapper::List, owner));
        let args = self.each(args, |c, arg| c.expr(&arg.value, item))?;
        let all = [&[of], &args[..]].concat();
        let expr = Expr::Method(method, of.expr, args.iter().map(|arg| arg.expr).collect());
        let counted = matches!(self.kind(owner), TypeKind::EntityMap | TypeKind::Conversation);
        let ty = match (method, item) {
            (Method::Length, _) if is_text || counted || item.is_some() => self.builtin("Integer"),
            (Method::IsEmpty, _) if is_text || counted || item.is_some() => self.builtin("Boolean"),
            (Method::IsNull, _) if self.core(owner) != owner => self.builtin("Boolean"),
            (Method::Contains, Some(item)) => {
                self.comparable(Val { ty: item, ..of }, args[0], args[0].span)?;
                self.builtin("Boolean")
            }
            (Method::Contains | Method::StartsWith | Method::EndsWith, _) if is_text => {
                if !self.is_text(self.sure(args[0])) {
                    return self.unfit_operand(args[0], &format!("`{name}` looks for a text"));
                }
                self.builtin("Boolean")
            }
            (Method::Chunks, _) if is_text => {
                self.chunk_sizes(args[0], args[1])?;
                self.list_of("Chunk")
            }
            (Method::Flatten, Some(item)) => {
                let item = Val { ty: item, ..of };
                if let TypeKind::List(inner) | TypeKind::Optional(inner) =
                    *self.kind(self.sure(item))
                {
                    return self.flatten(of, item, inner, span);
                }
                return self.unfit_operand(of, "`flatten` needs a list of lists or of options");
            }
            (Method::Sum, Some(item)) if self.is_number(self.without(Wrapper::Uncertain, item)) => {
                let item = Val { ty: item, ..of };
                let whole = self.is_integer(self.sure(item));
                let ty = self.builtin(if whole { "Integer" } else { "Float" });
                let sum = self.computed(&[of, item], expr, ty, span)?;
                return Some(self.retype(sum, sum.ty, !whole));
            }
            _ => {
                let needs = match method {
                    Method::IsNull => "a `T?`",
                    Method::Sum => "a list of numbers",
                    Method::Flatten => "a list",
                    Method::Length | Method::IsEmpty | Method::Contains => "a text or a list",
                    _ => "a text",
                };
                return self.unfit_operand(of, &format!("`{name}` needs {needs}"));
            }
        };
        self.computed(&all, expr, ty, span)
    }

    fn flatten(&mut self, of: Val, item: Val, inner: TypeId, span: Span) -> Option<Val> {
        // The evaluator opens a list that it finds in an option too.
        let optional = self.inside(Wrapper::Optional, self.sure(item)).is_some();
        let held = Val { ty: inner, ..of };
        let opened = self.inside(Wrapper::List, self.sure(held)).filter(|_| optional);
        let doubted = self.sure(item) != item.ty || opened.is_some() && self.sure(held) != inner;
        let inner = opened.unwrap_or(inner);
        let inner = if doubted { self.uncertain(inner, span)? } else { inner };
        let ty = self.wrap(Wrapper::List, inner, span)?;
        self.part(of, Expr::Method(Method::Flatten, of.expr, Default::default()), ty, span)
    }

    fn chunk_sizes(&mut self, size: Val, overlap: Val) -> Option<()> {
        let ty = self.builtin("Integer");
        let slot = Slot { ty, role: "each argument of", name: "chunks" };
        self.each([size, overlap], |c, value| c.fit(value, slot))?;
        let (at, message) = match (&self.program[size.expr], &self.program[overlap.expr]) {
            (Expr::Integer(..=0), _) => (size, "the size of `chunks` must be at least 1"),
            (_, Expr::Integer(..0)) => (overlap, "the overlap of `chunks` cannot be negative"),
            (Expr::Integer(size), Expr::Integer(shared)) if shared >= size => {
                (overlap, "the overlap of `chunks` must be less than their size")
            }
            _ => return Some(()),
        };
        self.fail(Code::OutOfRange, at.span, message)
    }
}
