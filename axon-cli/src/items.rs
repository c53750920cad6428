//! The top level of a program as a list of texts, for `inspect` and the REPL.

use axon_core::source::FileId;
use axon_core::stdlib;
use axon_core::syntax::ast::{BlockKind, Declaration, DeclarationKind};
use axon_core::syntax::{TokenKind, lex, parse};

use crate::terminal::{BOLD, brief};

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
    stdlib::MODULES.iter().flat_map(|(_, text)| of(text)).collect()
}

/// The statements of a text that parses.
pub fn of(text: &str) -> Vec<Item> {
    let lexed = lex(FileId(0), text);
    let tokens = lexed.tokens.clone();
    let item = |declaration: Declaration| {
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
