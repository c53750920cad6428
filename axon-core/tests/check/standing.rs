//! No path leads from an opinion, a guess or a doubt to a fact.

use axon_core::diagnostic::Code;
use axon_core::eval::Evaluator;
use axon_core::ir::{Op, Standing};
use axon_core::value::Value;
use fastrand::Rng;

use crate::{compiled, fault, node, refused, sound};

const DECLARATIONS: &str = r#"
    type Note
    type Box { text: String }
    type Twin { text: Summary }
    enum Mood { good, bad }
    tool Echo { read_only: true }
    intent Retell { given: text ask: "Retell ${text}" }
    flow Same(text: String) -> String { return text }
    flow Shorten(text: Document) -> Summary { step Short { ask: "Shorten" } }
    flow Nested(text: String) -> String { step Inner { apply: Shorten(text) } }
"#;

/// Ways to make the `String` `OUT` of the `String` `IN`. `@` keeps other names apart.
const CARRIERS: &[&str] = &[
    r#"let OUT = IN"#,
    r#"let d@: Document = IN  let OUT: String = d@"#,
    r#"let OUT = "It says ${IN}""#,
    r#"let OUT = "It says " + IN"#,
    r#"let n@ = IN.length  let OUT = "${n@}""#,
    r#"let b@ = IN.contains("bad")  let OUT = "${b@}""#,
    r#"let OUT = ["a", "b"][IN.length % 2]"#,
    r#"let OUT = [IN, "plain"][0]"#,
    r#"let OUT = [[IN], ["plain"]].flatten()[0]"#,
    r#"let OUT = (["plain"] + [IN])[1]"#,
    r#"let OUT: String = IN.chunks(10, 0)[0]"#,
    r#"let r@ = Box { text: IN }  let OUT = r@.text"#,
    r#"let o@: String? = IN  let OUT = [o@].flatten()[0]"#,
    r#"step S@ { given: IN ask: "Sum up" output: Summary }  let OUT: String = S@"#,
    r#"step S@ { ask: "Sum up ${IN}" output: Note }  let OUT: String = S@"#,
    r#"let p@ = IN  step OUT { ask: "Go on" }"#,
    r#"step S@ { given: IN ask: "Box it" output: Box }  let OUT = S@.output.text"#,
    r#"step S@ { given: IN ask: "Mood?" output: Mood }  let OUT = "${S@}""#,
    r#"step S@ { probe IN for [names] }  let OUT = S@.names[0]"#,
    r#"step OUT { reason debate { given: IN ask: "Why?" } }"#,
    r#"let p@ = IN  reason socratic  step OUT { given: doc ask: "So?" }"#,
    r#"weave [IN, doc] into OUT"#,
    r#"weave { sources: [doc, IN] target: W@ format: structured }  let OUT: String = W@"#,
    r#"weave [IN, doc] into W@ { format: ranked }  let OUT = W@[0].claim"#,
    r#"step S@ { validate IN against Note output: Note }  let OUT: String = S@"#,
    r#"let r@ = Box { text: IN }  step S@ { validate r@ against Twin output: Twin }
       let OUT: String = S@.text"#,
    r#"if flag { let OUT = IN } else { let OUT = "plain" }"#,
    r#"match mood { good -> let OUT = "plain"  bad -> let OUT = IN }"#,
    r#"let p@ = "plain"  if flag -> let q@ = IN  step OUT { ask: "Go on" }"#,
    r#"for x@ in [IN] { let y@ = x@ }  let OUT = y@[0]"#,
    r#"for x@ in [1, 2] { step S@ { given: IN ask: "Again" } }  let OUT = S@.output[0]"#,
    r#"par { let OUT = IN  let z@ = 1 }"#,
    r#"step OUT { apply: Same(IN) }"#,
    r#"step OUT { given: IN apply: Nested }"#,
    r#"step OUT { given: IN apply: Retell }"#,
    r#"let OUT = use Echo(IN)"#,
    r#"use Echo on IN  step OUT { given: doc ask: "So?" }"#,
    r#"step OUT { use Echo(IN) ask: "So?" }"#,
    r#"remember IN in M@  let r@ = recall("it") from M@  let OUT: String = r@[0]"#,
    // A later run recalls what this one stores.
    r#"recall("it") from M@  step OUT { given: doc ask: "So?" }  remember IN in M@"#,
];

