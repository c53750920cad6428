//! Rust tokens in; types, static IR and flow functions out.
//!
//! Users call `axon::axon!` and `axon::include_axon!`. Those pass `$crate` as the first token, so
//! generated code finds the `axon` crate under any name.

mod files;
mod generate;
mod names;
mod places;
mod report;
#[cfg(test)]
mod tests;
mod transcript;

use axon_core::Compilation;
use axon_core::diagnostic::Code;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::LitStr;

use crate::files::Files;
use crate::places::Places;
use crate::transcript::Transcript;

/// Expands `axon!`.
#[doc(hidden)]
#[proc_macro]
pub fn inline(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let (krate, program) = split_crate(input.into());
    let (transcript, mut files) = (Transcript::of(program), Files::beside_manifest());
    let compilation = transcript.compile(&mut files);
    expand(&krate, compilation, &Places::Inline(transcript), &files).into()
}

/// Expands `include_axon!`.
#[doc(hidden)]
#[proc_macro]
pub fn include(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let (krate, argument) = split_crate(input.into());
    include_file(&krate, argument).unwrap_or_else(|error| error).into()
}

fn split_crate(input: TokenStream) -> (TokenStream, TokenStream) {
    let mut tokens = input.into_iter();
    (tokens.next().into_iter().collect(), tokens.collect())
}

fn include_file(krate: &TokenStream, argument: TokenStream) -> Result<TokenStream, TokenStream> {
    let unreadable = |span: Span, why: &str| report::lone_error(Code::UnreadableFile, span, why);
    let literal: LitStr = syn::parse2(argument).map_err(|error| {
        unreadable(error.span(), "expected one string literal, such as \"flows/main.axon\"")
    })?;
    let (name, mut files) = (literal.value(), Files::beside_manifest());
    let text = axon_core::Loader::read(&mut files, name.as_ref()).map_err(|why| {
        let message = format!("cannot read `{name}`, relative to the crate's Cargo.toml: {why}");
        unreadable(literal.span(), &message)
    })?;
    let compilation = axon_core::compile(&name, &text, &mut files);
    Ok(expand(krate, compilation, &Places::Included(literal.span()), &files))
}

/// The items come even with errors, so that the rest of the user's crate still resolves.
fn expand(
    krate: &TokenStream,
    mut compilation: Compilation,
    places: &Places,
    files: &Files,
) -> TokenStream {
    let (items, collisions) = generate::items(krate, &compilation, places);
    compilation.diagnostics.extend(collisions);
    let (reports, tracking) = (report::all(&compilation, places), files.tracking());
    quote!(#reports #tracking #items)
}
