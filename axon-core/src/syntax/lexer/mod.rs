//! Text → tokens. Apart from `#` comments, whatever lexes here is also valid Rust tokens.

mod number;
mod string;

use unicode_ident::{is_xid_continue, is_xid_start};

use super::{Lexed, MAX_ERRORS, MAX_SOURCE_BYTES, SYMBOLS, Token, TokenKind, too_many_errors};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, LINE_ENDS, Span, bom_length};

/// Splits a text into tokens. A text past a limit gives only its diagnostics.
pub fn lex(file: FileId, text: &str) -> Lexed {
    let mut lexer = Lexer { file, text, at: bom_length(text), out: Lexed::default() };
    if text.len() > MAX_SOURCE_BYTES {
        let (size, limit) = (text.len(), MAX_SOURCE_BYTES >> 20);
        let message = format!("the source has {size} bytes, and the limit is {limit} MiB");
        let error = lexer.error(Code::SourceTooLarge, lexer.at, message);
        lexer.report(error.help("split it into files that import each other"));
    } else {
        lexer.all();
    }
    lexer.push(TokenKind::End, lexer.at);
    lexer.out
}

/// The text of a doc comment without its margin, from what stands between its delimiters.
pub fn doc_text(inside: &str) -> String {
    let inside = inside.replace("\r\n", "\n");
    if !inside.contains(LINE_ENDS) {
        return inside.strip_prefix(' ').unwrap_or(&inside).trim_end().to_owned();
    }
    let lines = inside.trim().split(LINE_ENDS).map(str::trim);
    let lines = lines.map(|line| line.strip_prefix('*').map_or(line, str::trim_start));
    lines.collect::<Vec<_>>().join("\n")
}

fn starts_word(c: char) -> bool {
    c == '_' || is_xid_start(c)
}

