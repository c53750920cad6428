//! No text makes the compiler panic or hang, and what it accepts is sound IR.

use axon_core::source::FileId;
use axon_core::syntax::lex;
use fastrand::Rng;

use crate::{accepted, compiled};

const TOUR: &str = include_str!("tour.axon");

/// Whether the text is a program.
fn survives(text: &str) -> bool {
    let compilation = compiled(text);
    for found in &compilation.diagnostics {
        for span in found.labels.iter().map(|label| label.span).chain([found.span]) {
            assert!(compilation.sources[span.file].text().get(span.range()).is_some(), "{text}");
        }
    }
    assert_eq!(compilation.outline.types.len(), compilation.program.types.len());
    assert_eq!(compilation.outline.flows.len(), compilation.program.flows.len());
    if compilation.has_errors() {
        return false;
    }
    let program = accepted(compilation, text);
    // A flow that failed with no error would be left with another's graph.
    let mut graphs: Vec<_> = program.flows.iter().map(|flow| flow.graph).collect();
    graphs.sort();
    assert!(graphs.windows(2).all(|pair| pair[0] != pair[1]), "{text}");
    true
}

fn damaged(
    seed: u64,
    rounds: usize,
    pieces: &[&str],
    swap: impl Fn(&str, &str) -> bool,
    between: &str,
) -> usize {
    let mut rng = Rng::with_seed(seed);
    let round = |_: &usize| {
        let mut text = pieces.to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..text.len());
            let others = pieces.iter().chain(&[""]).filter(|other| swap(text[at], other));
            text[at] = rng.choice(others.collect::<Vec<_>>()).unwrap_or(&"");
        }
        survives(&text.join(between))
    };
    (0..rounds).filter(round).count()
}

#[test]
fn the_tour_is_clean() {
    assert_eq!(compiled(TOUR).render(), "");
}

#[test]
fn any_word_may_stand_for_any_other() {
    let tokens: Vec<_> =
        lex(FileId(0), TOUR).tokens.iter().map(|token| &TOUR[token.span.range()]).collect();
    let is_word = |token: &str| token.starts_with(|c: char| c.is_alphanumeric() || c == '"');
    let swap = |old: &str, new: &str| {
        if is_word(old) { is_word(new) } else { old == new || new.is_empty() }
    };
    assert!(damaged(4, 400, &tokens, swap, " ") > 10, "too few reach the IR");
}

#[test]
fn any_line_may_stand_for_any_other() {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let shape = |line: &str| {
        (indent(line).min(1), line.matches('{').count() as i32 - line.matches('}').count() as i32)
    };
    let swap = |old: &str, new: &str| shape(old) == shape(new);
    assert!(
        damaged(5, 400, &TOUR.lines().collect::<Vec<_>>(), swap, "\n") > 20,
        "too few reach the IR"
    );
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let saved = format!("\u{feff}{}", TOUR.replace('\n', "\r\n"));
    assert_eq!(accepted(compiled(&saved), &saved), compiled(TOUR).program);
}
