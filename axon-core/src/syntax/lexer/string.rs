//! Strings: Rust's, with interpolation.

use std::mem::take;

use unicode_ident::is_xid_continue;

use super::{Lexer, starts_word};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{LINE_ENDS, Span};
use crate::syntax::ast::{Expr, ExprKind, Name, Text, TextPart};
use crate::syntax::{MAX_EXPR_HEIGHT, TokenKind};

fn literal(text: String) -> Option<TextPart> {
    (!text.is_empty()).then_some(TextPart::Literal(text))
}

impl Lexer<'_> {
    pub(super) fn raw_string(&mut self) -> Result<TokenKind, Box<Diagnostic>> {
        let start = self.at;
        self.eat("r");
        let closer = format!("\"{}", self.eat_while(|c| c == '#'));
        self.eat("\"");
        let Some((inside, _)) = self.rest().split_once(&closer) else {
            return Err(self.unterminated(start, &closer));
        };
        self.at += inside.len() + closer.len();
        let parts = literal(inside.replace("\r\n", "\n").replace('\r', "\n")).into_iter().collect();
        Ok(TokenKind::Text(Text { parts, span: self.span(start) }))
    }

    pub(super) fn string(&mut self) -> Result<TokenKind, Box<Diagnostic>> {
        let start = self.at;
        self.eat("\"");
        let Some(end) = self.closing_quote() else { return Err(self.unterminated(start, "\"")) };
        let (mut parts, mut words) = (Vec::new(), String::new());
        while self.at < end {
            words += self.eat_while(|c| !matches!(c, '"' | '\\' | '\r' | '$' | '{'));
            let here = self.at;
            if self.eat("\r\n") || self.eat("\r") {
                words.push('\n');
            } else if self.eat("\\") {
                words.extend(self.escape(here));
            } else if self.eat("${") || self.eat("{{") {
                parts.extend(literal(take(&mut words)));
                parts.push(TextPart::Insert(self.interpolation(here)));
            } else if self.eat("$") || self.eat("{") {
                words += &self.text[here..self.at];
            }
        }
        self.eat("\"");
        parts.extend(literal(words));
        Ok(TokenKind::Text(Text { parts, span: self.span(start) }))
    }

    /// Where the string ends. A quote on a later line with a word stuck to it opens another string.
    fn closing_quote(&self) -> Option<usize> {
        let (rest, mut escaped) = (self.rest(), false);
        let length = rest.bytes().position(|byte| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        })?;
        let opens_another = rest[..length].contains(LINE_ENDS)
            && rest[length + 1..].starts_with(|c| is_xid_continue(c) || c == '$');
        (!opens_another).then_some(self.at + length)
    }

    /// Gives up the rest of the line, but for braces that seem to close blocks.
    fn unterminated(&mut self, start: usize, closer: &str) -> Box<Diagnostic> {
        let line = self.eat_line();
        self.at -= line.len() - line.trim_end().trim_end_matches(" }").len();
        let error = self.error(Code::Unterminated, start, "this string never ends");
        error.help(format!("close it with `{closer}`")).into()
    }

    /// What follows a backslash. It never reads past a quote that it does not escape.
    fn escape(&mut self, start: usize) -> Option<char> {
        let first = self.rest().chars().next()?;
        self.at += first.len_utf8();
        let escaped = match first {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            '0' => Some('\0'),
            '\\' | '"' | '\'' => Some(first),
            '\n' | '\r' => {
                self.eat_while(|c| matches!(c, ' ' | '\t' | '\n' | '\r'));
                return None;
            }
            'x' => self.ascii_escape(),
            'u' if self.eat("{") => {
                let digits = self.eat_while(|c| c.is_ascii_hexdigit() || c == '_').replace('_', "");
                let code = u32::from_str_radix(&digits, 16).ok().filter(|_| self.eat("}"));
                code.and_then(char::from_u32)
            }
            _ => None,
        };
        if escaped.is_none() {
            let message = format!("`{}` is not an escape", &self.text[start..self.at]);
            let error = self.error(Code::BadEscape, start, message);
            self.report(error.help(r#"write `\\` for a backslash, or use a raw string: r"…""#));
        }
        escaped
    }

    fn ascii_escape(&mut self) -> Option<char> {
        let digits = self.rest().get(..2).filter(|d| d.bytes().all(|b| b.is_ascii_hexdigit()))?;
        self.at += digits.len();
        u8::from_str_radix(digits, 16).ok().filter(u8::is_ascii).map(char::from)
    }

    /// What follows `${` or `{{`.
    fn interpolation(&mut self, start: usize) -> Expr {
        let opener = &self.text[start..self.at];
        let closer = if opener == "${" { "}" } else { "}}" };
        self.eat_while(|c| c == ' ');
        let path = self.path();
        self.eat_while(|c| c == ' ');
        path.filter(|_| self.eat(closer)).unwrap_or_else(|| {
            let message = format!("expected a path such as `Step.output`, then `{closer}`");
            let help = format!(r#"for a plain `{opener}`, use a raw string: r"…""#);
            self.report(self.error(Code::BadInterpolation, start, message).help(help));
            self.eat_while(|c| c == '{');
            Expr { kind: ExprKind::Error, span: self.span(start) }
        })
    }

    fn path(&mut self) -> Option<Expr> {
        let start = self.at;
        let mut kind = ExprKind::Name(self.name()?);
        for _ in 0..MAX_EXPR_HEIGHT {
            let path = Box::new(Expr { kind, span: self.span(start) });
            kind = if self.eat(".") {
                ExprKind::Field(path, self.name()?)
            } else if self.eat("[") {
                let digits = self.at;
                let kind = ExprKind::Integer(self.eat_while(|c| c.is_ascii_digit()).parse().ok()?);
                let index = Box::new(Expr { kind, span: self.span(digits) });
                self.eat("]").then_some(ExprKind::Index(path, index))?
            } else {
                return Some(*path);
            };
        }
        None
    }

    fn name(&mut self) -> Option<Name> {
        let start = self.at;
        self.rest().starts_with(starts_word).then(|| {
            let text = self.eat_while(is_xid_continue).to_owned();
            Name { text, span: Span::new(self.file, start..self.at) }
        })
    }
}