/// White space as Rust has it.
fn is_space(c: char) -> bool {
    matches!(c, '\t'..='\r' | ' ' | '\u{85}' | '\u{200e}' | '\u{200f}' | '\u{2028}' | '\u{2029}')
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    out: Lexed,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn eat_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let eaten = &rest[..rest.find(|c| !keep(c)).unwrap_or(rest.len())];
        self.at += eaten.len();
        eaten
    }

    fn eat_line(&mut self) -> &'a str {
        self.eat_while(|c| !LINE_ENDS.contains(&c))
    }

    fn span(&self, start: usize) -> Span {
        Span::new(self.file, start..self.at)
    }

    fn push(&mut self, kind: TokenKind, start: usize) {
        self.out.tokens.push(Token { kind, span: self.span(start) });
    }

    fn error(&self, code: Code, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(code, self.span(start), message)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.out.diagnostics.len() < MAX_ERRORS {
            self.out.diagnostics.push(diagnostic);
        }
    }

    fn all(&mut self) {
        loop {
            self.eat_while(is_space);
            let start = self.at;
            let Some(first) = self.rest().chars().next() else { return };
            if self.out.diagnostics.len() >= MAX_ERRORS {
                self.out.tokens.clear();
                return self.out.diagnostics.push(too_many_errors(self.span(start)));
            }
            match self.token(first) {
                Ok(Some(kind)) => self.push(kind, start),
                Ok(None) => {}
                Err(diagnostic) => {
                    self.report(*diagnostic);
                    self.push(TokenKind::Error, start);
                }
            }
        }
    }

    /// Reads a token, or something that leaves none.
    fn token(&mut self, first: char) -> Result<Option<TokenKind>, Box<Diagnostic>> {
        let rest = self.rest();
        let kind = match first {
            '/' if rest.starts_with("//") => return Ok(self.line_comment()),
            '/' if rest.starts_with("/*") => return self.block_comment(),
            '#' if !rest.starts_with("#![") => return Ok(self.hash()),
            '"' => self.string()?,
            'r' if rest[1..].trim_start_matches('#').starts_with('"') => self.raw_string()?,
            '0'..='9' => self.number()?,
            _ if starts_word(first) => {
                if rest.strip_prefix("r#").is_some_and(|word| word.starts_with(starts_word)) {
                    self.eat("r#");
                }
                TokenKind::Word(self.eat_while(is_xid_continue).to_owned())
            }
            _ => match SYMBOLS.iter().find(|symbol| self.eat(symbol)) {
                Some(symbol) => TokenKind::Symbol(symbol),
                None => return self.unknown(first),
            },
        };
        Ok(Some(kind))
    }

    fn comment(&mut self, start: usize, doc: Option<&str>) -> Option<TokenKind> {
        if doc.is_none() {
            self.out.comments.push(self.span(start));
        }
        doc.map(|doc| TokenKind::Doc(doc_text(doc)))
    }

    fn line_comment(&mut self) -> Option<TokenKind> {
        let start = self.at;
        let doc = self.eat_line().strip_prefix("///").filter(|doc| !doc.starts_with('/'));
        self.comment(start, doc)
    }

    /// Block comments nest, as they do for rustc.
    fn block_comment(&mut self) -> Result<Option<TokenKind>, Box<Diagnostic>> {
        let (start, mut depth) = (self.at, 0_usize);
        loop {
            if self.eat("/*") {
                depth += 1;
            } else if self.eat("*/") {
                depth -= 1;
            } else if let Some(c) = self.rest().chars().next() {
                self.at += c.len_utf8();
            } else {
                let opening = Span::new(self.file, start..start + 2);
                let error = Diagnostic::new(Code::Unterminated, opening, "this comment never ends");
                return Err(error
                    .help("close it with `*/`; each `/*` inside needs its own")
                    .into());
            }
            if depth == 0 {
                let inside = &self.text[start + 2..self.at - 2];
                let doc = inside.strip_prefix('*');
                let doc = doc.filter(|doc| !doc.is_empty() && !doc.starts_with('*'));
                return Ok(self.comment(start, doc));
            }
        }
    }

    /// A `#` comment. One that looks like a Rust attribute is refused, as it would do nothing.
    fn hash(&mut self) -> Option<TokenKind> {
        let start = self.at;
        if !self.rest().strip_prefix("#[").is_some_and(|name| name.starts_with(starts_word)) {
            self.eat_line();
            return self.comment(start, None);
        }
        self.eat_while(|c| c != ']' && !LINE_ENDS.contains(&c));
        self.eat("]");
        let error = self.error(Code::Misplaced, start, "AXON has no attributes on items");
        self.report(error.help("to silence a warning, start the program with `#![allow(CODE)]`"));
        None
    }

    fn unknown(&mut self, first: char) -> Result<Option<TokenKind>, Box<Diagnostic>> {
        let start = self.at;
        self.at += first.len_utf8();
        let code = format!("U+{:04X}", u32::from(first));
        let invisible = |c: char| {
            c.is_whitespace() || c.is_control() || matches!(c, '\u{200b}'..='\u{200d}' | '\u{feff}')
        };
        if invisible(first) {
            self.eat_while(|c| invisible(c) && !is_space(c));
            let message = format!("invisible character {code}");
            let error = self.error(Code::UnknownCharacter, start, message);
            self.report(error.help("write a plain space").fix(self.span(start), " "));
            return Ok(None);
        }
        let closers: &[char] = match first {
            '“' | '”' | '„' => &['”', '“', '"'],
            '‘' | '’' => &['’'],
            '\'' => &['\''],
            '`' => &['`'],
            _ => &[],
        };
        if !closers.is_empty() {
            let after = self.at;
            self.eat_while(|c| !closers.contains(&c) && !LINE_ENDS.contains(&c));
            match self.rest().chars().next().filter(|c| closers.contains(c)) {
                Some(closer) => self.at += closer.len_utf8(),
                None => self.at = after,
            }
            let message = format!("a string takes straight double quotes, not {first}");
            return Err(self.error(Code::UnknownCharacter, start, message).into());
        }
        self.eat_while(|c| c == first);
        let message = format!("`{first}` ({code}) is no part of AXON");
        Err(self.error(Code::UnknownCharacter, start, message).into())
    }
}
