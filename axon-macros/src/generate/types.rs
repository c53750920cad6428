//! A Rust type for each AXON type.

use std::collections::HashSet;

use axon_core::diagnostic::Diagnostic;
use axon_core::ir::{Field, Type, TypeId, TypeKind, Variant};
use axon_core::outline::{TypeOrigin, TypeOutline};
use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Generator, doc};
use crate::names::{Namespace, type_name};

/// A type that this block declares in Rust.
struct Declared<'a> {
    id: TypeId,
    name: Ident,
    outline: &'a TypeOutline,
}

fn is_made_here(ty: &Type, outline: &TypeOutline) -> bool {
    !matches!(ty.kind, TypeKind::Extern(_))
        && !matches!(outline.origin, TypeOrigin::BuiltIn | TypeOrigin::Imported { from: Some(_) })
}

/// A balanced tree, since rustc limits how deep a type may nest.
fn pairs(leaves: &[TokenStream]) -> TokenStream {
    if leaves.len() <= 1 {
        return quote!(#(#leaves)*);
    }
    let (left, right) = leaves.split_at(leaves.len() / 2);
    let (left, right) = (pairs(left), pairs(right));
    quote!((#left, #right))
}

impl Generator<'_> {
    pub(super) fn types(&self, names: &mut Namespace, faults: &mut Vec<Diagnostic>) -> TokenStream {
        let mut items = TokenStream::new();
        for (id, ty, outline) in self.all_types().filter(|(_, ty, at)| is_made_here(ty, at)) {
            let name = self.declare(names, (&type_name(&ty.name), &ty.name), outline.name, faults);
            items.extend(self.declared_impl(id, &name));
            items.extend(self.declaration(ty, &Declared { id, name, outline }, faults));
        }
        items
    }

    fn declaration(
        &self,
        ty: &Type,
        declared: &Declared<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> TokenStream {
        let (krate, name) = (self.krate, &declared.name);
        let doc = doc(&ty.doc, format_args!("The AXON type `{}`.", ty.name));
        let with_derives = |item: TokenStream| {
            quote! {
                #doc
                #[derive(::core::fmt::Debug, ::core::clone::Clone, ::core::cmp::PartialEq)]
                #item
            }
        };
        match &ty.kind {
            // A record with no fields is at fault, and its stub is a text.
            TypeKind::Record(fields) if !fields.is_empty() => {
                with_derives(self.record(declared, fields, faults))
            }
            TypeKind::Enum(variants) => with_derives(self.enumeration(declared, variants, faults)),
            TypeKind::Integer(bounds) => {
                let (low, high) = bounds.unwrap_or((i64::MIN, i64::MAX));
                quote!(#krate::number_type! { #doc #name(::core::primitive::i64, #low, #high) })
            }
            TypeKind::Float(bounds) => {
                let (low, high) = bounds.unwrap_or((f64::MIN, f64::MAX));
                quote!(#krate::number_type! { #doc #name(::core::primitive::f64, #low, #high) })
            }
            _ => quote!(#krate::text_type! { #doc #name }),
        }
    }

    fn record(
        &self,
        declared: &Declared<'_>,
        fields: &[Field],
        faults: &mut Vec<Diagnostic>,
    ) -> TokenStream {
        let (mut namespace, mut members, mut glue) = (Namespace::default(), Vec::new(), Vec::new());
        let (mut names, mut bridges) = (Vec::new(), Vec::new());
        for (index, field) in fields.iter().enumerate() {
            let (key, place) = (&*field.name, declared.outline.members.get(index).copied());
            let name = self.declare(&mut namespace, (&key.to_snake_case(), key), place, faults);
            let doc = doc(&field.doc, format_args!("`{key}: {}`", self.program[field.ty].name));
            let ty = self.field_type(field.ty, declared.id);
            let bridge = self.bridge(field.ty, &ty);
            members.push(quote!(#doc pub #name: #ty));
            glue.push(quote!(#name #key: #bridge));
            names.push(quote!(#name));
            bridges.push(bridge);
        }
        let (krate, name) = (self.krate, &declared.name);
        let (names, bridges) = (pairs(&names), pairs(&bridges));
        quote! {
            #[allow(clippy::derive_partial_eq_without_eq)]
            pub struct #name { #(#members),* }
            #krate::record_impl! { #name { #(#glue),* } #names: #bridges }
        }
    }

    /// A field's type, with a `Box` inside the `?` through which a record holds itself.
    fn field_type(&self, id: TypeId, record: TypeId) -> TokenStream {
        let krate = self.krate;
        match self.program[id].kind {
            TypeKind::Optional(inner) if self.holds(inner, record) => {
                let inner = self.rust_type(inner);
                quote!(::core::option::Option<::std::boxed::Box<#inner>>)
            }
            TypeKind::Uncertain(inner) => {
                let inner = self.field_type(inner, record);
                quote!(#krate::Uncertain<#inner>)
            }
            // The checker has refused this; the box spares the user rustc's error for it too.
            TypeKind::Record(_) if self.holds_always(id, record) => {
                let inner = self.rust_type(id);
                quote!(::std::boxed::Box<#inner>)
            }
            _ => self.rust_type(id),
        }
    }

    /// Whether a value of one type can contain one of the other, with no list in between.
    fn holds(&self, outer: TypeId, wanted: TypeId) -> bool {
        self.reaches(outer, wanted, true)
    }

    /// Whether every value of one type contains one of the other.
    fn holds_always(&self, outer: TypeId, wanted: TypeId) -> bool {
        self.reaches(outer, wanted, false)
    }

    fn reaches(&self, outer: TypeId, wanted: TypeId, through_options: bool) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![outer]);
        while let Some(id) = pending.pop() {
            match &self.program[id].kind {
                _ if id == wanted => return true,
                _ if !seen.insert(id) => {}
                TypeKind::Optional(inner) if through_options => pending.push(*inner),
                TypeKind::Uncertain(inner) => pending.push(*inner),
                TypeKind::Record(fields) => pending.extend(fields.iter().map(|field| field.ty)),
                _ => {}
            }
        }
        false
    }

    fn enumeration(
        &self,
        declared: &Declared<'_>,
        variants: &[Variant],
        faults: &mut Vec<Diagnostic>,
    ) -> TokenStream {
        let (mut namespace, mut members, mut glue) = (Namespace::default(), Vec::new(), Vec::new());
        for (index, variant) in variants.iter().enumerate() {
            let (key, place) = (&*variant.name, declared.outline.members.get(index).copied());
            let name =
                self.declare(&mut namespace, (&key.to_upper_camel_case(), key), place, faults);
            let doc = doc(&variant.doc, format_args!("`{key}`"));
            members.push(quote!(#doc #name));
            glue.push(quote!(#name #key));
        }
        let (krate, name) = (self.krate, &declared.name);
        quote! {
            #[derive(::core::marker::Copy, ::core::cmp::Eq, ::core::hash::Hash)]
            pub enum #name { #(#members),* }
            #krate::enum_impl! { #name { #(#glue),* } }
        }
    }
}
