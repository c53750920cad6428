//! `name: value` entries, whatever their names.

use super::keywords::MODIFIERS;
use super::recovery::{Bracket, Group};
use super::{Parse, Parser, Reported};
use crate::diagnostic::{CURSOR, Code, Diagnostic, did_you_mean};
use crate::syntax::ast::{Field, Fields, Name, Value};

const FIELDS: Group = Group {
    bracket: Bracket::Curly,
    commas: false,
    starts: |p| p.is_field(0),
    outside: |p| p.at_declaration() || p.at_statement(),
};

impl Parser {
    /// `{ name: value … }`
    pub(super) fn fields(&mut self) -> Parse<Fields> {
        self.fields_in(Bracket::Curly)
    }

    pub(super) fn fields_in(&mut self, bracket: Bracket) -> Parse<Fields> {
        let mut items = Vec::new();
        let broken = self.group(&Group { bracket, ..FIELDS }, |p| p.field(&mut items, &[]))?;
        Ok(Fields { items, broken })
    }

    /// `name:`
    pub(super) fn label(&mut self, what: &str) -> Parse<Name> {
        if self.is_word(0) && !self.is_field(0) {
            return Err(self.no_colon());
        }
        let name = self.word(what)?;
        self.bump();
        Ok(name)
    }

    fn no_colon(&mut self) -> Reported {
        let message = format!("expected `:` after `{}`", self.peek(0));
        let error = Diagnostic::new(Code::Syntax, self.span(), message);
        self.report(if self.peek(1) == "=" { error.fix(self.token(1).span, ":") } else { error })
    }

    /// Adds the next field. `keywords` are the other words that may start an entry.
    pub(super) fn field(&mut self, fields: &mut Vec<Field>, keywords: &[&str]) -> Parse<()> {
        if !self.is_field(0) {
            return Err(self.not_a_field(fields, keywords));
        }
        let name = self.label("a field")?;
        self.field_value(name, fields)
    }

    fn not_a_field(&mut self, fields: &mut [Field], keywords: &[&str]) -> Reported {
        let word = self.peek(0);
        if word == CURSOR {
            return self.stray("a field", &[keywords]);
        }
        let trails = !self.is_word(0) || self.is_field(1) || matches!(self.peek(1), "}" | ",");
        if trails {
            // As in `tone: very formal`: the value before is not what its author meant.
            let last = fields.last_mut();
            let after_comma = self.previous().kind.spelling() == ",";
            let before = self.tokens[self.at.saturating_sub(1 + usize::from(after_comma))].span;
            let mut error = self.unexpected("a field");
            if let Some(last) = last.filter(|last| last.span.end == before.end) {
                last.value = Value::Expr(self.error_expr(last.value.span()));
                if after_comma && self.at_value() {
                    error = error.help(format!("a list takes brackets: `{}: [a, b]`", last.name));
                }
            }
            return self.report(error);
        }
        let is_keyword = self.at_unsupported() || self.at_any_keyword();
        if is_keyword || did_you_mean(word, keywords.iter().copied()).is_some() {
            return self.stray("a field", &[keywords]);
        }
        self.no_colon()
    }

    /// Adds a field with the value that follows, or with an error in its place.
    fn field_value(&mut self, name: Name, fields: &mut Vec<Field>) -> Parse<()> {
        let parsed = self.value();
        let outcome = parsed.as_ref().map(|_| ()).map_err(|reported| *reported);
        let value = parsed.unwrap_or_else(|_| Value::Expr(self.error_expr(name.span)));
        fields.push(Field { span: self.since(name.span), name, value });
        outcome
    }

    fn value(&mut self) -> Parse<Value> {
        let start = self.span();
        if self.is_word(0) && matches!(self.peek(1), "<" | "?") {
            self.ty().map(Value::Type)
        } else if self.peek(0) == "{" && self.records {
            let (params, broken) = self.params(Bracket::Curly)?;
            if broken { Err(Reported) } else { Ok(Value::Params(params, self.since(start))) }
        } else {
            self.action().map(Value::Expr)
        }
    }

    fn at_modifier(&self) -> bool {
        self.is_field(0) || MODIFIERS.contains(&self.peek(0))
    }

    /// What follows a flow's header or a `run`, up to where `ends` holds.
    pub(super) fn modifiers(&mut self, ends: fn(&Self) -> bool, expected: &str) -> Fields {
        let mut fields = Fields::default();
        while !ends(self) && !self.at_closer() {
            let start = self.at;
            let parsed = match self.name_ahead(0).filter(|_| self.at_modifier()) {
                Some(name) => {
                    self.bump();
                    self.eat(":");
                    self.before_block(|p| p.field_value(name, &mut fields.items))
                }
                None if self.eat(",") => Ok(()),
                None => {
                    let reported = self.stray(expected, &[MODIFIERS]);
                    // A misspelt modifier has a value, which is no second fault.
                    if self.near_modifier() {
                        self.bump();
                        _ = self.before_block(Self::expr);
                    }
                    Err(reported)
                }
            };
            if parsed.is_err() {
                fields.broken = true;
                self.recover(start, |p| ends(p) || p.at_modifier());
            }
        }
        fields
    }

    /// Whether a modifier starts here, or a word that is nearly one.
    pub(super) fn near_modifier(&self) -> bool {
        let near = || did_you_mean(self.peek(0), MODIFIERS.iter().copied());
        self.at_modifier() || self.peek(0) == "," || self.is_word(0) && near().is_some()
    }
}
