//! Headers, `run` statements and their defaults.

use axon_core::diagnostic::Code;
use axon_core::ir::{Binding, Op, Program, RunArg};

use crate::{node, refused, sound};

const ANCHORS: &str = "anchor A { confidence_floor: 0.1 }  anchor B { confidence_floor: 0.2 }
    anchor C { confidence_floor: 0.3 }";

fn shown(program: &Program, binding: &Binding) -> String {
    let persona = binding.persona.map(|id| &*program[id].name);
    let context = binding.context.map(|id| &*program[id].name);
    let anchors = binding.anchors.iter().map(|id| &*program[*id].name);
    persona.into_iter().chain(context).chain(anchors).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_function_takes_its_header_then_its_only_run_and_the_anchors_of_all() {
    let two = "persona P { tone: formal }  persona Q { tone: casual }";
    for (declarations, header, runs, function, first_run) in [
        ("persona P { tone: formal }  context X { depth: deep }", "", "", "P X A B C", ""),
        (two, "constrained_by []", "", "", ""),
        (two, "", "run F() as Q constrained_by [B]", "Q B", "Q B"),
        (two, "as P constrained_by [A]", "run F() as Q constrained_by [B]", "P A B", "Q A B"),
        (two, "", "run F() as P constrained_by [A]  run F() as Q constrained_by [C]", "A C", "P A"),
        (two, "", "run F() constrained_by []  run F()", "A B C", ""),
        (
            r#"persona P { tone: formal }  persona Q { tone: casual }
            flow G() { step S use Q { ask: "a" } }"#,
            "constrained_by [A]",
            "run F()",
            "P A",
            "P A",
        ),
    ] {
        let text = format!(
            r#"flow F() {header} {{ step S {{ ask: "a" }} }} {ANCHORS} {declarations} {runs}"#
        );
        let program = sound(&text);
        assert_eq!(shown(&program, &program.flows[0].binding), function, "{text}");
        let run = program.runs.first().map(|run| shown(&program, &run.binding));
        assert_eq!(run.unwrap_or_default(), first_run, "{text}");
    }
}

#[test]
fn a_call_leaves_gaps_for_its_caller() {
    let program = sound(&format!(
        r#"{ANCHORS} persona P {{ tone: formal }}
        flow Inner() constrained_by [B] {{ step S {{ ask: "a" }} }}
        flow Main() {{ step Call {{ apply: Inner }} }}"#
    ));
    let Op::Apply(apply) = &node(&program, "Call").op else { panic!("no call") };
    assert_eq!(shown(&program, &apply.binding), "B");
}

#[test]
fn an_unknown_name_in_a_run_is_an_input() {
    let flow = "enum Kind { lease, sale }  flow F(doc: Document, kind: Kind, note: String?) { return doc }";
    let program = sound(&format!("{flow} run F(contract, kind: lease)"));
    let args = &program.runs[0].args[..];
    assert!(
        matches!(args, [RunArg::Input(name), RunArg::Value(_), RunArg::Value(_)] if name == "contract")
    );
    refused(Code::UnknownName, &format!("{flow} run F(contract, «leese»)"));
    refused(Code::Arguments, &format!("{flow} run «F»(contract)"));
}

#[test]
fn a_fallback_fits_every_step_that_its_anchor_guards() {
    let text = |anchors| {
        format!(
            r#"anchor A {{ confidence_floor: 0.5 on_violation: fallback(«"none"») }}
            flow Count() -> Integer constrained_by [] {{ step S {{ ask: "a" }} }}
            flow Main() constrained_by [{anchors}] {{ step Call {{ apply: Count }} }}"#
        )
    };
    refused(Code::BadFallback, &text("A"));
    sound(&text("").replace(['«', '»'], ""));
}

#[test]
fn two_runs_cannot_write_one_file() {
    let text = r#"flow F() { return 1 }  run F() output_to: "a"  run F() output_to: «"a"»"#;
    refused(Code::Repeated, text);
}
