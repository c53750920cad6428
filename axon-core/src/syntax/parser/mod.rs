//! Tokens → syntax tree.
//!
//! The parser looks only at tokens, never at lines, so a program gives the same diagnostics inline
//! and in a file. After a fault it goes on at the next field, statement or declaration.

mod clause;
mod declaration;
mod expr;
mod fields;
mod keywords;
mod recovery;
mod statement;
mod types;

use self::recovery::Brackets;
use super::ast::{File, Name};
use super::{Lexed, MAX_ERRORS, MAX_NESTING, Parsed, Token, TokenKind, too_many_errors};
use crate::diagnostic::{CURSOR, Code, Diagnostic};
use crate::source::Span;

/// Builds the syntax tree, whatever its faults: `parse(lex(file, text))`.
pub fn parse(lexed: Lexed) -> Parsed {
    let mut parser = Parser::new(lexed);
    let mut file = parser.file();
    let Parser { mut diagnostics, docs, .. } = parser;
    // A skipped item leaves its doc comment behind, which is no second fault.
    if diagnostics.is_empty() {
        diagnostics.extend(docs.into_iter().filter_map(|(_, doc)| doc).take(MAX_ERRORS).map(
            |(_, span)| {
                Diagnostic::new(Code::StrayDoc, span, "this doc comment describes nothing")
                    .help("`///` describes a declaration, field or variant; write `//` for a note")
            },
        ));
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    if let Some(first_dropped) = diagnostics.get(MAX_ERRORS) {
        let refusal = too_many_errors(first_dropped.span);
        diagnostics.splice(MAX_ERRORS.., [refusal]);
        file = File::default();
    }
    Parsed { file, diagnostics }
}

/// Proof that a fault has been reported.
#[derive(Debug, Clone, Copy)]
struct Reported;

type Parse<T> = Result<T, Reported>;

/// The index of a token, and the doc comment before it until something takes that.
type Doc = (usize, Option<(String, Span)>);

struct Parser {
    /// Without doc comments; the last is `End`.
    tokens: Vec<Token>,
    at: usize,
    docs: Vec<Doc>,
    diagnostics: Vec<Diagnostic>,
    /// Where the parser stood at its last report. A second one there would be the same fault.
    reported_at: Option<usize>,
    brackets: Brackets,
    /// Whether a bracket had no partner when this declaration began. Its first fault may then be
    /// the cause of all that follow.
    unbalanced: bool,
    /// Whether this declaration has had a fault.
    faulty: bool,
    depth: usize,
    /// Whether this declaration has already been refused as too deep.
    too_deep: bool,
    /// The height of the tallest part of the expression in hand.
    height: usize,
    /// Whether `Name {` starts a record. It does not where a block may follow.
    records: bool,
}

impl Parser {
    fn new(Lexed { tokens: with_docs, diagnostics, .. }: Lexed) -> Self {
        let (mut tokens, mut docs) = (Vec::with_capacity(with_docs.len()), Vec::<Doc>::new());
        for Token { kind, span } in with_docs {
            match (kind, docs.last_mut()) {
                (TokenKind::Doc(line), Some((next, Some((text, whole)))))
                    if *next == tokens.len() =>
                {
                    text.extend(["\n", &line]);
                    *whole = span.to(*whole);
                }
                (TokenKind::Doc(line), _) => docs.push((tokens.len(), Some((line, span)))),
                (kind, _) => tokens.push(Token { kind, span }),
            }
        }
        if tokens.last().is_none_or(|last| last.kind != TokenKind::End) {
            tokens.push(Token { kind: TokenKind::End, span: Span::default() });
        }
        let swallowed = diagnostics.iter().any(|fault| fault.code == Code::Unterminated);
        let brackets = Brackets::new(&tokens, swallowed);
        Self {
            unbalanced: brackets.unbalanced(),
            faulty: false,
            brackets,
            tokens,
            at: 0,
            docs,
            diagnostics,
            reported_at: None,
            depth: 0,
            too_deep: false,
            height: 0,
            records: true,
        }
    }

    fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> &Token {
        &self.tokens[self.at.saturating_sub(1)]
    }

    /// The word or symbol so many tokens ahead; empty for any other token.
    fn peek(&self, ahead: usize) -> &str {
        self.token(ahead).kind.spelling()
    }

    fn is_word(&self, ahead: usize) -> bool {
        matches!(self.token(ahead).kind, TokenKind::Word(_))
    }

    /// Whether `word :` stands so many tokens ahead.
    fn is_field(&self, ahead: usize) -> bool {
        self.is_word(ahead) && self.peek(ahead + 1) == ":"
    }

    /// The word here, unless it is the name of a field; else empty.
    fn keyword(&self) -> &str {
        if self.is_word(0) && !self.is_field(0) { self.peek(0) } else { "" }
    }

    fn at_end(&self) -> bool {
        self.token(0).kind == TokenKind::End
    }

    fn span(&self) -> Span {
        self.token(0).span
    }

    /// From a start to the last token read.
    fn since(&self, start: Span) -> Span {
        Span { end: self.previous().span.end.max(start.end), ..start }
    }

    fn bump(&mut self) -> Span {
        let span = self.span();
        self.at += usize::from(!self.at_end());
        span
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek(0) == text;
        self.at += usize::from(found);
        found
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.eat(keyword)
    }

    fn expect(&mut self, text: &str) -> Parse<()> {
        self.offer(text)?;
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Stops at the [`CURSOR`], if it is here, to say that this keyword must come next.
    fn offer(&mut self, keyword: &str) -> Parse<()> {
        if self.peek(0) != CURSOR || !keyword.starts_with(char::is_alphabetic) {
            return Ok(());
        }
        Err(self.report(self.unexpected(keyword).suggest(CURSOR, [keyword])))
    }

    /// The word so many tokens ahead.
    fn name_ahead(&self, ahead: usize) -> Option<Name> {
        let name = || Name { text: self.peek(ahead).to_owned(), span: self.token(ahead).span };
        self.is_word(ahead).then(name)
    }

    /// Any word.
    fn word(&mut self, what: &str) -> Parse<Name> {
        let name = self.name_ahead(0).ok_or_else(|| self.expected(what))?;
        self.bump();
        Ok(name)
    }

    /// A word that does not start the next field or statement.
    fn name(&mut self, what: &str) -> Parse<Name> {
        if self.at_next_item() { Err(self.missing(what)) } else { self.word(what) }
    }

    fn doc(&mut self) -> String {
        let found = self.docs.binary_search_by_key(&self.at, |(next, _)| *next);
        let doc = found.ok().and_then(|index| self.docs[index].1.take());
        doc.map(|(text, _)| text.trim().to_owned()).unwrap_or_default()
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        let lexer_did = [self.token(0), self.previous()].iter().any(|t| t.kind == TokenKind::Error);
        let follows = std::mem::replace(&mut self.faulty, true) && self.unbalanced;
        if !lexer_did && !follows && self.reported_at != Some(self.at) {
            self.diagnostics.push(diagnostic);
        }
        self.reported_at = Some(self.at);
        if self.diagnostics.len() > MAX_ERRORS {
            self.at = self.tokens.len() - 1;
        }
        Reported
    }

    /// "expected …, found …", on the token here.
    fn unexpected(&self, what: &str) -> Diagnostic {
        let found = match &self.token(0).kind {
            TokenKind::Word(_) | TokenKind::Symbol(_) => &format!("`{}`", self.peek(0)),
            TokenKind::Integer(_) | TokenKind::Float(_) => "a number",
            TokenKind::Duration(_) => "a duration",
            TokenKind::Text(_) => "a string",
            TokenKind::Doc(_) | TokenKind::Error | TokenKind::End => "the end of the program",
        };
        let span = if self.at_end() { self.previous().span } else { self.span() };
        Diagnostic::new(Code::Syntax, span, format!("expected {what}, found {found}"))
    }

    fn expected(&mut self, what: &str) -> Reported {
        self.report(self.unexpected(what))
    }

    /// Reports on the last token read, as the one here starts something else.
    fn missing(&mut self, what: &str) -> Reported {
        let Token { kind, span } = self.previous();
        let message = match kind.spelling() {
            "" => format!("expected {what} after this"),
            last => format!("expected {what} after `{last}`"),
        };
        self.report(Diagnostic::new(Code::Syntax, *span, message))
    }

    fn refuse_depth(&mut self, message: String) -> Reported {
        if std::mem::replace(&mut self.too_deep, true) {
            return Reported;
        }
        let help = "name a part with `let`, or move it to a flow of its own";
        self.report(Diagnostic::new(Code::TooDeep, self.span(), message).help(help))
    }

    /// Every recursion passes through here, which bounds the stack.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.refuse_depth(format!("nested more than {MAX_NESTING} levels deep")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
