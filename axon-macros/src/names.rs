//! AXON names as Rust names.

use std::collections::HashMap;

use axon_core::diagnostic::{Code, Diagnostic};
use axon_core::source;
use heck::ToUpperCamelCase;
use proc_macro2::{Ident, Span};
use quote::ToTokens;

/// A word as an identifier. A keyword becomes raw or, where Rust allows no raw form, ends with `_`.
pub fn ident(word: &str, span: Span) -> Ident {
    let word = legal(word);
    let plain = Ident::new(&word, span);
    let is_keyword = word == "gen" || syn::parse2::<Ident>(plain.to_token_stream()).is_err();
    if is_keyword { Ident::new_raw(&word, span) } else { plain }
}

/// A type's name with a capital, or else `type text` would keep every variable from that name.
pub fn type_name(name: &str) -> String {
    if name.starts_with(char::is_lowercase) { name.to_upper_camel_case() } else { name.to_owned() }
}

fn legal(word: &str) -> String {
    match word {
        "" | "_" => "__".to_owned(),
        "self" | "Self" | "super" | "crate" => format!("{word}_"),
        // A change of case drops the `_` from `_1st`.
        _ if !word.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) => {
            format!("_{word}")
        }
        _ => word.to_owned(),
    }
}

/// One Rust namespace. Two AXON names can meet in it once their case is changed.
#[derive(Default)]
pub struct Namespace {
    /// From each Rust name to the AXON name that has it.
    owners: HashMap<String, String>,
}

impl Namespace {
    /// Gives `owner` the Rust name that it wants. If that is taken it gets another, so that the
    /// fault, which comes with it, is the only one.
    pub fn claim(
        &mut self,
        wanted: &str,
        owner: &str,
        place: source::Span,
    ) -> (String, Option<Diagnostic>) {
        let mut name = legal(wanted);
        // The checker has reported a name that is simply repeated.
        let fault = self.owners.get(&name).filter(|first| *first != owner).map(|first| {
            let message = format!("`{first}` and `{owner}` would both be `{name}` in Rust");
            Diagnostic::new(Code::RustName, place, message).help("rename one of them")
        });
        if self.owners.contains_key(&name) {
            name = format!("{name}_{}", self.owners.len());
        }
        self.owners.insert(name.clone(), owner.to_owned());
        (name, fault)
    }
}
