mod any_text;
mod faults;
mod tokens;
mod tree;

use super::ast::{DeclarationKind, File, Statement};
use super::{Parsed, lex, parse};
use crate::source::FileId;

/// Every construct of the language, once.
const TOUR: &str = include_str!("tour.axon");

fn parsed(text: &str) -> Parsed {
    parse(lex(FileId(0), text))
}

#[track_caller]
fn sound(text: &str) -> File {
    let Parsed { file, diagnostics } = parsed(text);
    assert_eq!(diagnostics, [], "{text}");
    file
}

#[track_caller]
fn statements(body: &str) -> Vec<Statement> {
    match sound(&format!("flow F() {{ {body} }}")).declarations.remove(0).kind {
        DeclarationKind::Flow(flow) => flow.body.statements,
        other => panic!("not a flow: {other:?}"),
    }
}
