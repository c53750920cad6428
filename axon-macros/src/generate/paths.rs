//! How generated code names a type, or something of the user's.

use axon_core::ir::{TextKind, TypeId, TypeKind};
use axon_core::outline::TypeOrigin;
use axon_core::syntax::ast::{Name, RustPath};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::Generator;
use crate::names::{ident, type_name};

impl Generator<'_> {
    pub(super) fn rust_type(&self, id: TypeId) -> TokenStream {
        let (krate, ty, outline) =
            (self.krate, &self.program[id], &self.outline.types[id.0 as usize]);
        let name = || ident(&type_name(&ty.name), self.places.declaration(outline.name));
        let around = |wrapper: TokenStream, inner: &TypeId| {
            let inner = self.rust_type(*inner);
            quote!(#wrapper<#inner>)
        };
        if let Some(path) = &outline.extern_path {
            return self.user_path(path);
        }
        match (&outline.origin, &ty.kind) {
            (_, TypeKind::List(inner)) => around(quote!(::std::vec::Vec), inner),
            (_, TypeKind::Optional(inner)) => around(quote!(::core::option::Option), inner),
            (_, TypeKind::Uncertain(inner)) => around(quote!(#krate::Uncertain), inner),
            (TypeOrigin::BuiltIn, kind) => match kind {
                TypeKind::Text(TextKind::String) => quote!(::std::string::String),
                TypeKind::Integer(None) => quote!(::core::primitive::i64),
                TypeKind::Float(None) => quote!(::core::primitive::f64),
                TypeKind::Boolean => quote!(::core::primitive::bool),
                TypeKind::Duration => quote!(::core::time::Duration),
                _ => {
                    let name = name();
                    quote!(#krate::#name)
                }
            },
            (TypeOrigin::Imported { from: Some(module) }, _) => {
                let (module, span) = (self.user_path(module), self.end_of(module));
                let name = ident(&type_name(&ty.name), span);
                quote_spanned!(span=> #module::#name)
            }
            _ => name().into_token_stream(),
        }
    }

    /// The type inside any nest of `List`, `?` and `Uncertain`, and the number of `List`s.
    pub(super) fn innermost(&self, mut id: TypeId) -> (&TypeKind, usize) {
        let mut lists = 0;
        loop {
            match &self.program[id].kind {
                TypeKind::List(inner) => (id, lists) = (*inner, lists + 1),
                TypeKind::Optional(inner) | TypeKind::Uncertain(inner) => id = *inner,
                kind => return (kind, lists),
            }
        }
    }

    /// The `Bridge` by which values of a type cross into a flow and back.
    pub(super) fn bridge(&self, id: TypeId, rust: &TokenStream) -> TokenStream {
        let krate = self.krate;
        match self.innermost(id) {
            (TypeKind::Extern(_), lists) => {
                let lists = Literal::usize_unsuffixed(lists);
                quote!(#krate::__private::Foreign<#rust, #lists>)
            }
            (TypeKind::Duration, _) => quote!(#krate::__private::Durations<#rust>),
            _ => quote!(#krate::__private::Own<#rust>),
        }
    }

    /// A path that the program wrote. It means what it would mean beside the macro call.
    pub(super) fn user_path(&self, path: &RustPath) -> TokenStream {
        let span = self.end_of(path);
        let mut segments: Vec<_> = path.segments.iter().map(|name| self.segment(name)).collect();
        if self.outline.module.is_some() {
            let parent = Ident::new("super", span);
            match path.segments[0].text.as_str() {
                "self" => segments[0] = parent,
                "super" => segments.insert(0, parent),
                _ => {}
            }
        }
        let root = path.global.then(|| quote_spanned!(span=> ::));
        quote_spanned!(span=> #root #(#segments)::*)
    }

    pub(super) fn end_of(&self, path: &RustPath) -> Span {
        self.places.nearest(path.span, self.sources).last
    }

    fn segment(&self, name: &Name) -> Ident {
        let span = self.places.nearest(name.span, self.sources).first;
        self.places.ident(name.span).cloned().unwrap_or_else(|| match name.text.as_str() {
            root @ ("crate" | "self" | "super") => Ident::new(root, span),
            word => ident(word, span),
        })
    }
}
