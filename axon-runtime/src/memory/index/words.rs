//! Full-text search: BM25 over the stems of words, whatever their case and accents.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use icu_normalizer::DecomposingNormalizer;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

/// BM25's `k1`: how soon repeats of a word stop counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much a long text is held back.
const LENGTH_PENALTY: f32 = 0.75;

/// Words that a query drops if it has others: they would match nearly every English entry.
const FILLERS: &[&str] = &[
    "a", "about", "an", "and", "are", "as", "at", "be", "by", "did", "do", "does", "for", "from",
    "has", "have", "how", "i", "in", "is", "it", "of", "on", "or", "s", "t", "that", "the", "this",
    "to", "was", "we", "were", "what", "when", "where", "which", "who", "why", "with", "you",
];

/// An inverted index.
#[derive(Default)]
pub struct Words {
    /// The term of each word that has been seen, so that it is stemmed once.
    words: HashMap<Box<str>, usize>,
    /// The term of each stem.
    stems: HashMap<Box<str>, usize>,
    /// For each term, the entries that have it, in order.
    postings: Vec<Vec<Posting>>,
    /// The words in each entry; 0 once it is forgotten.
    lengths: Vec<u32>,
    total_length: u64,
}

struct Posting {
    position: u32,
    count: u32,
}

impl Words {
    pub fn push(&mut self, text: &str) {
        let (position, mut length) = (self.lengths.len() as u32, 0);
        for word in words_of(&fold(text)) {
            let term = self.words.get(word).copied().unwrap_or_else(|| self.learn(word));
            match self.postings[term].last_mut() {
                Some(last) if last.position == position => last.count += 1,
                _ => self.postings[term].push(Posting { position, count: 1 }),
            }
            length += 1;
        }
        self.lengths.push(length);
        self.total_length += u64::from(length);
    }

    fn learn(&mut self, word: &str) -> usize {
        let term = *self.stems.entry(stem(word).into()).or_insert_with(|| {
            self.postings.push(Vec::new());
            self.postings.len() - 1
        });
        self.words.insert(word.into(), term);
        term
    }

    pub fn forget(&mut self, position: usize) {
        self.total_length -= u64::from(std::mem::take(&mut self.lengths[position]));
    }

    /// Gives each entry its new position, and drops those with none and the terms only they had.
    pub fn compact(&mut self, moved: &[Option<usize>]) {
        let kept = self.lengths.iter().zip(moved).filter(|(_, to)| to.is_some());
        self.lengths = kept.map(|(length, _)| *length).collect();
        self.words.clear();
        let mut old = std::mem::take(&mut self.postings);
        self.stems.retain(|_, term| {
            let mut postings = std::mem::take(&mut old[*term]);
            postings.retain_mut(|posting| {
                moved[posting.position as usize].map(|to| posting.position = to as u32).is_some()
            });
            *term = self.postings.len();
            (!postings.is_empty()).then(|| self.postings.push(postings)).is_some()
        });
    }

    /// Adds each entry's BM25 to its score, as a share of the most that the query could give.
    pub fn score(&self, query: &str, entries: usize, scores: &mut [f32]) {
        let query = fold(query);
        let (fillers, others): (Vec<_>, Vec<_>) =
            words_of(&query).partition(|word| FILLERS.contains(word));
        let words = if others.is_empty() { fillers } else { others };
        let stems: BTreeSet<_> = words.into_iter().map(stem).collect();

        let live = |stem: &Cow<'_, str>| {
            let postings = self.stems.get(&**stem).map_or(&[][..], |&term| &self.postings[term]);
            postings.iter().filter(|posting| self.lengths[posting.position as usize] > 0)
        };
        let rarity = |stem| ((entries as f32 + 1.0) / (live(stem).count() as f32 + 0.5)).ln();
        let rarities: Vec<f32> = stems.iter().map(rarity).collect();
        let most = rarities.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let per_word = LENGTH_PENALTY * entries as f32 / self.total_length as f32;
        for (stem, rarity) in stems.iter().zip(rarities) {
            for &Posting { position, count } in live(stem) {
                let (position, count) = (position as usize, count as f32);
                let length = 1.0 - LENGTH_PENALTY + per_word * self.lengths[position] as f32;
                scores[position] += rarity / most * count / (count + SATURATION * length);
            }
        }
    }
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

fn stem(word: &str) -> Cow<'_, str> {
    // What is longer is no English word, and the stemmer is quadratic on some.
    if word.len() > 64 { word.into() } else { Stemmer::create(Algorithm::English).stem(word) }
}
