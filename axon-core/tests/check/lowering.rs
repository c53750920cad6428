//! What statements become in the IR.

use axon_core::diagnostic::Code;
use axon_core::ir::{
    Action, Backoff, GateAction, Op, Piece, Program, Standing, Strategy, Task, WeaveFormat,
    WeaveStyle,
};

use crate::{ask, compiled, graph, node, sound};

fn flow(output: &str, body: &str) -> Program {
    sound(&format!(
        "memory M {{ store: session }}  memory N {{ store: session }}  tool Send {{}}
        type Pair {{ a: String, b: List<String> }}
        flow Main(doc: Document, n: Integer) -> {output} {{ {body} }}"
    ))
}

fn inputs<'p>(program: &'p Program, step: &str) -> Vec<&'p str> {
    ask(program, step).inputs.iter().map(|input| &*input.name).collect()
}

/// The names of the nodes that a node of `Main` waits for.
fn waits<'p>(program: &'p Program, name: &str) -> Vec<&'p str> {
    let graph = graph(program, "Main");
    let nodes =
        node(program, name).after.iter().filter_map(|slot| slot.0.checked_sub(graph.inputs));
    nodes.map(|index| &*graph.nodes[index as usize].name).collect()
}

fn type_of<'p>(program: &'p Program, name: &str) -> &'p str {
    &program[node(program, name).ty].name
}

#[test]
fn steps_wait_only_for_what_they_read() {
    let program = flow(
        "Summary",
        r#"step A { given: doc ask: "a" }  step B { ask: "b ${n}" }
        step C { given: [A.output, B] ask: "c" }"#,
    );
    assert!(waits(&program, "B").is_empty());
    assert_eq!(waits(&program, "C"), ["A", "B"]);
    assert_eq!(inputs(&program, "C"), ["A", "B"]);
    assert_eq!([type_of(&program, "A"), type_of(&program, "C")], ["String", "Summary"]);
}

#[test]
fn a_step_that_names_no_input_gets_the_parameters_and_the_previous_result() {
    let program = flow(
        "String",
        r#"step A { ask: "a" }  step B { ask: "b" }  if n > 1 -> step C { ask: "c" }  step D { ask: "d" }
        for x in [1] { step E { ask: "e" } }  step F { ask: "f" }  step G { given: [] ask: "g" }
        step H { use Calculator("1") ask: "h" }"#,
    );
    assert_eq!(inputs(&program, "A"), ["doc", "n"]);
    assert_eq!(inputs(&program, "B"), ["doc", "n", "A"]);
    assert_eq!(inputs(&program, "D"), ["doc", "n", "previous"]);
    assert_eq!(inputs(&program, "E"), ["doc", "n", "x"]);
    assert_eq!(inputs(&program, "F"), ["doc", "n", "E"]);
    assert!(inputs(&program, "G").is_empty());
    assert_eq!(inputs(&program, "H"), ["doc", "n", "Calculator"]);
}

#[test]
fn after_a_branch_of_another_type_a_step_gets_both_results() {
    let body =
        r#"step A { ask: "a" }  if n > 1 -> step B { ask: "b" output: Pair }  step C { ask: "c" }"#;
    assert_eq!(inputs(&flow("String", body), "C"), ["doc", "n", "A", "B"]);
}

#[test]
fn a_change_waits_for_all_before_it_and_reads_wait_for_it() {
    let program = flow(
        "String",
        r#"step A { given: doc ask: "a" }  step B { given: doc ask: "b" }  remember A in M
        let same = recall("q") from M  let other = recall("q") from N  step C { given: doc ask: "c" }
        let sent = use Send("x")  let time = use DateTime("now")"#,
    );
    assert_eq!(waits(&program, "M"), ["A", "B"]);
    assert_eq!(waits(&program, "same"), ["M"]);
    assert!(waits(&program, "other").is_empty() && waits(&program, "C").is_empty());
    assert_eq!(waits(&program, "sent"), ["M", "same", "other", "C"]);
    assert_eq!(waits(&program, "time"), ["sent"]);
}

