//! The IR as a constant Rust expression.
//!
//! It is written as text and lexed once: macros are built unoptimised, and rustc's lexer is not.

use std::fmt::Write;

use axon_core::ir::Program;
use axon_core::ir::parts::{Holder, Part};
use proc_macro2::{LexError, TokenStream};
use quote::quote;

const LIST: &str = "Borrowed(&[";

pub fn expression(krate: &TokenStream, program: &Program) -> Result<TokenStream, String> {
    let mut text = String::new();
    program.walk(&mut |part| write_part(&mut text, part))?;
    let literal: TokenStream =
        text.trim_end_matches(',').parse().map_err(|error: LexError| error.to_string())?;
    // Many strings and lists are empty, and a name costs rustc less to check than a call.
    Ok(quote! {
        const {
            use ::core::option::Option::{None, Some};
            use ::std::borrow::Cow::Borrowed;
            use #krate::__private::{EMPTY_TEXT, EmptyList, ir::*};
            #literal
        }
    })
}

fn write_part(text: &mut String, part: Part<'_>) {
    _ = match part {
        Part::Boolean(value) => write!(text, "{value},"),
        Part::Integer(value) => write!(text, "{value},"),
        Part::Float(value) => write!(text, "{value:?},"),
        Part::Text("") => write!(text, "EMPTY_TEXT,"),
        Part::Text(value) => write!(text, "Borrowed({value:?}),"),
        Part::None => write!(text, "None,"),
        Part::Word(name, variant) => write!(text, "{name}::{variant},"),
        Part::Field(name) => write!(text, "{name}:"),
        Part::Open(Holder::Some) => write!(text, "Some("),
        Part::Open(Holder::List) => write!(text, "{LIST}"),
        Part::Open(Holder::Tuple) => write!(text, "("),
        Part::Open(Holder::Index(name)) => write!(text, "{name}("),
        Part::Open(Holder::Struct(name)) => write!(text, "{name}{{"),
        Part::Open(Holder::Variant(name, variant) | Holder::TupleVariant(name, variant)) => {
            write!(text, "{name}::{variant}(")
        }
        Part::Close(Holder::List) if text.ends_with(LIST) => {
            text.truncate(text.len() - LIST.len());
            write!(text, "EmptyList::VALUE,")
        }
        Part::Close(holder) => {
            // The comma after the last value.
            text.pop();
            text.write_str(match holder {
                Holder::List => "]),",
                Holder::Struct(_) => "},",
                _ => "),",
            })
        }
    };
}
