//! `import … from`: proof that the Rust type in another module is the AXON type in the file.

use std::hash::{DefaultHasher, Hash, Hasher};

use axon_core::diagnostic::Code;
use axon_core::ir::{Rule, Type, TypeId, TypeKind};
use axon_core::outline::TypeOrigin;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use super::Generator;
use crate::report::heading;

impl Generator<'_> {
    /// What a block that shares the type needs of it.
    pub(super) fn declared_impl(&self, id: TypeId, name: &Ident) -> TokenStream {
        let (krate, shape) = (self.krate, self.shape(&self.program[id]));
        let rules = self.rule_checks(id);
        let rules = (!rules.is_empty())
            .then(|| quote!(const RULES: &'static [#krate::__private::Check] = &[#(#rules),*];));
        quote! {
            impl #krate::__private::Declared for #name {
                const SHAPE: ::core::primitive::u64 = #shape;
                #rules
            }
        }
    }

    pub(super) fn shared_type_checks(&self) -> TokenStream {
        let checks = self.all_types().filter_map(|(id, ty, outline)| {
            let TypeOrigin::Imported { from: Some(module) } = &outline.origin else { return None };
            let (krate, rust, shape) = (self.krate, self.rust_type(id), self.shape(ty));
            let (name, file) = (&ty.name, self.sources[outline.name?.file].name());
            let message = format!("`{module}::{name}` differs from the `{name}` in {file}");
            let message = heading(Code::SharedTypeDiffers, &message);
            outline.extern_path.is_none().then(|| {
                quote_spanned! {self.end_of(module)=>
                    const _: () = {
                        use #krate::__private as __axon;
                        __axon::assert_shape::<#rust>(#shape, #message)
                    };
                }
            })
        });
        checks.collect()
    }

    /// A hash of all that gives a type its meaning. The types of its fields count by name, as each
    /// of them is shared, and so checked, too.
    fn shape(&self, ty: &Type) -> u64 {
        let mut hasher = DefaultHasher::new();
        ty.name.hash(&mut hasher);
        std::mem::discriminant(&ty.kind).hash(&mut hasher);
        match &ty.kind {
            TypeKind::Record(fields) => (fields.iter())
                .for_each(|field| (&field.name, &self.program[field.ty].name).hash(&mut hasher)),
            TypeKind::Enum(variants) => variants.iter().for_each(|v| v.name.hash(&mut hasher)),
            scalar => format!("{scalar:?}").hash(&mut hasher),
        }
        for rule in ty.rules.iter() {
            match rule {
                Rule::Condition(condition) => condition.source.hash(&mut hasher),
                Rule::Native(text) | Rule::Sentence(text) => text.hash(&mut hasher),
            }
        }
        hasher.finish()
    }
}
