//! `axon inspect`: the declarations of the standard library, or of a program.

use std::path::PathBuf;

use axon_core::source::FileId;
use axon_core::stdlib;
use axon_core::syntax::ast::{BlockKind, DeclarationKind};
use axon_core::syntax::{TokenKind, lex, parse};

use crate::failure::{self, Failure, Outcome};
use crate::load;
use crate::terminal::{self, BOLD, DIM, brief, escaped};

#[derive(clap::Args)]
pub struct Args {
    /// anchors, personas, flows, tools, or one name [default: anchors]; or a program's file
    what: Option<String>,
    /// List every kind
    #[arg(long)]
    all: bool,
    /// Look in this program, and not in the standard library
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
}

/// The kinds of declaration, as they are listed.
pub const KINDS: [&str; 8] =
    ["anchors", "personas", "flows", "tools", "types", "contexts", "memories", "intents"];

/// A statement at the top level of a program.
#[derive(Clone)]
pub struct Item {
    pub role: Role,
    /// Its source, with its doc comment.
    pub text: String,
    doc: String,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    Declares { kind: &'static str, name: String },
    Imports,
    Runs,
}

pub fn run(args: &Args) -> Outcome {
    let (what, file) = match args.what.as_deref() {
        Some(path) if path.contains('.') && args.file.is_none() => (None, Some(path.into())),
        what => (what, args.file.clone()),
    };
    let Some(file) = file else {
        return show(&standard(), what.or((!args.all).then_some("anchors")), true);
    };
    let compilation = load::checked(load::compilation(&file)?)?;
    show(&items(compilation.sources[FileId(0)].text()), what, false)
}

fn show(items: &[Item], what: Option<&str>, standard: bool) -> Outcome {
    let Some(name) = what.filter(|what| !KINDS.contains(what)) else {
        let kinds = KINDS.into_iter().filter(|kind| what.is_none_or(|what| what == *kind));
        let lists: Vec<_> = kinds.filter_map(|kind| list(items, kind)).collect();
        let none = format!("no {}", what.unwrap_or("declarations"));
        return terminal::print(if lists.is_empty() { none } else { lists.join("\n\n") });
    };
    let item = items.iter().find(|item| item.name() == Some(name)).ok_or_else(|| {
        let names = items.iter().filter_map(Item::name).chain(KINDS);
        Failure::usage(failure::unknown("declaration", name, names))
    })?;
    if let Some(module) = stdlib::module_of(name).filter(|_| standard) {
        terminal::print(format_args!("{DIM}// import axon.{module}.{{{name}}}{DIM:#}"))?;
    }
    terminal::print(escaped(&item.text))
}

/// The declarations of one kind under a heading, if there are any.
pub fn list(items: &[Item], wanted: &str) -> Option<String> {
    let rows: Vec<_> = (items.iter())
        .filter_map(|item| match &item.role {
            Role::Declares { kind, name } if *kind == wanted => Some((name, item.summary())),
            _ => None,
        })
        .collect();
    let width = rows.iter().map(|(name, _)| name.chars().count()).max()?;
    let rows = rows.iter().map(|(name, summary)| format!("\n  {name:width$}  {}", brief(summary)));
    Some(format!("{BOLD}{wanted}{BOLD:#}{}", String::from_iter(rows)))
}

pub fn standard() -> Vec<Item> {
    stdlib::MODULES.iter().flat_map(|(_, text)| items(text)).collect()
}

/// The statements of a text that parses.
pub fn items(text: &str) -> Vec<Item> {
    let lexed = lex(FileId(0), text);
    let tokens = lexed.tokens.clone();
    let item = |declaration: axon_core::syntax::ast::Declaration| {
        let kind = match &declaration.kind {
            DeclarationKind::Block(BlockKind::Anchor, ..) => "anchors",
            DeclarationKind::Block(BlockKind::Persona, ..) => "personas",
            DeclarationKind::Block(BlockKind::Tool, ..) => "tools",
            DeclarationKind::Block(BlockKind::Context, ..) => "contexts",
            DeclarationKind::Block(BlockKind::Memory, ..) => "memories",
            DeclarationKind::Block(BlockKind::Intent, ..) => "intents",
            DeclarationKind::Flow(_) => "flows",
            _ => "types",
        };
        let role = match (declaration.name(), &declaration.kind) {
            (Some(name), _) => Role::Declares { kind, name: name.text.clone() },
            (None, DeclarationKind::Run(_)) => Role::Runs,
            (None, _) => Role::Imports,
        };
        let before =
            &tokens[..tokens.partition_point(|token| token.span.start < declaration.span.start)];
        let docs = before.iter().rev().take_while(|token| matches!(token.kind, TokenKind::Doc(_)));
        let span = docs.fold(declaration.span, |span, doc| span.to(doc.span));
        Item { role, text: text[span.range()].to_owned(), doc: declaration.doc }
    };
    parse(lexed).file.declarations.into_iter().map(item).collect()
}

impl Item {
    pub fn name(&self) -> Option<&str> {
        match &self.role {
            Role::Declares { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The first paragraph of its doc comment or, with none, its source.
    fn summary(&self) -> String {
        let about = self.doc.split("\n\n").next().filter(|doc| !doc.is_empty());
        about.unwrap_or(&self.text).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
