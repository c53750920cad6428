//! The compiler's diagnostics as rustc's.

use axon_core::Compilation;
use axon_core::diagnostic::{Code, Diagnostic, Label};
use axon_core::source::SourceMap;
use proc_macro_error3::{Diagnostic as RustError, DiagnosticExt, Level};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use crate::places::Places;
use crate::transcript::line;

/// One error or warning for each diagnostic.
pub fn all(compilation: &Compilation, places: &Places) -> TokenStream {
    compilation.diagnostics.iter().map(|found| one(found, &compilation.sources, places)).collect()
}

/// An error that has no program to point into.
pub fn lone_error(code: Code, span: Span, message: &str) -> TokenStream {
    RustError::spanned(span, Level::Error, heading(code, message)).into_token_stream()
}

/// The prefix tells AXON's codes from rustc's, which look the same.
pub fn heading(code: Code, message: &str) -> String {
    format!("axon[{code}]: {message}")
}

fn one(found: &Diagnostic, sources: &SourceMap, places: &Places) -> TokenStream {
    let mut lines = vec![heading(found.code, &found.message)];
    if places.exact(found.span).is_none() {
        lines.push(sources.excerpt(found.span, "").trim_end().to_owned());
    }
    lines.extend(found.labels.iter().map(|label| note(label, sources, places)));
    lines.extend(found.help.iter().map(|help| format!("help: {help}")));
    let (message, place) = (lines.join("\n"), places.nearest(found.span, sources));
    if found.is_error() {
        return RustError::spanned_range(place, Level::Error, message).into_token_stream();
    }
    // On stable Rust, a macro can warn only by using something deprecated.
    let (declared, used) = (Ident::new("AXON", Span::call_site()), Ident::new("AXON", place.first));
    quote! {
        const _: () = {
            #[deprecated(note = #message)]
            const #declared: () = ();
            #used
        };
    }
}

/// One error can have only one span, so other places are told in words.
fn note(Label { span, message }: &Label, sources: &SourceMap, places: &Places) -> String {
    match places.exact(*span).map(|range| line(range.first)) {
        Some(Some(line)) => format!("note: line {line}: {message}"),
        Some(None) => format!("note: {message}"),
        None => sources.excerpt(*span, message).trim_end().to_owned(),
    }
}
