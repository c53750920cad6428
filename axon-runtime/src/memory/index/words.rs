//! Full-text search: BM25 over the terms of every entry.
//!
//! A query reads them all, as it does the vectors. An inverted index would answer sooner, but a
//! process would have to build it before its first recall.

use super::terms::{Term, count_of, stem_of, stems_of_query};

/// BM25's `k1`: how soon repeats of a word stop counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much a long text is held back.
const LENGTH_PENALTY: f32 = 0.75;
/// A term whose top bits are those of no stem in the query is passed over at once.
const FILTER_BITS: u32 = 12;

/// The terms of the entries, end to end.
#[derive(Default)]
pub struct Words {
    terms: Vec<Term>,
    /// Where those of each entry end.
    ends: Vec<usize>,
    /// The words in each entry; 0 once it is forgotten.
    lengths: Vec<u32>,
    total_length: u64,
}

/// A stem of the query, in an entry.
struct Match {
    position: usize,
    stem: usize,
    count: u8,
}

impl Words {
    pub fn push(&mut self, terms: &[Term]) {
        let length: u32 = terms.iter().map(|&term| u32::from(count_of(term))).sum();
        self.terms.extend_from_slice(terms);
        self.ends.push(self.terms.len());
        self.lengths.push(length);
        self.total_length += u64::from(length);
    }

    pub fn forget(&mut self, position: usize) {
        self.total_length -= u64::from(std::mem::take(&mut self.lengths[position]));
    }

    /// Drops the entries that have no new position.
    pub fn compact(&mut self, moved: &[Option<usize>]) {
        let (old, mut start) = (std::mem::take(self), 0);
        for (&end, to) in old.ends.iter().zip(moved) {
            if to.is_some() {
                self.push(&old.terms[start..end]);
            }
            start = end;
        }
    }

    /// Adds each entry's BM25 to its score, as a share of the most that the query could give.
    pub fn score(&self, query: &str, entries: usize, scores: &mut [f32]) {
        let stems = stems_of_query(query);
        let matches = self.matches(&stems);
        let mut holders = vec![0_u32; stems.len()];
        matches.iter().for_each(|found| holders[found.stem] += 1);
        let rarity = |&holders: &u32| ((entries as f32 + 1.0) / (holders as f32 + 0.5)).ln();
        let rarities: Vec<f32> = holders.iter().map(rarity).collect();
        let most = rarities.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let per_word = LENGTH_PENALTY * entries as f32 / self.total_length as f32;
        for Match { position, stem, count } in matches {
            let count = f32::from(count);
            let length = 1.0 - LENGTH_PENALTY + per_word * self.lengths[position] as f32;
            scores[position] += rarities[stem] / most * count / (count + SATURATION * length);
        }
    }

    fn matches(&self, stems: &[u64]) -> Vec<Match> {
        let slot = |stem: u64| (stem >> (u64::BITS - FILTER_BITS)) as usize;
        let mut may_match = [false; 1 << FILTER_BITS];
        stems.iter().for_each(|&stem| may_match[slot(stem)] = true);
        let (mut matches, mut position) = (Vec::new(), 0);
        for (at, &term) in self.terms.iter().enumerate() {
            if may_match[slot(stem_of(term))]
                && let Ok(stem) = stems.binary_search(&stem_of(term))
            {
                while self.ends[position] <= at {
                    position += 1;
                }
                if self.lengths[position] > 0 {
                    matches.push(Match { position, stem, count: count_of(term) });
                }
            }
        }
        matches
    }
}
