//! The Rust code that a program names: `extern type`s and `where` functions.

use axon_core::ir::Rule;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::Generator;

impl Generator<'_> {
    /// An expression of type `&[Native]`.
    pub(super) fn natives(&self) -> TokenStream {
        let (krate, mut natives) = (self.krate, Vec::new());
        for (id, ty, outline) in self.all_types() {
            let index = id.0;
            if let Some(path) = &outline.extern_path {
                let rust = self.rust_type(id);
                natives.push(quote_spanned! {self.end_of(path)=>
                    #krate::__private::Native::foreign::<#rust>(#index)
                });
            }
            let keys = ty.rules.iter().filter_map(|rule| match rule {
                Rule::Native(key) => Some(&**key),
                _ => None,
            });
            for (key, path) in keys.zip(&outline.native_rules) {
                let (rust, bridge, rule) =
                    (self.rust_type(id), self.bridge(id), self.user_path(path));
                natives.push(quote! {
                    #krate::__private::Native::Rule {
                        ty: #krate::__private::ir::TypeId(#index),
                        path: #key,
                        check: |__value| #krate::__private::check_rule::<#rust, #bridge>(__value, #rule),
                    }
                });
            }
        }
        quote!(&[#(#natives),*])
    }
}
