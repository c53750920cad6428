//! From the compiler's spans to rustc's.

use std::path::Path;

use axon_core::source::{self, FileId, SourceMap};
use proc_macro_error3::SpanRange;
use proc_macro2::{Ident, Span};

use crate::transcript::{Spelled, Transcript};

/// Where the program stands in the user's Rust.
pub enum Places {
    Inline(Transcript),
    /// The path literal. Stable Rust has no spans into other files.
    Included(Span),
}

impl Places {
    fn tokens(&self, span: source::Span) -> Option<(&Spelled, &Spelled)> {
        match self {
            Self::Inline(transcript) if span.file == FileId(0) => transcript.ends(span),
            _ => None,
        }
    }

    /// The very tokens, if they are inline.
    pub fn exact(&self, span: source::Span) -> Option<SpanRange> {
        self.tokens(span).map(|(first, last)| SpanRange { first: first.span, last: last.span })
    }

    /// The identifier that the user wrote inline.
    pub fn ident(&self, span: source::Span) -> Option<&Ident> {
        self.tokens(span)?.0.ident.as_ref()
    }

    /// The very tokens, or else the token that brings their file in.
    pub fn nearest(&self, span: source::Span, sources: &SourceMap) -> SpanRange {
        self.exact(span).unwrap_or_else(|| {
            SpanRange::single_span(match self {
                Self::Included(literal) => *literal,
                Self::Inline(transcript) => (Path::new(sources[span.file].name()).file_stem())
                    .and_then(|stem| transcript.imported(stem.to_str()?))
                    .or_else(|| transcript.imported("import"))
                    .unwrap_or_else(Span::call_site),
            })
        })
    }

    /// The span of a generated name. An editor jumps to the declaration, while lints see the code
    /// of another crate's macro and leave it alone.
    pub fn declaration(&self, span: Option<source::Span>) -> Span {
        let place = match self {
            Self::Included(literal) => Some(*literal),
            Self::Inline(_) => span.and_then(|span| self.exact(span)).map(|range| range.first),
        };
        place.map_or_else(Span::call_site, |place| Span::call_site().located_at(place))
    }
}
