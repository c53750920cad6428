//! IR that was changed after the compiler made it is refused if running it would not end.

use axon_core::ir::{GraphId, Op, Program, TypeId, TypeKind};

use crate::sound;

#[track_caller]
fn refused(program: &Program, why: &str) {
    let found = program.validate().expect_err("it is damaged");
    assert!(found.contains(why), "{found}");
}

/// Flows that each apply the one before, and then the first.
fn chain(count: usize) -> Program {
    let flow =
        |at| format!("flow F{}() {{ step A {{ apply: F{at} }}  step B {{ apply: F0 }} }}", at + 1);
    sound(&format!("flow F0() {{ return 1 }} {}", (0..count).map(flow).collect::<String>()))
}

fn redirect(program: &mut Program, graph: usize, to: usize) {
    if let Op::Apply(apply) = &mut program.graphs.to_mut()[graph].nodes.to_mut()[1].op {
        apply.graph = GraphId(to as u32);
    }
}

#[test]
fn calls_that_cycle() {
    let mut program = chain(3);
    redirect(&mut program, 1, 3);
    refused(&program, "runs itself");
}

#[test]
fn calls_that_double_at_each_level() {
    let mut program = chain(60);
    (1..=60).for_each(|graph| redirect(&mut program, graph, graph - 1));
    refused(&program, "too many statements");
}

#[test]
fn a_record_that_holds_itself() {
    let mut program = sound("type Link { next: Link? }");
    if let TypeKind::Record(fields) = &mut program.types.to_mut()[0].kind {
        fields.to_mut()[0].ty = TypeId(0);
    }
    refused(&program, "holds itself");
}

#[test]
fn a_type_with_no_value() {
    for kind in [TypeKind::Integer(Some((5, 1))), TypeKind::Enum(Default::default())] {
        let mut program = sound("type Empty");
        program.types.to_mut()[0].kind = kind;
        refused(&program, "types[0]");
    }
}
