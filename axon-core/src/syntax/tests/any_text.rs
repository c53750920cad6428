use fastrand::Rng;

use super::{TOUR, parsed};
use crate::source::{FileId, SourceMap};
use crate::syntax::{SYMBOLS, lex};

const ODDITIES: &[&str] = &[
    "\"",
    "r#\"",
    "\\",
    "\\u{",
    "\\x",
    "${",
    "{{",
    "/*",
    "*/",
    "///",
    "#",
    "#![",
    "'",
    "“",
    "\r",
    "\n",
    "\0",
    "\u{feff}",
    "é",
    "🦀",
    "1e",
    "9999999999999999999999",
    "know {",
    "r#",
];

fn pieces() -> Vec<&'static str> {
    lex(FileId(0), TOUR).tokens.iter().map(|token| &TOUR[token.span.range()]).collect()
}

/// Parses a text, and checks that every diagnostic points into it and can be shown.
fn survives(text: &str) {
    let mut sources = SourceMap::default();
    sources.add("any.axon", text);
    for diagnostic in parsed(text).diagnostics {
        assert!(text.get(diagnostic.span.range()).is_some(), "{diagnostic:?} in {text:?}");
        assert!(diagnostic.render(&sources).contains("any.axon:"));
    }
}

#[test]
fn no_soup_of_tokens_panics_or_hangs() {
    let (mut rng, all) = (Rng::with_seed(1), [&pieces(), SYMBOLS, ODDITIES, ODDITIES].concat());
    for _ in 0..5000 {
        let piece = |_| [all[rng.usize(..all.len())], if rng.bool() { " " } else { "" }].concat();
        survives(&(0..30).map(piece).collect::<String>());
    }
}

#[test]
fn no_damage_to_a_program_panics_or_hangs() {
    let (mut rng, whole) = (Rng::with_seed(2), pieces());
    let extra = [&whole, SYMBOLS, ODDITIES].concat();
    for _ in 0..600 {
        let mut damaged = whole.clone();
        for _ in 0..rng.usize(1..20) {
            let at = rng.usize(..damaged.len());
            damaged[at] = if rng.bool() { "" } else { extra[rng.usize(..extra.len())] };
        }
        survives(&damaged.join(" "));
    }
}

#[test]
fn no_prefix_of_a_program_panics_or_hangs() {
    TOUR.char_indices().step_by(3).for_each(|(end, _)| survives(&TOUR[..end]));
}

#[test]
fn a_lost_token_gives_one_error_at_most() {
    let whole = pieces();
    let cascades = (0..whole.len()).filter_map(|lost| {
        let text = [&whole[..lost], &whole[lost + 1..]].concat().join("\n").replace("#!\n", "#!");
        let found = parsed(&text).diagnostics;
        let around = whole[lost.saturating_sub(3)..(lost + 3).min(whole.len())].join(" ");
        let messages: Vec<_> = found.iter().map(|d| &d.message).collect();
        (found.len() > 1).then(|| format!("`{}` in `{around}`: {messages:?}\n", whole[lost]))
    });
    let cascades: String = cascades.collect();
    assert!(cascades.is_empty(), "{cascades}");
}
