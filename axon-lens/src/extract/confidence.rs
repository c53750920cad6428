//! How firmly a belief is worded: a baseline for its type, moved by the words near its cue.

use super::cues::{CUES, Cue};
use super::sentences::Sentence;
use super::words::WordSet;
use crate::BeliefType;

/// The classes of words in `cues.txt` that move a confidence, and by how many tenths.
const SHIFTS: [(&str, i8); 4] =
    [("@certain", 2), ("@likely", 1), ("@possible", -2), ("@uncertain", -3)];
const UNCERTAIN: usize = 3;
/// How many bytes from the cue a marker may be.
const REACH: usize = 80;

pub struct Markers([WordSet; SHIFTS.len()]);

impl Markers {
    pub fn new(set: impl Fn(&str) -> WordSet) -> Self {
        Self(SHIFTS.map(|(class, _)| set(class)))
    }
}

pub fn of(sentence: &Sentence, cue: &Cue) -> f64 {
    let start = sentence.tokens[cue.words.start].start.saturating_sub(REACH);
    let end = sentence.tokens[cue.words.end - 1].end + REACH;
    let mut present = [false; SHIFTS.len()];
    for (at, token) in sentence.tokens.iter().enumerate() {
        let class = CUES.markers.0.iter().position(|words| words.contains(token.word));
        if let Some(class) = class.filter(|_| token.end > start && token.start < end) {
            // "Not certain" is a doubt, and "no doubt" is none.
            match (CUES.is_denied(sentence, at), class) {
                (false, _) => present[class] = true,
                (true, UNCERTAIN) => {}
                (true, _) => present[UNCERTAIN] = true,
            }
        }
    }
    let shift: i8 = SHIFTS
        .iter()
        .zip(present)
        .map(|((_, shift), is_present)| shift * i8::from(is_present))
        .sum();
    f64::from((baseline(cue.kind) + shift).clamp(1, 10)) / 10.0
}

/// In tenths.
fn baseline(kind: BeliefType) -> i8 {
    match kind {
        BeliefType::Intention => 8,
        BeliefType::Causal => 7,
        BeliefType::Evidence | BeliefType::Planning => 6,
        BeliefType::Assumption | BeliefType::SelfCorrection => 5,
        BeliefType::Contradiction => 4,
        BeliefType::Uncertainty => 3,
    }
}
