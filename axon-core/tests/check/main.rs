//! The checker, through `axon_core::compile`.

mod any_text;
mod binding;
mod control;
mod faults;
mod imports;
mod limits;
mod lowering;
mod standing;
mod stored;

use axon_core::diagnostic::{Code, Diagnostic};
use axon_core::ir::{Ask, Graph, Node, Op, Program};
use axon_core::{Compilation, NoFiles, compile};

fn compiled(text: &str) -> Compilation {
    compile("main.axon", text, &mut NoFiles)
}

#[track_caller]
fn accepted(compilation: Compilation, text: &str) -> Program {
    assert!(!compilation.has_errors(), "{text}\n{}", compilation.render());
    assert_eq!(compilation.program.validate(), Ok(()), "{text}");
    compilation.program
}

#[track_caller]
fn sound(text: &str) -> Program {
    accepted(compiled(text), text)
}

/// The one error of a program.
#[track_caller]
fn fault(text: &str) -> Diagnostic {
    let compilation = compiled(text);
    let errors: Vec<_> = compilation.diagnostics.iter().filter(|found| found.is_error()).collect();
    assert_eq!(errors.len(), 1, "{text}\n{}", compilation.render());
    errors[0].clone()
}

/// Checks that a program has one error, of this code, on the text between `«` and `»`.
#[track_caller]
fn refused(code: Code, marked: &str) -> Diagnostic {
    let text = marked.replace(['«', '»'], "");
    let error = fault(&text);
    let range = error.span.range();
    let found = format!("{}«{}»{}", &text[..range.start], &text[range.clone()], &text[range.end..]);
    assert_eq!((error.code, found.as_str()), (code, marked), "{}", error.message);
    error
}

fn graph<'p>(program: &'p Program, flow: &str) -> &'p Graph {
    &program[program[program.flow_named(flow).expect("a flow")].graph]
}

/// The first node of this name, in any graph.
#[track_caller]
fn node<'p>(program: &'p Program, name: &str) -> &'p Node {
    let mut nodes = program.graphs.iter().flat_map(|graph| graph.nodes.iter());
    nodes.find(|node| node.name == name).expect("a node")
}

#[track_caller]
fn ask<'p>(program: &'p Program, name: &str) -> &'p Ask {
    match &node(program, name).op {
        Op::Ask(ask) => ask,
        other => panic!("`{name}` is {other:?}"),
    }
}
