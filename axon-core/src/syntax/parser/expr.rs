//! Expressions.

use std::mem::{replace, take};

use super::recovery::{Bracket, Group};
use super::{Parse, Parser};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{Arg, Expr, ExprKind, Name};
use crate::syntax::{MAX_EXPR_HEIGHT, TokenKind, operator};

const LIST: Group = Group {
    bracket: Bracket::Square,
    commas: true,
    starts: |p| p.peek(0) == ",",
    outside: |p| p.at_any_keyword() || p.peek(0) == "{" || p.keyword() == "into",
};
const ARGS: Group = Group {
    bracket: Bracket::Round,
    // `word:` may be an argument's name, but only at the start or after a comma.
    outside: |p| {
        !matches!(p.previous().kind.spelling(), "(" | ",")
            && (p.at_any_keyword() || matches!(p.peek(0), "{" | "->" | "from"))
    },
    ..LIST
};
const RECORD: Group = Group {
    bracket: Bracket::Curly,
    commas: false,
    starts: |p| p.is_field(0),
    outside: |p| p.at_statement() || p.at_declaration(),
};

impl Parser {
    pub(super) fn expr(&mut self) -> Parse<Expr> {
        self.binary(0)
    }

    /// Reads something that a block may follow, so that `Name {` is no record.
    pub(super) fn before_block<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let records = replace(&mut self.records, false);
        let parsed = parse(self);
        self.records = records;
        parsed
    }

    pub(super) fn error_expr(&self, start: Span) -> Expr {
        Expr { kind: ExprKind::Error, span: self.since(start) }
    }

    pub(super) fn at_value(&self) -> bool {
        !self.peek(0).starts_with(|c: char| c.is_ascii_punctuation() && !"_[({".contains(c))
    }

    /// An expression, `raise Error` or `warn "text"`.
    pub(super) fn action(&mut self) -> Parse<Expr> {
        let start = self.span();
        let value = self.expr()?;
        let Some(verb) = value.word() else { return Ok(value) };
        let has_object = match verb.text.as_str() {
            "raise" => self.is_word(0) && !self.at_any_keyword(),
            "warn" => matches!(self.token(0).kind, TokenKind::Text(_)),
            _ => false,
        };
        if !has_object {
            return Ok(value);
        }
        let object = Box::new(self.before_block(Self::primary)?);
        Ok(Expr { kind: ExprKind::Action(verb.clone(), object), span: self.since(start) })
    }

    /// A node above everything read since the last call of [`Self::binary`].
    fn node(&mut self, kind: ExprKind, start: Span) -> Parse<Expr> {
        self.height += 1;
        if self.height > MAX_EXPR_HEIGHT {
            let message = format!("this expression chains more than {MAX_EXPR_HEIGHT} operations");
            return Err(self.refuse_depth(message));
        }
        Ok(Expr { kind, span: self.since(start) })
    }

    /// An expression whose operators all bind more tightly than this.
    fn binary(&mut self, looser: u8) -> Parse<Expr> {
        let siblings = take(&mut self.height);
        let parsed = self.chain(looser);
        self.height = if parsed.is_ok() { self.height.max(siblings) } else { siblings };
        parsed
    }

    fn chain(&mut self, looser: u8) -> Parse<Expr> {
        let start = self.span();
        let (mut left, mut compared) = (self.prefixed()?, false);
        while let Some(op) = operator::spelled(self.peek(0))
            && operator::strength(op) > looser
            && !self.is_field(0)
        {
            if replace(&mut compared, operator::compares(op)) && compared {
                let error = Diagnostic::new(Code::Syntax, self.span(), "comparisons do not chain");
                return Err(self.report(error.help("join two comparisons with `and`")));
            }
            self.bump();
            let right = self.binary(operator::strength(op))?;
            left = self.node(ExprKind::Binary(op, Box::new(left), Box::new(right)), start)?;
        }
        Ok(left)
    }

    fn prefixed(&mut self) -> Parse<Expr> {
        let start = self.span();
        let wrap = match self.peek(0) {
            "not" if !self.is_field(0) => ExprKind::Not,
            "!" => ExprKind::Not,
            "-" if !self.is_number(1) => ExprKind::Negate,
            _ => return self.postfixed(),
        };
        self.bump();
        let operand = self.nested(Self::prefixed)?;
        self.node(wrap(Box::new(operand)), start)
    }

    fn postfixed(&mut self) -> Parse<Expr> {
        let start = self.span();
        let mut value = self.primary()?;
        loop {
            let kind = if self.eat(".") || self.eat("::") {
                let name = self.name("the name of a field")?;
                if self.peek(0) == "(" {
                    ExprKind::Method(Box::new(value), name, self.args()?)
                } else {
                    ExprKind::Field(Box::new(value), name)
                }
            } else if self.peek(0) == "[" {
                let index = self.enclosed(Bracket::Square, Self::expr)?;
                ExprKind::Index(Box::new(value), Box::new(index))
            } else {
                return Ok(value);
            };
            value = self.node(kind, start)?;
        }
    }

    fn is_number(&self, ahead: usize) -> bool {
        use TokenKind::{Duration, Float, Integer};
        matches!(self.token(ahead).kind, Integer(_) | Float(_) | Duration(_))
    }

    /// A number or duration, with its sign.
    pub(super) fn number(&mut self) -> Parse<Expr> {
        let start = self.span();
        let sign: i8 = if self.eat("-") { -1 } else { 1 };
        let kind = match self.token(0).kind {
            TokenKind::Float(value) => ExprKind::Float(value * f64::from(sign)),
            TokenKind::Duration(ms) => ExprKind::Duration(ms * i64::from(sign)),
            TokenKind::Integer(digits) => {
                let value = i64::try_from(i128::from(digits) * i128::from(sign));
                let error = || Diagnostic::new(Code::BadNumber, start, "this number is too large");
                ExprKind::Integer(value.map_err(|_| self.report(error()))?)
            }
            _ => return Err(self.expected("a number")),
        };
        Ok(Expr { kind, span: start.to(self.bump()) })
    }

    fn primary(&mut self) -> Parse<Expr> {
        let start = self.span();
        if self.is_number(0) || self.peek(0) == "-" {
            return self.number();
        }
        if let TokenKind::Text(text) = &self.token(0).kind {
            return Ok(Expr { kind: ExprKind::Text(text.clone()), span: self.bump() });
        }
        let kind = match self.peek(0) {
            "(" => return self.enclosed(Bracket::Round, Self::expr),
            "[" => return self.list(),
            "{" if self.records => self.record(None)?,
            _ => {
                let name = self.name("a value")?;
                match (name.text.as_str(), self.peek(0)) {
                    ("true", _) => ExprKind::Boolean(true),
                    ("false", _) => ExprKind::Boolean(false),
                    ("null", _) => ExprKind::Null,
                    (_, "(") => ExprKind::Call(name, self.args()?),
                    (_, "{") if self.records => self.record(Some(name))?,
                    _ => ExprKind::Name(name),
                }
            }
        };
        self.node(kind, start)
    }

    /// `[a, b]`, or an error node if any of it is at fault.
    pub(super) fn list(&mut self) -> Parse<Expr> {
        let (start, mut items) = (self.span(), Vec::new());
        let broken = self.group(&LIST, |p| p.expr().map(|item| items.push(item)))?;
        let kind = if broken { ExprKind::Error } else { ExprKind::List(items) };
        Ok(Expr { kind, span: self.since(start) })
    }

    /// `(a, name: b)`. A fault fails them all, as their number is then unknown.
    pub(super) fn args(&mut self) -> Parse<Vec<Arg>> {
        let mut args = Vec::new();
        let broken = self.group(&ARGS, |p| {
            let name = if p.is_field(0) { Some(p.label("a name")?) } else { None };
            p.action().map(|value| args.push(Arg { name, value }))
        })?;
        if broken { Err(super::Reported) } else { Ok(args) }
    }

    fn record(&mut self, ty: Option<Name>) -> Parse<ExprKind> {
        let mut fields = Vec::new();
        let broken = self.group(&RECORD, |p| {
            let name = p.word("the name of a field")?;
            let value = if p.eat(":") {
                p.expr()?
            } else if p.is_word(0) || matches!(p.peek(0), "," | "}") {
                Expr { span: name.span, kind: ExprKind::Name(name.clone()) }
            } else {
                return Err(p.expected("`:`"));
            };
            fields.push((name, value));
            Ok(())
        })?;
        Ok(if broken { ExprKind::Error } else { ExprKind::Record(ty, fields) })
    }
}
