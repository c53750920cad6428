//! The top level of a program.

use super::keywords::DECLARATIONS;
use super::recovery::{Bracket, Group};
use super::{Parse, Parser, Reported};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{
    Block, BlockKind, Declaration, DeclarationKind, File, Flow, Import, Name, Run, Statement,
    StatementKind,
};

const CODES: Group = Group {
    bracket: Bracket::Round,
    commas: true,
    starts: |p| p.peek(0) == ",",
    outside: Parser::at_declaration,
};
const WRAPPED: Group = Group {
    bracket: Bracket::Curly,
    commas: false,
    starts: Parser::at_declaration,
    outside: |_| false,
};

impl Parser {
    pub(super) fn file(&mut self) -> File {
        let mut file = File::default();
        while !self.at_end() {
            let start = self.at;
            self.too_deep = false;
            if self.at_declaration() {
                (self.unbalanced, self.faulty) = (self.brackets.unbalanced(), false);
            }
            if self.top_level(&mut file).is_err() {
                self.recover(start, Self::at_top_level);
                while self.at_closer() && !self.at_end() {
                    self.recover(self.at, Self::at_top_level);
                }
            }
            _ = self.eat(";") || self.eat(",");
        }
        file
    }

    /// Whether a declaration starts here, even a faulty one.
    fn at_top_level(&self) -> bool {
        let is_block = self.is_word(1) && self.peek(2) == "{" || self.peek(1) == "{";
        let declares = DECLARATIONS.contains(&self.keyword()) || self.at_unsupported();
        self.at_declaration() || declares && is_block
    }

    fn top_level(&mut self, file: &mut File) -> Parse<()> {
        let (start, first) = (self.span(), file.declarations.is_empty());
        let late = if self.eat("#!") {
            file.allows.extend(self.enclosed(Bracket::Square, Self::allow)?);
            (!first).then_some("`#![allow(…)]` belongs before the declarations")
        } else if self.eat_keyword("mod") {
            let repeated = file.module.replace(self.word("the module's name")?).is_some();
            self.expect(";")?;
            (repeated || !first).then_some("`mod` belongs once, before the declarations")
        } else {
            return self.declaration(file);
        };
        if let Some(message) = late {
            self.diagnostics.push(Diagnostic::new(Code::Misplaced, self.since(start), message));
        }
        Ok(())
    }

    fn allow(&mut self) -> Parse<Vec<Name>> {
        self.expect("allow")?;
        let mut codes = Vec::new();
        self.group(&CODES, |p| p.word("the code of a warning").map(|code| codes.push(code)))?;
        Ok(codes)
    }

    fn declaration(&mut self, file: &mut File) -> Parse<()> {
        let (doc, start) = (self.doc(), self.span());
        let named = match self.keyword() {
            "" | "run" | "import" => None,
            "extern" if self.peek(1) == "type" => self.name_ahead(2),
            _ if self.at_statement() => None,
            // `pub type T`: the declaration itself is read next.
            _ if DECLARATIONS.contains(&self.peek(1)) => None,
            _ => self.name_ahead(1),
        };
        let parsed = self.declaration_kind(file);
        let outcome = parsed.as_ref().map(|_| ()).map_err(|reported| *reported);
        let kind = parsed.unwrap_or(DeclarationKind::Error(named));
        file.declarations.push(Declaration { doc, kind, span: self.since(start) });
        outcome
    }

    fn declaration_kind(&mut self, file: &mut File) -> Parse<DeclarationKind> {
        let parse: fn(&mut Self) -> Parse<DeclarationKind> = match self.keyword() {
            "persona" => |p| p.block_declaration(BlockKind::Persona),
            "context" => |p| p.block_declaration(BlockKind::Context),
            "anchor" => |p| p.block_declaration(BlockKind::Anchor),
            "memory" => |p| p.block_declaration(BlockKind::Memory),
            "tool" => |p| p.block_declaration(BlockKind::Tool),
            "intent" => |p| p.block_declaration(BlockKind::Intent),
            "type" => |p| p.type_declaration().map(DeclarationKind::Type),
            "enum" => |p| p.enum_declaration().map(DeclarationKind::Type),
            "extern" => |p| p.extern_declaration().map(DeclarationKind::Type),
            "flow" => |p| p.flow().map(DeclarationKind::Flow),
            "run" => |p| p.run().map(DeclarationKind::Run),
            "import" => |p| p.import().map(DeclarationKind::Import),
            _ => return Err(self.not_a_declaration(file)),
        };
        self.bump();
        parse(self)
    }