#[test]
fn a_loop_or_call_that_changes_something_is_a_change() {
    let program = sound(
        r#"memory M { store: session }
        flow Save(text: String) { remember text in M }
        flow Main(texts: List<String>) {
            step A { given: texts ask: "a" }
            for text in texts { step Saved { apply: Save(text) } }
            let found = recall("q") from M
        }"#,
    );
    assert!(matches!(&node(&program, "for").op, Op::Loop(each) if each.in_turn));
    assert_eq!(waits(&program, "for"), ["A"]);
    assert_eq!(waits(&program, "found"), ["for"]);
}

#[test]
fn derivations_recalls_and_tool_results_feed_the_next_model_step_alone() {
    let program = flow(
        "String",
        r#"step A { given: doc ask: "a" }  reason debate  recall("q") from M  use Calculator("1")
        step B { given: n ask: "b" }  step C { given: B ask: "c" reason case_based }"#,
    );
    assert_eq!(
        (inputs(&program, "debate"), &ask(&program, "debate").task),
        (vec!["A"], &Task::Derive)
    );
    assert_eq!(inputs(&program, "B"), ["n", "debate", "M", "Calculator"]);
    assert_eq!(inputs(&program, "C"), ["B", "M"]);
}

#[test]
fn a_reason_block_shapes_one_call() {
    let program = flow(
        "Summary",
        r#"reason about Risks { given: doc ask: "Why?" depth: 3 chain_of_thought: enabled show_work: true }
        return Risks.output"#,
    );
    let how = ask(&program, "Risks").reasoning.clone().expect("reasoning");
    assert_eq!(
        (how.strategy, &*how.about, how.depth, how.show_work),
        (Some(Strategy::ChainOfThought), "Risks", 3, true)
    );
}

#[test]
fn gates_and_policies_go_on_the_step_that_made_the_value() {
    let program = flow(
        "Pair",
        r#"step A { given: doc ask: "a" output: Pair }
        refine { max_attempts: 5 backoff: linear on_exhaustion: fallback({ a: "none", b: [] }) }
        step B { given: A ask: "b" }
        step Check { validate A.output.a against: String  if confidence < 0.8 -> refine(max_attempts: 2) }
        validate A against Pair { if b.length < n -> warn "few"  if a.is_empty -> raise Empty }
        return A"#,
    );
    let made = node(&program, "A");
    let retry = made.retry.clone().expect("a policy");
    assert_eq!((retry.max_attempts, retry.backoff), (5, Backoff::Linear));
    assert!(matches!(retry.on_exhaustion, Action::Fallback(_)));
    assert!(
        matches!(&made.gates[0].rules[0].then, GateAction::Refine(Some(retry)) if retry.max_attempts == 2)
    );
    assert_eq!(made.gates[1].rules[1].then, GateAction::Raise("Empty".into()));
    assert_eq!(made.after.len(), 2, "it waits for `doc`, and for the `n` that its gate reads");
}

#[test]
fn a_gate_in_a_branch_leaves_other_paths_alone() {
    let program = flow(
        "String",
        r#"step A { given: doc ask: "a" }  if n > 1 -> validate A against String { if is_empty -> raise Empty }"#,
    );
    let gated: Vec<_> =
        graph(&program, "Main").nodes.iter().filter(|node| !node.gates.is_empty()).collect();
    assert!(
        matches!(gated[..], [copy] if copy.guard.is_some() && matches!(copy.op, Op::Compute(_)))
    );
}

#[test]
fn an_intent_is_inlined_with_its_floor() {
    let program = sound(
        r#"intent Rate { given: { text: Document } ask: "Rate ${text}" output: RiskScore confidence_floor: 0.7 }
        flow Main(doc: Document) -> Float { step S { apply: Rate confidence_floor: 0.5 } }"#,
    );
    let step = ask(&program, "S");
    assert!(
        matches!(&step.question[..], [Piece::Literal(_), Piece::Insert(input)] if input.name == "text")
    );
    assert_eq!((step.confidence_floor, type_of(&program, "S")), (Some(0.7), "RiskScore"));
}

