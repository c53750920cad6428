//! A text as the stems of its words, whatever their case and accents.
//!
//! A memory file stores these, so a change here needs a new version of its format.

use std::collections::HashMap;

use icu_normalizer::DecomposingNormalizer;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

/// Words that a query drops if it has others: they would match nearly every English entry.
const FILLERS: &[&str] = &[
    "a", "about", "an", "and", "are", "as", "at", "be", "by", "did", "do", "does", "for", "from",
    "has", "have", "how", "i", "in", "is", "it", "of", "on", "or", "s", "t", "that", "the", "this",
    "to", "was", "we", "were", "what", "when", "where", "which", "who", "why", "with", "you",
];

/// A number, the lowest byte first. That byte counts a stem in a text, and the rest is its hash.
pub type Term = [u8; 8];

const COUNT: u64 = 0xFF;

pub fn count_of(term: Term) -> u8 {
    term[0]
}

pub fn stem_of(term: Term) -> u64 {
    u64::from_le_bytes(term) & !COUNT
}

/// Makes the terms of many texts, and stems each word once.
#[derive(Default)]
pub struct Analyser(HashMap<Box<str>, u64>);

impl Analyser {
    /// One for each stem, in the order of their hashes.
    pub fn terms(&mut self, text: &str) -> Vec<Term> {
        let mut stems = Vec::new();
        for word in words_of(&fold(text)) {
            let known = self.0.get(word).copied();
            stems.push(known.unwrap_or_else(|| *self.0.entry(word.into()).or_insert(stem(word))));
        }
        stems.sort_unstable();
        let term = |same: &[u64]| (same[0] | COUNT.min(same.len() as u64)).to_le_bytes();
        stems.chunk_by(u64::eq).map(term).collect()
    }
}

/// The stems to search for, in order and once each.
pub fn stems_of_query(query: &str) -> Vec<u64> {
    let query = fold(query);
    let has_others = words_of(&query).any(|word| !FILLERS.contains(&word));
    let words = words_of(&query).filter(|word| !(has_others && FILLERS.contains(word)));
    let mut stems: Vec<u64> = words.map(stem).collect();
    stems.sort_unstable();
    stems.dedup();
    stems
}

/// The text in lower case, with ligatures spelled out and without the accents of European scripts.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    DecomposingNormalizer::new_nfkd()
        .normalize_iter(text.chars())
        .filter(|c| !is_accent(c))
        .collect::<String>()
        .to_lowercase()
}

/// Unicode's words, cut again where it joins them: `report.pdf` and `l'eau` are two each.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.unicode_words().flat_map(|word| word.split(['.', ':', '_', '\'', '’']));
    parts.filter(|part| !part.is_empty())
}

/// The FNV-1a hash of a word's stem, spread so that any of its bits will do for a filter.
fn stem(word: &str) -> u64 {
    // What is longer is no English word, and the stemmer is quadratic on some.
    let stem =
        if word.len() > 64 { word.into() } else { Stemmer::create(Algorithm::English).stem(word) };
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    stem.bytes().fold(0xCBF2_9CE4_8422_2325, step).wrapping_mul(0x9E37_79B9_7F4A_7C15) & !COUNT
}
