use super::parsed;
use crate::diagnostic::Code::{self, *};
use crate::syntax::ast::{DeclarationKind, StatementKind};
use crate::syntax::{MAX_ERRORS, MAX_NESTING};

/// Programs with one fault each. `»` stands before the token to blame.
const FAULTS: &[(Code, &str)] = &[
    (UnknownCharacter, "persona P { tone: »@ language: \"en\" }"),
    (UnknownCharacter, "persona P { language: »“plain English” tone: formal }"),
    (UnknownCharacter, "persona P { language: »'en' }"),
    (UnknownCharacter, "persona P {»\u{a0}tone: formal }"),
    (Unterminated, "intent I { ask: »\"Who? }\nintent J { ask: \"Why?\" }"),
    (Unterminated, "intent I {\n ask: »r#\"Who?\"\n}"),
    (Unterminated, "flow F() { »/* note }"),
    (BadEscape, r#"intent I { ask: "C:»\data" }"#),
    (BadNumber, "tool T { timeout: »10sec sandbox: true }"),
    (BadNumber, "tool T { timeout: »0.5ms }"),
    (BadNumber, "context C { max_tokens: »9223372036854775808 }"),
    (BadInterpolation, r#"intent I { ask: "a »${b c} d" }"#),
    (BadInterpolation, r#"intent I { ask: "»{{b" }"#),
    (Syntax, "persona P { »tone formal language: \"en\" }"),
    (Syntax, "persona P { »tone = formal }"),
    (Syntax, "persona P { tone»: language: \"en\" }"),
    (Syntax, "persona P { tone: very »formal }"),
    (Syntax, "persona P { domain: [a »b] }"),
    (Syntax, "persona P { domain: [a, b») tone: formal }"),
    (Syntax, "persona P { tone: formal») }"),
    (Syntax, "persona P »tone: formal }"),
    (Syntax, "persona »{ tone: formal }"),
    (Syntax, "»persna P { tone: formal }"),
    (Syntax, "»pub type T { a: String }"),
    (Syntax, "type T { a: List<»String b: String }"),
    (Syntax, "type T { a: »[String] b: String }"),
    (Syntax, "type T(1..»)"),
    (Syntax, "type T(1..5) »{ a: String }"),
    (Syntax, "type T { a: String } »}"),
    (Syntax, "enum E { a»(String), b }"),
    (Syntax, "import a»::b"),
    (Syntax, "flow F(»doc Document) -> T { return doc }"),
    (Syntax, "flow F() »T { return 1 }"),
    (Syntax, "flow F() -> »{ return 1 }"),
    (Syntax, "flow F() »withn C { return 1 }"),
    (Syntax, "flow F() { »stpe A { ask: \"a\" } return A }"),
    (Syntax, "flow F() { step A { given: a, »b ask: \"a\" } }"),
    (Syntax, "flow F() { step A { »prob doc for [a] output: T } }"),
    (Syntax, "flow F() { step A { validate X »agaist T if a -> pass } }"),
    (Syntax, "flow F() { step A { if a -> »step B { ask: \"b\" } } }"),
    (Syntax, "flow F() { step A »ask: \"a\" } step B { ask: \"b\" } }"),
    (Syntax, "flow F() { let a »= step B { ask: \"b\" } }"),
    (Syntax, "flow F() { let a = (1 + ») return a }"),
    (Syntax, "flow F() { if a »= 1 -> return 1 else -> return 2 }"),
    (Syntax, "flow F() { if 1 < a »< 3 { return 1 } else { return 2 } }"),
    (Syntax, "flow F() { if a -> »retrun 1 else -> return 2 }"),
    (Syntax, "flow F() { match a { b »return 1 c -> return 2 } }"),
    (Syntax, "flow F() { for »[a] in b { return 1 } }"),
    (Syntax, "run F(a) »withn C effort: low"),
    (Unclosed, "persona P »{ tone: formal"),
    (Unclosed, "persona P { domain: »[\"a\" tone: formal }"),
    (Unclosed, "flow F() { step A »{ ask: \"a\" step B { ask: \"b\" } }"),
    (Unclosed, "flow F() »{ step A { ask: \"a\" }"),
    (Unclosed, "flow F»(a: T -> T { return a }"),
    (Unclosed, "run F»(a as P"),
    (Unsupported, "»ensemble E { agents: [A, B] }"),
    (Unsupported, "»know { type T }"),
    (Unsupported, "flow F() { »hibernate until \"noon\" return 1 }"),
    (Unsupported, "flow F() { step A { »stream { on_chunk: x } ask: \"a\" } }"),
    (Misplaced, "»#[derive(Eq)] type T"),
    (Misplaced, "type T »mod late;"),
    (Misplaced, "flow F() { »ask: \"a\" output: T }"),
    (Misplaced, "flow F() { »persona P { tone: formal } return 1 }"),
    (Misplaced, "flow F() { step A { ask: \"a\" } } »step B { ask: \"b\" } }"),
    (StrayDoc, "flow F() { »/// Reads.\n step A { ask: \"a\" } }"),
];

#[test]
fn one_fault_gives_one_error_on_its_token() {
    let wrong = FAULTS.iter().filter_map(|&(code, marked)| {
        let text = marked.replace('»', "") + "\ntype Next";
        let found = parsed(&text).diagnostics;
        let places: Vec<_> = found.iter().map(|d| (d.code, Some(d.span.start as usize))).collect();
        (places != [(code, marked.find('»'))]).then(|| format!("{marked}\n{found:?}\n\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn the_declaration_after_a_fault_is_read() {
    for (_, marked) in FAULTS.iter().filter(|(_, marked)| !marked.contains("/*")) {
        let file = parsed(&(marked.replace('»', "") + "\ntype Next")).file;
        let last = file.declarations.last().and_then(|last| last.name());
        assert_eq!(last.map(|name| name.text.as_str()), Some("Next"), "{marked}");
    }
}

#[test]
fn every_fault_is_reported() {
    let text = "persona P { tone formal language: } \
                flow F(a) { step A { ask \"a\" output: List< } let = 1 par {} retrun A }";
    assert_eq!(parsed(text).diagnostics.len(), 7, "{:#?}", parsed(text).diagnostics);
}

#[test]
fn what_failed_to_parse_keeps_its_name() {
    let file = parsed("flwo G() {} flow F() { stpe A {} let b = * }").file;
    assert_eq!(file.declarations[0].name().unwrap().text, "G");
    let DeclarationKind::Flow(flow) = &file.declarations[1].kind else { panic!("not a flow") };
    let names = flow.body.statements.iter().map(|statement| match &statement.kind {
        StatementKind::Error(Some(name)) => name.text.as_str(),
        _ => "",
    });
    assert_eq!(names.collect::<Vec<_>>(), ["A", "b"]);
}

#[test]
fn depth_of_any_kind_is_refused_once() {
    let shapes = [
        ("return ", "(", "1", ")"),
        ("return ", "[", "1", "]"),
        ("return ", "f(", "1", ")"),
        ("return ", "{ a: ", "1", "}"),
        ("return ", "not ", "a", ""),
        ("return ", "", "1", " + 1"),
        ("return ", "", "a", ".b"),
        ("return ", "", "a", "[0]"),
        ("let a: ", "List<", "T", ">"),
        ("", "par { ", "", "}"),
        ("", "if a -> ", "return 1", ""),
        ("if a {} ", "", "", "else if a {} "),
    ];
    for (start, before, middle, after) in shapes {
        let codes = |times: usize| {
            let (before, after) = (before.repeat(times), after.repeat(times));
            let end = if start.starts_with("let") { " = 1" } else { "" };
            let text = format!("flow F() {{ {start}{before}{middle}{after}{end} }}");
            parsed(&text).diagnostics.iter().map(|d| d.code).collect::<Vec<_>>()
        };
        assert_eq!(codes(MAX_NESTING - 2), [], "{before}{after}");
        assert_eq!(codes(20_000), [TooDeep], "{before}{after}");
    }
}

#[test]
fn chains_in_nested_brackets_add_up() {
    let chain = " + 1".repeat(100);
    let text = format!("flow F() {{ return ((1{chain}){chain}){chain} }}");
    assert_eq!(parsed(&text).diagnostics[0].code, TooDeep);
}

#[test]
fn reading_stops_after_too_many_errors() {
    for fault in ["@ ", "persona P { a } "] {
        let result = parsed(&fault.repeat(10 * MAX_ERRORS));
        assert_eq!(result.diagnostics.len(), MAX_ERRORS + 1);
        assert_eq!(result.diagnostics[MAX_ERRORS].code, TooManyErrors);
        assert_eq!(result.file.declarations, []);
    }
}