/// Ways to ask for a fact from the `String` `IN`.
const SINKS: &[&str] = &[
    r#"step Fact { given: IN ask: "State it" output: FactualClaim }"#,
    r#"step Fact { given: [doc, IN] ask: "State it" }"#,
    r#"step Fact { ask: "State ${IN}" output: List<FactualClaim> }  return Fact[0]"#,
    r#"step Fact { given: IN ask: "State it" output: CitedFact }"#,
    r#"step Fact { given: IN ask: "Report" output: StructuredReport }  return Fact.findings[0]"#,
    r#"weave [IN, doc] into Fact { format: FactualClaim }"#,
    r#"step Fact { use Echo(IN) output: FactualClaim }"#,
    r#"step Fact { apply: State(IN) }"#,
];

fn chain(label: &str, carriers: &[&str], sink: &str) -> String {
    let mut text = format!(
        r#"{DECLARATIONS}
        flow State(text: String) -> FactualClaim {{ step Stated {{ ask: "State it" }} }}
        flow Main(doc: Document, flag: Boolean, mood: Mood) -> FactualClaim {{
            step View {{ given: doc ask: "Well?" output: {label} }}
            let v0: String = View.output
        "#
    );
    for (at, carrier) in carriers.iter().enumerate() {
        let named =
            carrier.replace("IN", &format!("v{at}")).replace("OUT", &format!("v{}", at + 1));
        text += &(named.replace('@', &at.to_string()) + "\n");
    }
    text += &(sink.replace("IN", &format!("v{}", carriers.len())) + "\n}\n");
    (0..carriers.len()).fold(text, |text, at| format!("{text}memory M{at} {{ store: session }}\n"))
}

#[track_caller]
fn only_facts_pass(carriers: &[&str], sink: &str) {
    sound(&chain("FactualClaim", carriers, sink));
    for label in ["Opinion", "Speculation"] {
        let text = chain(label, carriers, sink);
        let error = fault(&text);
        assert!(matches!(error.code, Code::NotAFact | Code::NoEvidence), "{error:?}\n{text}");
        assert!(error.message.contains(&format!("the `{label}` of step `View`")), "{error:?}");
    }
    let text = chain("Uncertainty", carriers, sink);
    let compilation = compiled(&text);
    let mut errors = compilation.diagnostics.iter().filter(|found| found.is_error());
    assert!(errors.any(|error| error.message.contains("Uncertain")), "{text}");
}

#[test]
fn nothing_that_carries_a_value_drops_its_standing() {
    for (carrier, sink) in CARRIERS.iter().zip(SINKS.iter().cycle()) {
        only_facts_pass(&[carrier], SINKS[0]);
        only_facts_pass(&[carrier], sink);
    }
}

#[test]
fn no_chain_of_them_does_either() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..120 {
        let carriers: Vec<_> =
            (0..rng.usize(2..9)).flat_map(|_| rng.choice(CARRIERS)).copied().collect();
        only_facts_pass(&carriers, SINKS[rng.usize(..SINKS.len())]);
    }
}

fn with_view(label: &str, output: &str, body: &str) -> String {
    format!(
        r#"type Hard {{ claim: FactualClaim }}  type Soft {{ claim: Opinion }}
        type Mixed {{ fact: FactualClaim, take: Opinion }}
        flow Main(doc: Document) -> {output} {{
            step View {{ given: doc ask: "Well?" output: {label} }}
            {body}
        }}"#
    )
}

#[test]
fn no_slot_takes_an_opinion_as_a_fact() {
    for (label, output, body) in [
        ("Opinion", "FactualClaim?", "return «View»"),
        ("Opinion", "List<FactualClaim>", "return [«View»]"),
        ("Opinion", "Hard", "return Hard { claim: «View» }"),
        ("Opinion", "FactualClaim", r#"return «"${View}"»"#),
        ("Opinion", "FactualClaim", "let s: String = View  return «s»"),
        ("Opinion", "Opinion", "validate View against «FactualClaim»"),
        ("Opinion", "FactualClaim", "step «C» { validate View against String }"),
        ("Soft", "Hard", "step C { validate View against Soft output: «Hard» }"),
        ("Mixed", "FactualClaim", "return «View.take»"),
        ("Mixed", "FactualClaim", r#"step «F» { given: View ask: "So?" }"#),
        ("Mixed", "List<FactualClaim>", "return [View.fact, «View.take»]"),
        ("List<Opinion>", "List<FactualClaim>", "for v in View { let «w» = [v][0] }"),
    ] {
        let error = refused(Code::NotAFact, &with_view(label, output, body));
        assert!(error.message.contains("`Opinion` of step `View`"), "{}", error.message);
    }
}

#[test]
fn renaming_plain_text_makes_no_fact_either() {
    let renamed = "step C { validate View against Summary output: «FactualClaim» }";
    refused(Code::NotAFact, &with_view("Summary", "FactualClaim", renamed));
    refused(Code::Mismatch, &with_view("Summary", "FactualClaim", r#"let s = "so"  return «s»"#));
    refused(Code::Mismatch, &with_view("FactualClaim", "CitedFact", "return «View»"));
}

#[test]
fn doubt_never_wears_off() {
    for (output, body) in [
        ("Summary", r#"step «S» { given: View ask: "So?" }"#),
        ("Summary", r#"step «S» { validate View against Summary output: Summary }"#),
        ("FactualClaim", r#"step S { given: View ask: "So?" output: Hard }  return «S.claim»"#),
        ("Integer", r#"step S { given: View ask: "So?" }  return «S.length + 1»"#),
    ] {
        refused(Code::Uncertain, &with_view("Uncertainty", output, body));
    }
    sound(&with_view("Uncertainty", "Uncertain<Summary>", r#"step S { given: View ask: "So?" }"#));
    sound(&with_view(
        "Uncertainty",
        "Uncertainty",
        r#"step S { given: View ask: "So?" output: Hard }"#,
    ));
}

#[test]
fn evidence_leads_from_an_opinion_to_a_fact() {
    for output in ["CitedFact", "Hard", "List<CitedFact>", "StructuredReport"] {
        let program =
            sound(&with_view("Opinion", output, r#"step F { given: [View, doc] ask: "True?" }"#));
        assert_eq!(node(&program, "F").standing, Standing::Subjective);
        refused(
            Code::NoEvidence,
            &with_view("Opinion", output, r#"step «F» { given: View ask: "True?" }"#),
        );
    }
    sound(&with_view("Mixed", "FactualClaim", r#"step F { given: View.fact ask: "So?" }"#));
}

#[test]
fn a_tool_forges_no_citation() {
    refused(Code::NoEvidence, "tool T {}  flow Main() -> CitedFact { step «S» { use T() } }");
}

#[test]
fn a_tool_that_the_model_may_call_is_an_input() {
    let text = r#"tool Pundit { output_type: Opinion }
        flow Main(doc: Document) -> FactualClaim { step «S» { ask: "So?" tools: [Pundit] } }"#;
    assert!(refused(Code::NotAFact, text).message.contains("`Opinion` of tool `Pundit`"));
}

#[test]
fn one_flow_reads_what_another_remembers() {
    let text = r#"memory M { store: persistent }
        flow Read() -> FactualClaim { step «S» { recall("it") from M ask: "So?" } }
        flow Save(text: String) { remember text in M }
        flow Write(take: Opinion) { step Saved { apply: Save(take) } }"#;
    assert!(refused(Code::NotAFact, text).message.contains("parameter `take`"));
}

#[test]
fn a_callee_has_a_graph_for_each_standing_of_arguments() {
    let program = sound(
        r#"flow Short(text: String) -> Summary { step S { ask: "Shorten" } }
        flow Main(doc: Document, take: Opinion, guess: Speculation) -> List<Summary> {
            step A { apply: Short(doc) }  step B { apply: Short(take) }  step C { apply: Short(guess) }
            return [A, B, C]
        }"#,
    );
    let [a, b, c] = ["A", "B", "C"].map(|name| match &node(&program, name).op {
        Op::Apply(apply) => apply.graph,
        other => panic!("{other:?}"),
    });
    assert_eq!(b, c);
    assert_eq!(
        [a, b].map(|graph| program[graph].nodes[0].standing),
        [Standing::Plain, Standing::Subjective]
    );
}

#[test]
fn text_made_of_a_subjective_number_is_no_evidence_at_run_time() {
    let body =
        r#"step N { given: View ask: "How bad?" output: Integer }  let s = "It scores ${N}""#;
    let program = sound(&with_view("Opinion", "String", body));
    let Op::Compute(expr) = node(&program, "s").op else { panic!("no computation") };
    let value = Evaluator::new(&program).with_slots(&|_| Some(Value::Integer(3))).eval(expr);
    assert_eq!(value.map(|value| value.standing()), Ok(Standing::Subjective));
}
