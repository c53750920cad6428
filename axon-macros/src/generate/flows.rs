//! The static IR, and a handle and a function for each flow.

use axon_core::diagnostic::Diagnostic;
use axon_core::ir::{Flow, TypeKind};
use axon_core::outline::FlowOutline;
use heck::{ToShoutySnakeCase, ToSnakeCase};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{Generator, doc, literal};
use crate::names::Namespace;

impl Generator<'_> {
    pub(super) fn flows(
        &self,
        values: &mut Namespace,
        faults: &mut Vec<Diagnostic>,
    ) -> TokenStream {
        let flows = (0_u32..).zip(self.program.flows.iter().zip(&self.outline.flows));
        let mut flows = flows.filter(|(_, (_, outline))| outline.exported).peekable();
        let Some((_, (first, _))) = flows.peek() else { return TokenStream::new() };
        let (krate, module) = (self.krate, format_ident!("__AXON_{}", *first.name));
        let mut items = self.module(&module);
        if !self.program.runs.is_empty() {
            let name = self.declare(values, ("PROGRAM", "run"), None, faults);
            items.extend(quote! {
                /// The program with its `run` statements, for `Executor::execute`.
                pub static #name: #krate::Program = #krate::Program::of(&#module);
            });
        }
        for (id, (flow, outline)) in flows {
            let (lower, mut upper) = (flow.name.to_snake_case(), flow.name.to_shouty_snake_case());
            // Many scripts have no case.
            if upper == lower {
                upper += "_FLOW";
            }
            let [function, handle] = [lower, upper]
                .map(|name| self.declare(values, (&name, &flow.name), Some(outline.name), faults));
            let doc = format!("The flow `{}`, with its IR.", flow.name);
            items.extend(quote! {
                #[doc = #doc]
                pub static #handle: #krate::Flow = #krate::Flow::of(&#module, #id);
            });
            items.extend(self.function(&function, &handle, flow, outline));
        }
        items
    }

    fn module(&self, name: &Ident) -> TokenStream {
        let (krate, natives) = (self.krate, self.natives());
        let ir = literal::expression(krate, self.program)
            .unwrap_or_else(|why| quote!(::core::compile_error!(#why)));
        quote! {
            #[allow(clippy::approx_constant)]
            static #name: #krate::__private::Module = #krate::__private::Module::new(
                #ir,
                #natives,
                #krate::__private::last_resort,
                #krate::__private::default_embedder,
            );
        }
    }

    fn function(
        &self,
        name: &Ident,
        handle: &Ident,
        flow: &Flow,
        outline: &FlowOutline,
    ) -> TokenStream {
        let (krate, mut namespace) = (self.krate, Namespace::default());
        let (mut params, mut args) = (Vec::new(), Vec::new());
        for (index, param) in flow.params.iter().enumerate() {
            // Callers never write these names, so a collision is no fault.
            let (wanted, place) = (param.name.to_snake_case(), outline.params.get(index).copied());
            let name = self.declare(&mut namespace, (&wanted, &param.name), place, &mut Vec::new());
            let ty = self.rust_type(param.ty);
            let bridge = self.bridge(param.ty, &ty);
            params.push(quote!(#name: impl ::core::convert::Into<#ty>));
            args.push(quote!(#krate::__private::argument::<#bridge>(#name)));
        }
        let output = self.rust_type(flow.output);
        let bridge = self.bridge(flow.output, &output);
        let partial = matches!(self.innermost(flow.output).0, TypeKind::Extern(_))
            .then(|| quote!(, #krate::__private::Json));
        let doc = doc(&flow.doc, format_args!("Calls the flow `{}`.", flow.name));
        quote! {
            #doc
            #[allow(clippy::too_many_arguments)]
            pub fn #name(#(#params),*) -> #krate::Call<#output #partial> {
                #krate::Call::generated::<#bridge>(&#handle, &[#(#args),*])
            }
        }
    }
}