    fn not_a_declaration(&mut self, file: &mut File) -> Reported {
        let last = file.declarations.last_mut().map(|declaration| &mut declaration.kind);
        // A `}` too many ends a declaration early, and what it lacks is no second fault.
        match last {
            Some(DeclarationKind::Flow(flow)) if self.at_statement() => {
                flow.body.statements.extend(lost_body(self.span()).statements);
            }
            Some(DeclarationKind::Block(_, _, fields)) if self.is_field(0) => fields.broken = true,
            Some(DeclarationKind::Type(ty)) if self.is_field(0) => ty.broken = true,
            _ => {}
        }
        let reported = match self.keyword() {
            "struct" => self.report(self.unexpected("a declaration").help("write `type`")),
            "pub" => {
                let error = self.unexpected("a declaration").help("every declaration is public");
                self.report(error.fix(self.span(), ""))
            }
            _ => self.stray("a declaration", &[DECLARATIONS]),
        };
        // These wrap ordinary declarations, which the rest of the program may name.
        if matches!(self.peek(0), "know" | "believe" | "speculate" | "doubt") && self.peek(1) == "{"
        {
            self.bump();
            _ = self.group(&WRAPPED, |p| p.declaration(file));
        }
        reported
    }

    fn block_declaration(&mut self, kind: BlockKind) -> Parse<DeclarationKind> {
        let name = self.name("a name")?;
        Ok(DeclarationKind::Block(kind, name, self.fields()?))
    }

    fn flow(&mut self) -> Parse<Flow> {
        let name = self.word("the flow's name")?;
        let (params, broken) = self.params(Bracket::Round)?;
        let ends = |p: &Self| p.peek(0) == "{" || p.at_next_body_item();
        let start = self.span();
        let output = if self.eat("->") {
            Some(self.ty().unwrap_or_else(|_| {
                self.recover(usize::MAX, ends);
                self.error_type(start)
            }))
        } else {
            None
        };
        let modifiers = self.modifiers(ends, "`{`");
        // What could not be read may have been the type.
        let output = output.or_else(|| modifiers.broken.then(|| self.error_type(start)));
        let body = self.block().unwrap_or_else(|_| lost_body(name.span));
        Ok(Flow { name, params, output, modifiers, body, broken })
    }

    fn at_next_body_item(&self) -> bool {
        self.at_statement() || self.at_declaration()
    }

    fn run(&mut self) -> Parse<Run> {
        let (flow, args) = (self.word("the name of a flow")?, self.args()?);
        Ok(Run { flow, args, modifiers: self.modifiers(|p| !p.near_modifier(), "a modifier") })
    }

    fn import(&mut self) -> Parse<Import> {
        let mut path = vec![self.word("a path such as `axon.anchors`")?];
        while self.eat(".") && self.peek(0) != "{" {
            path.push(self.word("a name, or names in braces")?);
        }
        if self.peek(0) == "::" {
            let error = self.unexpected("`.`").fix(self.span(), ".");
            return Err(self.report(error));
        }
        let names = if self.peek(0) == "{" {
            let (names, _) = self.braced_names("a name")?;
            Some(names.into_iter().map(|listed| listed.name).collect())
        } else {
            None
        };
        let from = if self.eat_keyword("from") { Some(self.rust_path()?) } else { None };
        Ok(Import { path, names, from })
    }
}

/// Statements that could not be read.
pub(super) fn lost_body(span: Span) -> Block {
    Block { statements: vec![Statement { kind: StatementKind::Error(None), span }], span }
}
