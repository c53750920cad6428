//! Tokens and comments as one sequence.

use std::borrow::Cow;

use crate::source::Span;
use crate::syntax::{Lexed, TokenKind};

/// A token or a comment.
pub struct Piece<'a> {
    /// As written, but with `\n` for each line end and no space at the end.
    pub text: Cow<'a, str>,
    pub kind: Kind,
    pub span: Span,
    /// The line ends between it and the piece before.
    pub newlines: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A symbol or a literal.
    Other,
    LineComment,
    BlockComment,
}

impl Piece<'_> {
    pub fn is_comment(&self) -> bool {
        matches!(self.kind, Kind::LineComment | Kind::BlockComment)
    }

    pub fn opens(&self) -> bool {
        matches!(&*self.text, "{" | "(" | "[")
    }

    pub fn closes(&self) -> bool {
        matches!(&*self.text, "}" | ")" | "]")
    }
}

pub fn pieces<'a>(text: &'a str, lexed: &Lexed) -> Vec<Piece<'a>> {
    let comment = |span: Span| {
        let is_block = text[span.range()].starts_with("/*");
        (span, if is_block { Kind::BlockComment } else { Kind::LineComment })
    };
    let tokens = lexed.tokens.iter().filter_map(|token| match token.kind {
        TokenKind::End => None,
        TokenKind::Doc(_) => Some(comment(token.span)),
        TokenKind::Word(_) => Some((token.span, Kind::Word)),
        _ => Some((token.span, Kind::Other)),
    });
    let mut spans: Vec<_> = tokens.chain(lexed.comments.iter().copied().map(comment)).collect();
    spans.sort_by_key(|(span, _)| span.start);

    let mut end = 0;
    let piece = |(span, kind): (Span, Kind)| {
        let newlines = with_newlines(&text[end..span.range().start]).matches('\n').count();
        end = span.range().end;
        Piece { text: with_newlines(text[span.range()].trim_end()), kind, span, newlines }
    };
    spans.into_iter().map(piece).collect()
}

fn with_newlines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}
