use super::{TOUR, sound, statements};
use crate::syntax::ast::*;

fn expr(text: &str) -> Expr {
    match statements(&format!("return {text}")).remove(0).kind {
        StatementKind::Return(value) => value,
        other => panic!("not a return: {other:?}"),
    }
}

fn step(body: &str) -> Step {
    match statements(&format!("step S {{ {body} }}")).remove(0).kind {
        StatementKind::Step(step) => step,
        other => panic!("not a step: {other:?}"),
    }
}

#[test]
fn the_whole_language_parses() {
    let file = sound(TOUR);
    assert_eq!(file.module.unwrap().text, "claims");
    assert_eq!(file.allows[0].text, "W0001");
    let severity = &file.declarations[9];
    assert_eq!(severity.doc, "How bad it is.");
    assert_eq!(&TOUR[severity.span.range()], "enum Severity { minor, major total }");
    let DeclarationKind::Run(run) = &file.declarations[15].kind else { panic!("not a run") };
    let modifiers: Vec<_> = run.modifiers.items.iter().map(|field| &field.name.text).collect();
    assert_eq!(modifiers, ["within", "constrained_by", "on_failure"]);
}

#[test]
fn operators_bind_by_strength_and_to_the_left() {
    for (written, shown) in [
        ("(a or (b and (c < (d + (e * (not f))))))", "a or b and c < d + e * not f"),
        ("(a - b) - c", "a - b - c"),
        ("a - (b - c)", "a - (b - c)"),
        ("(a || b) && !c", "(a or b) and not c"),
        ("(-a).b(1, k: 90s)[0] -1", "(-a).b(1, k: 90s)[0] - 1"),
        ("T{a:Kind::x b}", "T { a: Kind.x, b: b }"),
    ] {
        assert_eq!(expr(written).to_string(), shown);
        assert_eq!(expr(shown).to_string(), shown);
    }
    assert_eq!(expr("-9223372036854775808").kind, ExprKind::Integer(i64::MIN));
}

#[test]
fn keywords_are_contextual() {
    let step = step("given: context reason { ask: step } use: x or: y if: type output: run");
    let names: Vec<_> = step.fields.items.iter().map(|field| &field.name.text).collect();
    assert_eq!(names, ["given", "use", "or", "if", "output"]);
    assert_eq!(step.clauses.len(), 1);
    sound("type T { type: String, flow: String, r#in: String } enum E { type, run, step }");
}

#[test]
fn a_value_is_a_type_only_by_its_shape() {
    let step = step("a: List<T?>? b: T c: raise d: raise E");
    let [list, word, bare, named] = &step.fields.items[..] else { panic!("not four fields") };
    assert!(matches!(&list.value, Value::Type(ty) if ty.to_string() == "List<T?>?"));
    assert_eq!(word.value.to_type().unwrap().to_string(), "T");
    assert!(matches!(&bare.value, Value::Expr(value) if value.word().is_some()));
    assert!(matches!(named.value, Value::Expr(Expr { kind: ExprKind::Action(..), .. })));
}

#[test]
fn rules_in_a_step_join_the_validate_before_them() {
    let step = step("if a -> pass validate X against T if b -> raise if c -> refine { k: 1 }");
    let ClauseKind::Validate(_, _, rules) = &step.clauses[0].kind else { panic!("no validate") };
    let actions: Vec<_> = rules.iter().map(|rule| rule.action.to_string()).collect();
    assert_eq!(actions, ["raise", "refine(k: 1)"]);
    assert_eq!(step.rules.len(), 1);
}

#[test]
fn else_binds_to_the_nearest_if() {
    let outer = statements("if a -> if b -> return 1 else -> return 2").remove(0);
    let StatementKind::If(_, then, None) = outer.kind else { panic!("the outer if took it") };
    assert!(matches!(then.statements[0].kind, StatementKind::If(_, _, Some(_))));
}
