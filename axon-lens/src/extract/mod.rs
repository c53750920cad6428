//! The extractor: `prose` drops code and block quotations, `sentences` cuts the rest into words,
//! `cues` finds the phrases that `cues.txt` lists, and this file makes beliefs of them.
//!
//! No stage looks more than a fixed distance ahead, so the time is linear in the text.

mod confidence;
mod cues;
mod pattern;
mod prose;
mod sentences;
mod words;

use std::ops::Range;

use serde_json::Value;

use crate::{Belief, BeliefType, redact};
use cues::{CUES, Cue, Side};
use sentences::Sentence;
use words::Word;

/// The beliefs in a text, in order: at most one of each type for a sentence.
///
/// Secrets are [redacted](redact) first. Code and quotations hold no beliefs of the writer's. A
/// text that is JSON is read string by string, and lines are then counted within each string.
pub fn extract(text: &str) -> Vec<Belief> {
    let text = text.trim_start_matches('\u{feff}');
    let mut beliefs = Vec::new();
    let json = text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text));
    match json {
        Some(Ok(json)) => read_json(&json, &mut beliefs),
        _ => read_text(text, &mut beliefs),
    }
    beliefs
}

fn read_json(json: &Value, beliefs: &mut Vec<Belief>) {
    match json {
        Value::String(text) => read_text(text, beliefs),
        Value::Array(items) => items.iter().for_each(|item| read_json(item, beliefs)),
        Value::Object(members) => (members.iter())
            .filter(|(key, _)| !matches!(key.as_str(), "quote" | "quotes"))
            .for_each(|(_, member)| read_json(member, beliefs)),
        _ => {}
    }
}

fn read_text(text: &str, beliefs: &mut Vec<Belief>) {
    let text = redact(text).text;
    let (mut tokens, mut cues) = (Vec::new(), Vec::new());
    let mut under_plan = false;
    for block in prose::blocks(&text) {
        under_plan &= block.is_item;
        let mut is_step = under_plan;
        let (mut line, mut counted) = (block.line, 0);
        sentences::split(block.text, &CUES.vocabulary, &mut tokens, |sentence| {
            CUES.find(sentence, &mut cues);
            if std::mem::take(&mut is_step) {
                cues.insert(0, Cue { kind: BeliefType::Planning, words: 0..1, evidence: None });
            }
            if !block.is_item {
                under_plan = (block.is_heading || sentence.ends_with(Word::COLON))
                    && cues.iter().any(|cue| cue.kind == BeliefType::Planning);
            }
            for (index, cue) in cues.iter().enumerate() {
                if cues[..index].iter().any(|earlier| earlier.kind == cue.kind)
                    || cues.iter().any(|other| covers(other.kind, cue.kind))
                {
                    continue;
                }
                let start = sentence.tokens[0].start;
                line += memchr::memchr_iter(b'\n', &block.text.as_bytes()[counted..start]).count();
                counted = start;
                beliefs.push(belief(sentence, cue, line));
            }
        });
    }
}

/// Whether one type says all that another in the same sentence would.
fn covers(wider: BeliefType, narrower: BeliefType) -> bool {
    use BeliefType::*;
    matches!(
        (wider, narrower),
        (Planning, Intention)
            | (SelfCorrection, Contradiction | Assumption)
            | (Contradiction, Evidence | Assumption)
    )
}

fn belief(sentence: &Sentence, cue: &Cue, line: usize) -> Belief {
    use BeliefType::*;
    let words = match cue.kind {
        Assumption | Intention | Uncertainty => clause(sentence, &cue.words),
        // These relate one clause to another.
        Causal | Evidence | Contradiction | Planning | SelfCorrection => 0..sentence.tokens.len(),
    };
    let evidence = cue.evidence.map(|side| sentence.text_of(beside(sentence, &cue.words, side)));
    Belief {
        kind: cue.kind,
        belief: sentence.text_of(words),
        evidence: evidence.filter(|text| !text.is_empty()),
        confidence: confidence::of(sentence, cue),
        line,
    }
}

/// The words around a cue, as far as a semicolon or a comma with a conjunction.
fn clause(sentence: &Sentence, cue: &Range<usize>) -> Range<usize> {
    let joins = |at: usize| {
        sentence.word(at) == Word::COMMA && CUES.conjunctions.contains(sentence.word(at + 1))
    };
    let parts = |&at: &usize| joins(at) || sentence.word(at) == Word::SEMICOLON;
    let start = (0..cue.start).rfind(parts).map_or(0, |at| at + 1 + usize::from(joins(at)));
    start.min(cue.start)
        ..(cue.end..sentence.tokens.len()).find(parts).unwrap_or(sentence.tokens.len())
}

/// The words on one side of a cue, as far as a pause outside brackets.
fn beside(sentence: &Sentence, cue: &Range<usize>, side: Side) -> Range<usize> {
    let mut depth = 0;
    let mut pauses = |at: usize, enter: Word, leave: Word| {
        let word = sentence.word(at);
        depth += i32::from(word == enter) - i32::from(word == leave);
        depth < 0 || depth == 0 && word.is_pause() && word != leave
    };
    match side {
        Side::After => {
            let (start, end) = (
                cue.end + usize::from(sentence.word(cue.end) == Word::COMMA),
                sentence.tokens.len(),
            );
            start..(start..end).find(|&at| pauses(at, Word::OPEN, Word::CLOSE)).unwrap_or(end)
        }
        Side::Before => {
            let is_content =
                |word: Word| word == Word::CLOSE || !word.is_pause() && !CUES.links.contains(word);
            let end =
                (0..cue.start).rfind(|&at| is_content(sentence.word(at))).map_or(0, |at| at + 1);
            (0..end).rfind(|&at| pauses(at, Word::CLOSE, Word::OPEN)).map_or(0, |at| at + 1)..end
        }
    }
}
