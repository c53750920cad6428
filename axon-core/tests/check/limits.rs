//! Large programs compile, and those past a limit get a clear error.

use axon_core::diagnostic::Code;
use axon_core::ir::Program;

use crate::{compiled, fault, sound};

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| piece(at) + "\n").collect()
}

fn size(program: &Program) -> usize {
    let nodes = program.graphs.iter().flat_map(|graph| graph.nodes.iter());
    program.exprs.len() + nodes.map(|node| 1 + node.after.len()).sum::<usize>()
}

#[test]
fn the_ir_grows_no_faster_than_the_source() {
    for statement in [
        r#"step S@ { ask: "a" }"#,
        r#"step S@ { given: x ask: "a" }  remember S@ in M"#,
        r#"if x > @ -> step S@ { given: x ask: "a" }"#,
        r#"if x > @ -> step S@ { ask: "a" }"#,
        r#"if x == @ -> return "a""#,
        r#"for y@ in [x] { step S@ { ask: "a" } }"#,
    ] {
        let [small, large] = [500, 2000].map(|count| {
            let body = repeated(count, |at| statement.replace('@', &at.to_string()));
            let flow =
                format!(r#"flow F(x: Integer) -> String {{ {body} step Last {{ ask: "z" }} }}"#);
            size(&sound(&format!("memory M {{ store: session }} {flow}")))
        });
        assert!(large <= small * 41 / 10, "{statement}: {small}, then {large}");
    }
}

/// Flows that each apply the next in these statements.
fn calls(count: usize, statements: &str) -> String {
    let flows = repeated(count, |at| {
        format!(
            "flow F{at}(x: String) -> String {{ {} }}",
            statements.replace('@', &(at + 1).to_string())
        )
    });
    format!(
        "{flows} flow F{count}(x: String) -> String {{ return x }}
        flow Main(take: Opinion) -> String {{ step S {{ apply: F0(take) }} }}"
    )
}

#[test]
fn calls_nest_to_the_limit_and_no_further() {
    sound(&calls(63, "step S { apply: F@ }"));
    assert_eq!(fault(&calls(3000, "step S { apply: F@ }")).code, Code::TooDeep);
    let nested =
        format!("{} step S {{ apply: F@ }} {} return x", "if true {".repeat(40), "}".repeat(40));
    assert_eq!(fault(&calls(40, &nested)).code, Code::TooDeep);
}

#[test]
fn calls_that_double_at_each_level_are_refused() {
    let text = calls(60, "step A { apply: F@(x) }  step B { apply: F@(A) }");
    assert_eq!(fault(&text).code, Code::TooLarge);
}

#[test]
fn implicit_inputs_that_grow_with_the_square_are_refused() {
    let params = repeated(1500, |at| format!("p{at}: String,"));
    let steps = repeated(1500, |at| format!(r#"step S{at} {{ ask: "a" }}"#));
    assert_eq!(fault(&format!("flow F({params}) {{ {steps} }}")).code, Code::TooLarge);
}

#[test]
fn the_deepest_blocks_hold_the_deepest_expression() {
    let sum = ["x"; 120].join(" + ");
    sound(&format!(
        "flow F(x: Integer) {{ {} return {sum} {} return x }}",
        "if x > 0 {".repeat(60),
        "}".repeat(60)
    ));
}

#[test]
fn types_nest_to_a_limit() {
    let lets = repeated(100, |at| format!("let v{} = [v{at}]", at + 1));
    assert_eq!(fault(&format!("flow F(v0: String) {{ {lets} }}")).code, Code::TooDeep);
}

#[test]
fn errors_stop_at_a_limit() {
    let found =
        compiled(&format!("flow F() {{ {} }}", repeated(5000, |at| format!("let v{at} = w{at}"))))
            .diagnostics;
    assert!(found.len() < 210 && found.iter().any(|error| error.code == Code::TooManyErrors));
}
