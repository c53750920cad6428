use super::{TOUR, parsed, sound};
use crate::diagnostic::Code;
use crate::source::{FileId, SourceMap};
use crate::syntax::TokenKind::{self, *};
use crate::syntax::ast::TextPart;
use crate::syntax::{MAX_SOURCE_BYTES, lex};

#[track_caller]
fn kinds(text: &str) -> Vec<TokenKind> {
    let mut lexed = lex(FileId(0), text);
    assert_eq!(lexed.diagnostics, []);
    lexed.tokens.pop();
    lexed.tokens.into_iter().map(|token| token.kind).collect()
}

/// The parts of a string, with each insertion in angle brackets.
fn string(text: &str) -> String {
    let [Text(text)] = &kinds(text)[..] else { panic!("not one string") };
    let show = |part: &TextPart| match part {
        TextPart::Literal(words) => words.clone(),
        TextPart::Insert(path) => format!("<{path}>"),
    };
    text.parts.iter().map(show).collect()
}

#[test]
fn numbers_ranges_and_durations_are_told_apart() {
    assert_eq!(kinds("-1..1"), [Symbol("-"), Integer(1), Symbol(".."), Integer(1)]);
    assert_eq!(kinds("0.0..1.0"), [Float(0.0), Symbol(".."), Float(1.0)]);
    assert_eq!(kinds("1_000 2e-1"), [Integer(1000), Float(0.2)]);
    assert_eq!(kinds("10s 1.1m 5ms"), [Duration(10_000), Duration(66_000), Duration(5)]);
}

#[test]
fn strings_have_rusts_escapes() {
    assert_eq!(string(r#""a\n\t\"\\\x41\u{e9}""#), "a\n\t\"\\Aé");
    assert_eq!(string("\"one \\\n    line\""), "one line");
    assert_eq!(string(r##"r#"a "b" \n ${c}"#"##), r#"a "b" \n ${c}"#);
}

#[test]
fn strings_interpolate_in_both_spellings() {
    assert_eq!(string(r#""${a.b[2]}, {{ c }} $5 {d} \x24{e}""#), "<a.b[2]>, <c> $5 {d} ${e}");
}

#[test]
fn every_line_ending_gives_the_same_strings() {
    for end in ["\r\n", "\r"] {
        assert_eq!(string(&"\u{feff}# note\n\"a\nb \\\n c\"".replace('\n', end)), "a\nb c");
        assert_eq!(string(&"// note\nr\"a\nb\"".replace('\n', end)), "a\nb");
        assert_eq!(sound(&TOUR.replace('\n', end)).declarations.len(), 16);
    }
}

#[test]
fn comments_keep_their_places_and_docs_are_tokens() {
    let text = "# a\n// b\n/* c /* d */ */ //// e\n/// f\n/** g\n * h */";
    let comments = lex(FileId(0), text).comments;
    let comments: Vec<_> = comments.iter().map(|span| &text[span.range()]).collect();
    assert_eq!(comments, ["# a", "// b", "/* c /* d */ */", "//// e"]);
    assert_eq!(kinds(text), [Doc("f".into()), Doc("g\nh".into())]);
}

#[test]
fn a_source_past_the_limit_is_refused_unread() {
    assert_eq!(parsed(&" ".repeat(MAX_SOURCE_BYTES)).diagnostics, []);
    let refused = parsed(&"@".repeat(MAX_SOURCE_BYTES + 1)).diagnostics;
    assert_eq!(refused.iter().map(|d| d.code).collect::<Vec<_>>(), [Code::SourceTooLarge]);
}

#[test]
fn a_rendered_diagnostic_counts_columns_in_characters() {
    let text = "\u{feff}type A\r\ntype Café flwo F() {}\r\n";
    let mut sources = SourceMap::default();
    sources.add("menu.axon", text);
    assert_eq!(
        parsed(text).diagnostics[0].render(&sources),
        "error[E0010]: expected a declaration, found `flwo`\n --> menu.axon:2:11\n\
         2 | type Café flwo F() {}\n  |           ^^^^\nhelp: did you mean `flow`?\n"
    );
}