#[test]
fn a_weave_takes_its_type_from_its_format() {
    for (weave, format, ty) in [
        ("weave { sources: [A, B] target: W }", WeaveFormat::Markdown, "String"),
        ("weave [A, B] into W { format: structured }", WeaveFormat::Structured, "Summary"),
        ("weave [A, n] into W { format: structured }", WeaveFormat::Structured, "String"),
        ("weave [A, B] into W { format: list }", WeaveFormat::List, "List<String>"),
        ("weave [A, B] into W { format: ranked }", WeaveFormat::Ranked, "List<RankedClaim>"),
        ("step W { weave [A, B] format: Pair include: [a] }", WeaveFormat::Structured, "Pair"),
        (
            "for x in [A, B] { let y = x }  weave [y] into W { format: structured }",
            WeaveFormat::Structured,
            "Summary",
        ),
    ] {
        let steps = r#"step A { ask: "a" output: Summary }  step B { ask: "b" output: Summary }"#;
        let program = flow("Integer", &format!("{steps} {weave} return 1"));
        assert!(
            matches!(&ask(&program, "W").task, Task::Weave(found) if found.format == format),
            "{weave}"
        );
        assert_eq!(type_of(&program, "W"), ty, "{weave}");
    }
}

#[test]
fn a_weave_keeps_its_rule() {
    let program = flow(
        "Pair",
        "weave [doc, n] into Pair { style: consensus quorum: 2 priority: [costs, n] }",
    );
    let Task::Weave(weave) = &ask(&program, "Pair").task else { panic!("no weave") };
    assert_eq!(
        (weave.style, weave.quorum, &weave.priority[..]),
        (WeaveStyle::Consensus, Some(2), &[1][..])
    );
    assert_eq!(weave.topics[..], ["costs"]);
}

#[test]
fn a_test_for_null_narrows() {
    for body in [
        r#"if x.is_null -> return "none"  return x"#,
        r#"if not x.is_null and x.length > 0 { return x } else { return "none" }"#,
        r#"if x != null { let y = x } else { let y = "none" }  return y"#,
    ] {
        sound(&format!("flow Main(x: String?) -> String {{ {body} }}"));
    }
}

#[test]
fn work_that_nothing_uses_is_a_warning() {
    let text = r#"memory M { store: session }  persona Idle { tone: precise }  persona Busy { tone: formal }
        flow Main(doc: Document) -> String as Busy {
            step Lost { given: doc ask: "a" }
            for x in [1] { step LostToo { given: x ask: "b" }  step Kept { given: x ask: "c" } }
            step Stored { given: Kept ask: "d" }  remember Stored in M
            step Last { given: doc ask: "e" }
        }"#;
    let found = compiled(text).diagnostics;
    let found: Vec<_> =
        found.iter().map(|warning| (warning.code, &text[warning.span.range()])).collect();
    assert_eq!(
        found,
        [(Code::Unused, "Idle"), (Code::UnusedResult, "Lost"), (Code::UnusedResult, "LostToo")]
    );
    assert_eq!(compiled(&format!("#![allow(W0101, W0501)] {text}")).diagnostics, []);
}

#[test]
fn the_outline_knows_each_name() {
    let text =
        r#"flow Main(take: Opinion) -> String { step Short { ask: "a" }  return Short.output }"#;
    let compilation = compiled(text);
    let at = text.rfind("Short").expect("a use") as u32;
    let found = compilation
        .outline
        .references
        .iter()
        .find(|found| found.span.start == at)
        .expect("a reference");
    assert_eq!(found.definition.map(|span| span.start as usize), text.find("Short"));
    assert_eq!(found.ty.map(|ty| &*compilation.program[ty].name), Some("String"));
    assert_eq!(found.standing, Some(Standing::Subjective));
}
