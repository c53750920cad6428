//! Each fault in a flow gives one error, on the very token.

use axon_core::diagnostic::Code::{self, *};

use crate::refused;

#[track_caller]
fn all_refused(cases: &[(Code, &str)]) {
    for (code, body) in cases {
        let text = format!(
            r#"enum Kind {{ a, b }}  type Pair {{ x: String, y: Integer }}  memory M {{ store: session }}
            type Maybe {{ opt: String? }}  persona P {{ tone: formal }}  tool T {{ parameters: {{ q: String }} }}
            flow Other(pair: Pair) -> String {{ return pair.x }}
            flow Main(doc: Document, n: Integer, kind: Kind, opt: String?) -> String {{
                step A {{ given: doc ask: "a" }}
                {body}
            }}"#
        );
        refused(*code, &text);
    }
}

#[test]
fn names() {
    all_refused(&[
        (NotInScope, r#"par { let p = 1  let q = «p» }  return A"#),
        (NotInScope, r#"for x in [1] { let y = x }  return «x»"#),
        (NotInScope, r#"if n > 1 { let p = 1 } else { let p = "one" }  return «p»"#),
        (NotInScope, r#"let p = «p»"#),
        (Duplicate, r#"par { let p = "a"  let «p» = "b" }"#),
        (Duplicate, r#"for «doc» in [1] { let y = 1 }  return A"#),
        (Duplicate, r#"if n > 1 -> let «A» = "b""#),
        (WrongKind, r#"step B use «M» { ask: "b" }"#),
        (WrongKind, r#"step B { apply: «T» }"#),
        (WrongKind, r#"step B { ask: "b" tools: [«P»] }"#),
        (NoSuchMember, r#"step B { probe doc for [names] }  return B.«dates»[0]"#),
    ]);
}

#[test]
fn control() {
    all_refused(&[
        (Misplaced, "for x in [1] { «return A» }"),
        (Misplaced, "par { «return A» }"),
        (Unreachable, "if n > 1 { return A } else { return A }  «let p = 1»"),
        (Unreachable, "match kind { _ -> return A  «a» -> return A }"),
        (NotExhaustive, "match «kind» { a -> return A }"),
        (Repeated, "match kind { a | b -> return A  «a» -> return A }"),
        (NoSuchMember, "match kind { a -> return A  «c» -> return A }"),
        (BadOperand, "match «n» { a -> return A }"),
        (BadOperand, "for x in «doc» { let y = x }  return A"),
        (BadOperand, "if «n» -> return A"),
        (MaybeNull, "if not opt.is_null -> let p = 1  return «opt»"),
        (MaybeNull, "if opt.is_null or n > 1 -> return «opt»"),
        (Mismatch, "if n > 1 -> let «p» = 1"),
        (Mismatch, "let «p» = n"),
    ]);
    refused(NoResult, r#"flow «F»(n: Integer) -> String { if n > 1 -> return "a" }"#);
    refused(Mismatch, r#"flow F(n: Integer) { if n > 1 -> return "a"  return «n» }"#);
    let sent =
        refused(Mismatch, r#"tool T {}  flow F() -> Summary { step S { ask: "a" }  use «T»(S) }"#);
    assert!(sent.help.is_some_and(|help| help.contains("`return` it")));
    refused(Cycle, "flow F() { step S { apply: G } }  flow G() { step S { apply: «F» } }");
}

#[test]
fn steps() {
    all_refused(&[
        (MissingField, "step «B» { given: doc }"),
        (MissingField, "step «B» { reason debate }"),
        (MissingField, "step B { probe doc for «[]» }"),
        (BadValue, r#"step B { ask: «" "» }"#),
        (Repeated, r#"step B { given: [A, «A.output»] ask: "b" }"#),
        (Repeated, r#"step B { ask: "b" reason debate «reason» socratic }"#),
        (Conflict, r#"step B { «apply»: Other ask: "b" }"#),
        (Conflict, r#"step B { use T("q") «confidence_floor»: 0.5 }"#),
        (Conflict, r#"step B use «P» { use T("q") }"#),
        (Conflict, r#"step B { use T("q") use «T»("r") }"#),
        (Conflict, r#"step B { reason debate { ask: "b" «chain_of_thought: true» } }"#),
        (UnknownField, r#"step B { ask: "b" «format»: list }"#),
        (UnknownWord, r#"reason «chain_of_thougt» { ask: "b" }"#),
        (OutOfRange, r#"reason { ask: "b" depth: «0» }"#),
        (NoCases, r#"step B { ask: "b" «reason» case_based }"#),
        (Mismatch, r#"step B { ask: "b" output: «Conversation» }  return A"#),
        (Arguments, "step B { apply: «Other» }"),
        (Arguments, "use «T»()"),
        (Arguments, r#"use T(«query»: "q")"#),
        (Mismatch, "use T(«n»)"),
        (Mismatch, r#"step B { apply: Other({ x: "x", y: 1 }) output: «Integer» }"#),
    ]);
}

#[test]
fn gates() {
    all_refused(&[
        (Mismatch, "validate A against «Pair»"),
        (BadGate, "validate doc against String { if «confidence» < 0.5 -> pass }"),
        (BadGate, "if n > 1 -> validate A against String { if is_empty -> «refine» }"),
        (BadGate, "let p = A + A  validate A against String { if «p».is_empty -> refine }"),
        (BadGate, "let p = A + A  «refine» { max_attempts: 2 }"),
        (Repeated, "refine { max_attempts: 2 }  «refine» { max_attempts: 3 }"),
        (BadFallback, "refine { on_exhaustion: fallback(«1») }"),
        (BadFallback, "refine { on_exhaustion: fallback(«doc») }"),
        (
            MaybeNull,
            r#"if opt.is_null -> return A  step B { ask: "b" output: Maybe  if «opt».is_empty -> refine }  return A"#,
        ),
        (BadValue, "validate A against String { if is_empty -> «raise» }"),
    ]);
}

#[test]
fn a_backend_must_agree_with_its_memory() {
    for fields in
        ["in_memory store: persistent", "sqlite store: session", "vector_db retrieval: exact"]
    {
        refused(Conflict, &format!("memory M {{ «backend»: {fields} }}"));
    }
}

#[test]
fn weaves() {
    all_refused(&[
        (BadWeave, "weave «[A]» into W"),
        (BadWeave, "weave [A, doc] into W { priority: [«Ghost.output»] }"),
        (BadWeave, "weave [A, doc] into W { «include»: [x] }"),
        (BadWeave, "weave [A, doc] into W { format: Pair include: «[x]» }"),
        (NoSuchMember, "weave [A, doc] into W { format: Pair include: [x, y, «z»] }"),
        (MissingField, "«weave» { target: W }"),
        (UnknownWord, "weave [A, doc] into W { style: «blend» }"),
        (Conflict, "weave [A, doc] into W { «quorum»: 2 }"),
        (OutOfRange, "weave [A, doc] into W { style: consensus quorum: «3» }"),
    ]);
}
