//! The statements of a flow.

use super::declaration::lost_body;
use super::keywords::{CLAUSES, STATEMENTS};
use super::recovery::{Bracket, Group};
use super::{Parse, Parser};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{Arm, Block, Bound, Expr, ExprKind, Name, Statement, StatementKind};

const BLOCK: Group = Group {
    bracket: Bracket::Curly,
    commas: false,
    // `use Persona {` is the middle of a step.
    starts: |p| p.at_statement() && !(p.keyword() == "use" && p.peek(2) == "{"),
    outside: |p| p.at_declaration() || p.keyword() == "else",
};
const ARMS: Group = Group {
    starts: |p| p.is_word(0) && matches!(p.peek(1), "->" | "=>" | "|"),
    outside: |p| p.at_declaration() || p.at_statement(),
    ..BLOCK
};

impl Parser {
    pub(super) fn block(&mut self) -> Parse<Block> {
        let (start, mut statements) = (self.span(), Vec::new());
        let mut failed = false;
        let broken = self.group(&BLOCK, |p| {
            let (start, name) = (p.span(), p.seems_to_bind());
            let parsed = p.statement();
            let outcome = parsed.as_ref().map(|_| ()).map_err(|reported| *reported);
            failed |= outcome.is_err();
            let error = || Statement { kind: StatementKind::Error(name), span: p.since(start) };
            statements.push(parsed.unwrap_or_else(|_| error()));
            outcome
        })?;
        if broken && !failed {
            statements.extend(lost_body(self.previous().span).statements);
        }
        Ok(Block { statements, span: self.since(start) })
    }

    /// The name that the statement here binds, judged by its first words.
    fn seems_to_bind(&self) -> Option<Name> {
        match self.keyword() {
            "step" | "let" => self.name_ahead(1),
            _ if !self.at_statement() && matches!(self.peek(2), "{" | "=") => self.name_ahead(1),
            _ if self.peek(1) == "=" => self.name_ahead(0),
            _ => None,
        }
    }

    fn statement(&mut self) -> Parse<Statement> {
        let start = self.span();
        let kind = self.statement_kind()?;
        Ok(Statement { kind, span: self.since(start) })
    }

    fn statement_kind(&mut self) -> Parse<StatementKind> {
        let parse: fn(&mut Self) -> Parse<StatementKind> = match self.keyword() {
            "step" => |p| p.step().map(StatementKind::Step),
            "let" => Self::binding,
            "return" => |p| p.expr().map(StatementKind::Return),
            "if" => Self::branch,
            "match" => Self::arms,
            "for" => Self::each,
            "par" => |p| p.block().map(StatementKind::Par),
            "remember" => Self::remember,
            _ if self.at_clause() => return self.clause().map(StatementKind::Clause),
            _ if self.is_field(0) => {
                let message = format!("the field `{}` belongs inside a step", self.peek(0));
                return Err(self.report(Diagnostic::new(Code::Misplaced, self.span(), message)));
            }
            _ => return Err(self.stray("a statement", &[STATEMENTS, CLAUSES])),
        };
        self.bump();
        parse(self)
    }

    fn binding(&mut self) -> Parse<StatementKind> {
        let name = self.word("a name")?;
        let ty = if self.eat(":") { Some(self.ty()?) } else { None };
        self.expect("=")?;
        let value = if self.peek(1) == "(" && self.eat("recall") {
            Bound::Recall(self.recall()?)
        } else if self.is_word(1) && self.eat("use") {
            Bound::Use(self.tool_use()?)
        } else {
            Bound::Expr(self.expr()?)
        };
        Ok(StatementKind::Let(name, ty, value))
    }

    /// The expression before a body. After a fault in it, the body is still read.
    pub(super) fn subject(&mut self) -> Parse<Expr> {
        let start = self.span();
        let at_body = |p: &Self| matches!(p.peek(0), "{" | "->" | "=>");
        let parsed = self.before_block(Self::expr).and_then(|subject| match self.peek(0) {
            _ if at_body(self) => Ok(subject),
            "=" => Err(self.report(self.unexpected("`==`").fix(self.span(), "=="))),
            _ if self.at_statement() => {
                self.expected("`->` or `{`");
                Ok(subject)
            }
            _ => Err(self.expected("`->` or `{`")),
        });
        parsed.or_else(|reported| {
            self.recover(usize::MAX, |p| at_body(p) || p.at_statement() || p.is_field(0));
            at_body(self).then(|| self.error_expr(start)).ok_or(reported)
        })
    }

    pub(super) fn eat_arrow(&mut self) -> bool {
        self.eat("->") || self.eat("=>")
    }

    /// A block, or one statement, after an optional arrow.
    fn body(&mut self) -> Parse<Block> {
        self.eat_arrow();
        if self.peek(0) == "{" {
            return self.block();
        }
        let statement = self.nested(Self::statement)?;
        Ok(Block { span: statement.span, statements: vec![statement] })
    }

    fn branch(&mut self) -> Parse<StatementKind> {
        let (condition, then) = (self.subject()?, self.body()?);
        let otherwise = if self.eat_keyword("else") { Some(self.body()?) } else { None };
        Ok(StatementKind::If(condition, then, otherwise))
    }

    fn each(&mut self) -> Parse<StatementKind> {
        let item = self.word("a name for each item")?;
        self.expect("in")?;
        Ok(StatementKind::For(item, self.subject()?, self.body()?))
    }

    fn arms(&mut self) -> Parse<StatementKind> {
        let (value, mut arms) = (self.subject()?, Vec::new());
        let broken = self.group(&ARMS, |p| p.arm().map(|arm| arms.push(arm)))?;
        if broken {
            let span = self.previous().span;
            arms.push(Arm { patterns: vec![self.error_expr(span)], body: lost_body(span) });
        }
        Ok(StatementKind::Match(value, arms))
    }

    fn arm(&mut self) -> Parse<Arm> {
        let mut patterns = vec![self.pattern()?];
        while self.eat("|") {
            patterns.push(self.pattern()?);
        }
        if !matches!(self.peek(0), "->" | "=>" | "{") {
            return Err(self.expected("`->`"));
        }
        Ok(Arm { patterns, body: self.body()? })
    }

    fn pattern(&mut self) -> Parse<Expr> {
        let start = self.span();
        let mut kind = ExprKind::Name(self.word("a variant")?);
        if self.eat(".") || self.eat("::") {
            kind = ExprKind::Field(Box::new(Expr { kind, span: start }), self.word("a variant")?);
        }
        Ok(Expr { kind, span: self.since(start) })
    }

    fn remember(&mut self) -> Parse<StatementKind> {
        let value = self.expr()?;
        self.offer("in")?;
        if !self.eat("->") && !self.eat("in") {
            return Err(self.missing("`in` or `->` and a memory"));
        }
        Ok(StatementKind::Remember(value, self.name("the name of a memory")?))
    }
}
