//! A checked program as Rust items.
//!
//! Every path in generated code is absolute, since the user's module may give any name a meaning of
//! its own. Helpers that need a name take it from a declaration, so two blocks can share a module.

mod flows;
mod literal;
mod natives;
mod paths;
mod shared;
mod types;

use axon_core::Compilation;
use axon_core::diagnostic::Diagnostic;
use axon_core::ir::{Program, Type, TypeId};
use axon_core::outline::{Outline, TypeOutline};
use axon_core::source::{self, SourceMap};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::names::{Namespace, ident};
use crate::places::Places;

/// The program's items, and the faults of names that have no Rust form of their own.
pub fn items(
    krate: &TokenStream,
    Compilation { program, outline, sources, .. }: &Compilation,
    places: &Places,
) -> (TokenStream, Vec<Diagnostic>) {
    let generator = Generator { krate, program, outline, sources, places };
    let (mut values, mut faults) = (Namespace::default(), Vec::new());
    let mut items = generator.types(&mut values, &mut faults);
    items.extend(generator.shared_type_checks());
    items.extend(generator.flows(&mut values, &mut faults));
    (generator.in_module(items), faults)
}

struct Generator<'a> {
    /// The path of the `axon` crate.
    krate: &'a TokenStream,
    program: &'a Program,
    outline: &'a Outline,
    sources: &'a SourceMap,
    places: &'a Places,
}

impl Generator<'_> {
    fn all_types(&self) -> impl Iterator<Item = (TypeId, &Type, &TypeOutline)> {
        let types = (0..).zip(self.program.types.iter().zip(&self.outline.types));
        types.map(|(id, (ty, outline))| (TypeId(id), ty, outline))
    }

    /// Declares the Rust name of something that AXON calls `owner`.
    fn declare(
        &self,
        namespace: &mut Namespace,
        (wanted, owner): (&str, &str),
        place: Option<source::Span>,
        faults: &mut Vec<Diagnostic>,
    ) -> Ident {
        let (name, fault) = namespace.claim(wanted, owner, place.unwrap_or_default());
        // Two names that collide once collide in each of their forms.
        faults.extend(fault.filter(|new| faults.last().is_none_or(|last| last.span != new.span)));
        ident(&name, self.places.declaration(place))
    }

    fn in_module(&self, items: TokenStream) -> TokenStream {
        let Some(module) = &self.outline.module else { return items };
        let name = ident(&module.text, self.places.declaration(Some(module.span)));
        quote! {
            /// Types and flows from AXON.
            pub mod #name {
                use super::*;
                #items
            }
        }
    }
}

/// The user's doc comment, or else a plain one for `#![deny(missing_docs)]`.
fn doc(written: &str, otherwise: std::fmt::Arguments<'_>) -> TokenStream {
    let text = if written.is_empty() { &otherwise.to_string() } else { written };
    quote!(#[doc = #text])
}
