//! Types as they are written, and their declarations.

use super::recovery::{Bracket, Group};
use super::{Parse, Parser};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::TokenKind;
use crate::syntax::ast::{
    Expr, ExprKind, Name, Param, Rule, RustPath, Shape, Type, TypeDeclaration, TypeKind, Variant,
};

const PARAMS: Group = Group {
    bracket: Bracket::Curly,
    commas: false,
    starts: |p| p.is_field(0),
    outside: |p| p.at_declaration() || matches!(p.peek(0), "->" | "{"),
};
const NAMES: Group = Group { starts: |p| p.peek(0) == ",", ..PARAMS };

impl Parser {
    pub(super) fn ty(&mut self) -> Parse<Type> {
        let start = self.span();
        if self.peek(0) == "[" {
            let error = self.unexpected("a type").help("a list is written `List<T>`");
            return Err(self.report(error));
        }
        let (name, mut args) = (self.name("a type")?, Vec::new());
        if self.eat("<") {
            args.push(self.nested(Self::ty)?);
            while self.peek(0) == "," && !self.is_field(1) {
                self.bump();
                args.push(self.nested(Self::ty)?);
            }
            self.close_angle()?;
        }
        let named = Type { kind: TypeKind::Named(name, args), span: self.since(start) };
        if !self.eat("?") {
            return Ok(named);
        }
        if self.peek(0) == "?" {
            let error = Diagnostic::new(Code::Syntax, self.span(), "this type is already optional");
            return Err(self.report(error.fix(self.span(), "")));
        }
        Ok(Type { kind: TypeKind::Optional(Box::new(named)), span: self.since(start) })
    }

    /// Reads a `>`, which in `let all: List<T>= …` is half of a token.
    fn close_angle(&mut self) -> Parse<()> {
        if self.peek(0) == ">=" {
            self.tokens[self.at].kind = TokenKind::Symbol("=");
            return Ok(());
        }
        if self.eat(">") { Ok(()) } else { Err(self.missing("`>`")) }
    }

    pub(super) fn error_type(&self, start: Span) -> Type {
        Type { kind: TypeKind::Error, span: self.since(start) }
    }

    /// `name: Type` entries in brackets, and whether some may be missing.
    pub(super) fn params(&mut self, bracket: Bracket) -> Parse<(Vec<Param>, bool)> {
        let mut params = Vec::new();
        let broken = self.group(&Group { bracket, ..PARAMS }, |p| {
            let (doc, start, written) = (p.doc(), p.span(), p.name_ahead(0));
            let parsed = p.label("`name: Type`").and_then(|_| p.ty());
            let ty = parsed.clone().unwrap_or_else(|_| p.error_type(start));
            params.extend(written.map(|name| Param { doc, name, ty, span: p.since(start) }));
            parsed.map(|_| ())
        })?;
        Ok((params, broken))
    }

    /// Words in braces, each with its doc comment, and whether some may be missing.
    pub(super) fn braced_names(&mut self, what: &str) -> Parse<(Vec<Variant>, bool)> {
        let mut names = Vec::new();
        let broken = self.group(&NAMES, |p| {
            let doc = p.doc();
            p.word(what).map(|name| names.push(Variant { doc, name }))
        })?;
        Ok((names, broken))
    }

    pub(super) fn rust_path(&mut self) -> Parse<RustPath> {
        let (start, global) = (self.span(), self.eat("::"));
        let mut segments = vec![self.word("a Rust path")?];
        while self.eat("::") {
            segments.push(self.word("a name")?);
        }
        Ok(RustPath { global, segments, span: self.since(start) })
    }

    /// What follows `type`.
    pub(super) fn type_declaration(&mut self) -> Parse<TypeDeclaration> {
        let name = self.word("the type's name")?;
        if self.peek(0) == "=" {
            let help = format!("for a Rust type, write `extern type {name} = …`");
            return Err(self.report(self.unexpected("`{`, `(` or `where`").help(help)));
        }
        if self.peek(0) == "(" {
            let range = self.enclosed(Bracket::Round, Self::range)?;
            return self.with_rules(name, range, false);
        }
        let rules = self.rules()?;
        let mut declaration = if self.peek(0) == "{" || self.is_field(0) {
            let (fields, broken) = self.params(Bracket::Curly)?;
            self.with_rules(name, Shape::Record(fields), broken)?
        } else {
            self.with_rules(name, Shape::Text, false)?
        };
        declaration.rules.splice(..0, rules);
        Ok(declaration)
    }

    /// What follows `enum`.
    pub(super) fn enum_declaration(&mut self) -> Parse<TypeDeclaration> {
        let name = self.word("the enum's name")?;
        let (variants, broken) = self.braced_names("a variant")?;
        self.with_rules(name, Shape::Enum(variants), broken)
    }

    /// What follows `extern`.
    pub(super) fn extern_declaration(&mut self) -> Parse<TypeDeclaration> {
        self.expect("type")?;
        let name = self.word("the type's name")?;
        self.expect("=")?;
        let path = self.rust_path()?;
        if self.peek(0) == "<" {
            let error = Diagnostic::new(Code::Syntax, self.span(), "this path takes no arguments");
            return Err(self.report(error.help("give the Rust type an alias, and name that")));
        }
        self.with_rules(name, Shape::Extern(path), false)
    }

    fn with_rules(&mut self, name: Name, shape: Shape, broken: bool) -> Parse<TypeDeclaration> {
        let rules = self.rules()?;
        if self.peek(0) == "{" && matches!(shape, Shape::Range(..)) {
            let message = format!("`{name}` has a range, so it is a number and has no fields");
            return Err(self.report(Diagnostic::new(Code::Syntax, self.span(), message)));
        }
        Ok(TypeDeclaration { name, shape, rules, broken })
    }

    fn range(&mut self) -> Parse<Shape> {
        let low = self.bound()?;
        if !self.eat("..=") {
            self.expect("..")?;
        }
        Ok(Shape::Range(low, self.bound()?))
    }

    fn bound(&mut self) -> Parse<Expr> {
        let bound = self.number()?;
        if let ExprKind::Duration(_) = bound.kind {
            let message = "expected a number, found a duration";
            return Err(self.report(Diagnostic::new(Code::Syntax, bound.span, message)));
        }
        Ok(bound)
    }

    fn rules(&mut self) -> Parse<Vec<Rule>> {
        let mut rules = Vec::new();
        while self.eat_keyword("where") {
            if self.at_declaration() && !self.at_operator(1) {
                return Err(self.missing("a rule"));
            }
            rules.push(if self.peek(0) == "::" || self.peek(1) == "::" {
                Rule::Native(self.rust_path()?)
            } else {
                match self.before_block(Self::expr)? {
                    Expr { kind: ExprKind::Text(sentence), .. } => Rule::Sentence(sentence),
                    condition => Rule::Condition(condition),
                }
            });
        }
        Ok(rules)
    }

    fn at_operator(&self, ahead: usize) -> bool {
        crate::syntax::operator::spelled(self.peek(ahead)).is_some()
    }
}
