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
    let mut writer = Writer::default();
    program.walk(&mut |part| writer.write(part))?;
    let text = writer.graphs + writer.text.trim_end_matches(',');
    let literal: TokenStream = text.parse().map_err(|error: LexError| error.to_string())?;
    Ok(quote! {
        const {
            use ::core::option::Option::{None, Some};
            use ::std::borrow::Cow::Borrowed;
            use #krate::__private::{EMPTY_TEXT, EmptyList, ir::*};
            #literal
        }
    })
}

/// Makes each graph a constant of its own. rustc checks many small items faster than one large
/// one, and after an edit to an included file it checks only those that changed.
#[derive(Default)]
struct Writer {
    text: String,
    /// The declarations of the constants.
    graphs: String,
    count: usize,
    /// Where in `text` the last graph starts.
    start: usize,
}

impl Writer {
    fn write(&mut self, part: Part<'_>) {
        if let Part::Open(Holder::Struct("Graph")) = part {
            self.start = self.text.len();
        }
        write_part(&mut self.text, part);
        if let Part::Close(Holder::Struct("Graph")) = part {
            let graph = self.text.split_off(self.start);
            self.count += 1;
            _ = write!(self.graphs, "const G{}:Graph={};", self.count, graph.trim_end_matches(','));
            _ = write!(self.text, "G{},", self.count);
        }
    }
}

fn write_part(text: &mut String, part: Part<'_>) {
    _ = match part {
        Part::Boolean(value) => write!(text, "{value},"),
        Part::Integer(value) => write!(text, "{value},"),
        Part::Float(value) => write!(text, "{value:?},"),
        // A name costs rustc less to check than a call.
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
