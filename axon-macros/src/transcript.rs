//! An inline program, spelled out token by token for the compiler's lexer.
//!
//! A table leads from the bytes of that text back to rustc's tokens. Layout is not kept: each token
//! has a line of its own, apart from punctuation that rustc says is joined.

use std::iter::Peekable;
use std::ops::Range;

use axon_core::diagnostic::{Code, Diagnostic};
use axon_core::source::{self, FileId};
use axon_core::syntax::doc_text;
use axon_core::{Compilation, Loader};
use proc_macro2::token_stream::IntoIter;
use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use syn::LitStr;

/// One of rustc's tokens, and where the text has it.
pub struct Spelled {
    bytes: Range<usize>,
    pub span: Span,
    pub ident: Option<Ident>,
}

#[derive(Default)]
pub struct Transcript {
    text: String,
    tokens: Vec<Spelled>,
    faults: Vec<Diagnostic>,
}

type Tokens = Peekable<IntoIter>;

impl Transcript {
    pub fn of(program: TokenStream) -> Self {
        let mut transcript = Self::default();
        // No recursion: it is for the parser to refuse deep nesting.
        let mut open = vec![(program.into_iter().peekable(), None)];
        while let Some((tokens, closer)) = open.last_mut() {
            match tokens.next() {
                Some(TokenTree::Group(group)) => {
                    let closer = brackets(&group).map(|(opener, closer)| {
                        transcript.push(opener, group.span_open(), None);
                        (closer, group.span_close())
                    });
                    open.push((group.stream().into_iter().peekable(), closer));
                }
                Some(TokenTree::Ident(ident)) => {
                    // `$crate` comes from a macro of the user's. Paths are made from the `Ident`.
                    let word = ident.to_string();
                    transcript.push(word.trim_start_matches('$'), ident.span(), Some(ident));
                }
                Some(TokenTree::Literal(literal)) => {
                    transcript.push(&literal.to_string(), literal.span(), None);
                }
                Some(TokenTree::Punct(hash)) if hash.as_char() == '#' => {
                    transcript.hash(hash.span(), tokens);
                }
                Some(TokenTree::Punct(punct)) => {
                    transcript.push(&punct.to_string(), punct.span(), None);
                    if punct.spacing() == Spacing::Joint {
                        transcript.text.pop();
                    }
                }
                None => {
                    if let Some((closer, span)) = *closer {
                        transcript.push(closer, span, None);
                    }
                    open.pop();
                }
            }
        }
        transcript
    }

    pub fn compile(&self, loader: &mut dyn Loader) -> Compilation {
        let mut compilation = axon_core::compile("axon!", &self.text, loader);
        compilation.diagnostics.splice(..0, self.faults.iter().cloned());
        compilation
    }

    /// The first and the last token that a span of the text touches.
    pub fn ends(&self, span: source::Span) -> Option<(&Spelled, &Spelled)> {
        let bytes = span.range();
        let first = self.tokens.partition_point(|token| token.bytes.start <= bytes.start);
        let last = self.tokens.partition_point(|token| token.bytes.start < bytes.end).max(first);
        Some((&self.tokens[first.checked_sub(1)?], &self.tokens[last - 1]))
    }

    /// The first use of a word after an `import`.
    pub fn imported(&self, word: &str) -> Option<Span> {
        let is = |token: &Spelled, word: &str| self.text[token.bytes.clone()] == *word;
        let mut imports = self.tokens.iter().skip_while(|token| !is(token, "import"));
        imports.find(|token| is(token, word)).map(|token| token.span)
    }

    fn push(&mut self, spelling: &str, span: Span, ident: Option<Ident>) {
        let bytes = self.text.len()..self.text.len() + spelling.len();
        self.tokens.push(Spelled { bytes, span, ident });
        self.text.extend([spelling, "\n"]);
    }

    /// A doc comment, which arrives as `#[doc = "…"]`; another attribute; or a `#` comment.
    fn hash(&mut self, hash: Span, tokens: &mut Tokens) {
        let bang = tokens.next_if(|next| matches!(next, TokenTree::Punct(p) if p.as_char() == '!'));
        let square = |next: &TokenTree| matches!(next, TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket);
        let Some(TokenTree::Group(attribute)) = tokens.peek().filter(|next| square(next)) else {
            return self.hash_comment(hash, tokens);
        };
        match (doc_comment(attribute), bang) {
            (Some(doc), None) => {
                doc.split('\n').for_each(|line| self.push(&format!("/// {line}"), hash, None));
            }
            // `//!` is a plain comment, as in a file.
            (Some(_), Some(_)) => {}
            // The lexer refuses every other attribute on an item, whatever it holds.
            (None, None) => self.push("#[attribute]", attribute.span(), None),
            (None, Some(_)) => {
                self.push("#!", hash, None);
                self.text.pop();
                return;
            }
        }
        tokens.next();
    }

    /// Reports it, and leaves its words out so that they give no more errors.
    fn hash_comment(&mut self, hash: Span, tokens: &mut Tokens) {
        let here = source::Span::new(FileId(0), self.text.len()..self.text.len() + 1);
        self.push("#", hash, None);
        let fault = Diagnostic::new(Code::HashComment, here, "`#` starts a comment only in a file");
        self.faults.push(fault.help("write `//`"));
        while tokens.next_if(|next| line(next.span()) == line(hash)).is_some() {}
    }
}

/// The line of a token in its Rust file. Only the compiler knows it.
pub fn line(span: Span) -> Option<usize> {
    proc_macro::is_available().then(|| span.unwrap().line())
}

/// An invisible group, which a `macro_rules!` fragment arrives in, has none.
fn brackets(group: &Group) -> Option<(&'static str, &'static str)> {
    match group.delimiter() {
        Delimiter::Brace => Some(("{", "}")),
        Delimiter::Parenthesis => Some(("(", ")")),
        Delimiter::Bracket => Some(("[", "]")),
        Delimiter::None => None,
    }
}

fn doc_comment(attribute: &Group) -> Option<String> {
    let parse = |input: syn::parse::ParseStream<'_>| {
        let (name, _, text): (Ident, syn::Token![=], LitStr) =
            (input.parse()?, input.parse()?, input.parse()?);
        Ok((name == "doc").then(|| doc_text(&text.value())))
    };
    syn::parse::Parser::parse2(parse, attribute.stream()).ok().flatten()
}
