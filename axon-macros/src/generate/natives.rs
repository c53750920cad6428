//! The Rust code that a program names: `extern type`s and `where` functions.

use axon_core::ir::{Rule, TypeId};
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
                    #krate::__private::Native::Extern {
                        ty: #krate::__private::ir::TypeId(#index),
                        schema: #krate::__private::foreign::schema::<#rust>,
                        check: #krate::__private::foreign::check::<#rust>,
                    }
                });
            }
            let keys = ty.rules.iter().filter_map(|rule| match rule {
                Rule::Native(key) => Some(&**key),
                _ => None,
            });
            let checks = self.rule_checks(id).into_iter().enumerate().map(|(at, check)| {
                // A type's own block resolves its paths, which may be private to another module.
                let rust = self.rust_type(id);
                let declared = quote!(<#rust as #krate::__private::Declared>::RULES[#at]);
                if outline.extern_path.is_some() { check } else { declared }
            });
            natives.extend(keys.zip(checks).map(|(key, check)| {
                quote! {
                    #krate::__private::Native::Rule {
                        ty: #krate::__private::ir::TypeId(#index),
                        path: #key,
                        check: #check,
                    }
                }
            }));
        }
        quote!(const { &[#(#natives),*] })
    }

    /// A `Check` for each of a type's `where` functions.
    pub(super) fn rule_checks(&self, id: TypeId) -> Vec<TokenStream> {
        let check = |path| {
            let (krate, rule) = (self.krate, self.user_path(path));
            let bridge = self.bridge(id, &self.rust_type(id));
            quote!(|__value| #krate::__private::check_rule::<#bridge>(__value, #rule))
        };
        self.outline.types[id.0 as usize].native_rules.iter().map(check).collect()
    }
}
