//! The search structure of one scope. Every live entry is scored, so nothing is approximate.

mod terms;
mod vectors;
mod words;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::time::SystemTime;

use axon_core::ir::Standing;

pub use self::terms::{Analyser, Term};
use self::vectors::Vectors;
use self::words::Words;
use super::Query;
use crate::{Error, ErrorKind};

/// After this many half-lives a score is under a thousandth of what it was.
const HALF_LIVES_KEPT: f32 = 10.0;

/// Entries by position, in the order in which they came. `T` leads back to an entry.
pub struct Index<T> {
    /// `None` where an entry has been removed or replaced.
    rows: Vec<Option<Row<T>>>,
    positions: HashMap<Box<str>, usize>,
    words: Words,
    vectors: Vectors,
}

pub struct Row<T> {
    pub item: T,
    pub standing: Standing,
    pub stored_at: SystemTime,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        let (words, vectors) = Default::default();
        Self { rows: Vec::new(), positions: HashMap::new(), words, vectors }
    }
}

impl<T> Index<T> {
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn contains(&self, key: &str) -> bool {
        self.positions.contains_key(key)
    }

    /// Fails unless a vector of this length can be compared with those held.
    pub fn admit(&self, dimensions: usize) -> Result<(), Error> {
        match self.rows.is_empty() {
            true => Ok(()),
            false => same_dimensions(self.vectors.dimensions(), dimensions),
        }
    }

    /// Adds an entry in place of any of its key. One with no embedding has an empty vector.
    pub fn insert(
        &mut self,
        key: &str,
        terms: &[Term],
        vector: &[i8],
        row: Row<T>,
    ) -> Result<(), Error> {
        self.admit(vector.len())?;
        self.words.push(terms);
        self.vectors.push(vector);
        self.rows.push(Some(row));
        if let Some(replaced) = self.positions.insert(key.into(), self.rows.len() - 1) {
            self.vacate(replaced);
        }
        Ok(())
    }

    /// Removes an entry, and says whether there was one.
    pub fn remove(&mut self, key: &str) -> bool {
        self.positions.remove(key).map(|position| self.vacate(position)).is_some()
    }

    fn vacate(&mut self, position: usize) {
        self.rows[position] = None;
        self.words.forget(position);
        if self.rows.len() > 2 * self.len() {
            self.compact();
        }
    }

    fn compact(&mut self) {
        let mut next = 0..;
        let moved: Vec<_> =
            self.rows.iter().map(|row| row.as_ref().and_then(|_| next.next())).collect();
        self.words.compact(&moved);
        self.vectors.compact(&moved);
        self.rows.retain(Option::is_some);
        for position in self.positions.values_mut() {
            *position = moved[*position].unwrap_or(*position);
        }
    }

    /// The best matches and their scores, the best first.
    pub fn search(&self, query: &Query) -> Result<Vec<(&T, f32)>, Error> {
        let mut scores = vec![0.0; self.rows.len()];
        // Words and meaning each give 0 to 1, and a hybrid query takes the mean.
        let weight = if query.words.is_some() && query.embedding.is_some() { 0.5 } else { 1.0 };
        if let Some(text) = &query.words {
            self.words.score(text, self.len(), &mut scores);
        }
        match &query.embedding {
            Some(embedding) => {
                self.admit(embedding.components().len())?;
                self.vectors.score(embedding.components(), &mut scores);
            }
            None if query.words.is_none() => scores.fill(1.0),
            None => {}
        }

        // The worst of the best is on top. The bits of positive floats sort as the floats do.
        let mut best = BinaryHeap::new();
        let mut least = f32::MIN_POSITIVE;
        for (position, score) in scores.into_iter().enumerate().rev() {
            // Decay only lowers a score, so most rows are passed over unread.
            if score < least {
                continue;
            }
            let row = self.rows[position].as_ref().filter(|row| row.standing <= query.standing);
            let Some((row, kept)) = row.and_then(|row| Some((row, decay(row, query)?))) else {
                continue;
            };
            best.push(Reverse(((score * kept).to_bits(), row.stored_at, position)));
            if best.len() > query.limit
                && let Some(Reverse((bits, ..))) = best.pop()
            {
                least = least.max(f32::from_bits(bits));
            }
        }
        let hits = best.into_sorted_vec().into_iter().filter_map(|Reverse((bits, _, position))| {
            Some((&self.rows[position].as_ref()?.item, (f32::from_bits(bits) * weight).min(1.0)))
        });
        Ok(hits.collect())
    }
}

/// The share of its score that a row keeps at its age, unless it is too old to be found.
fn decay<T>(row: &Row<T>, query: &Query) -> Option<f32> {
    let Some(half_life) = query.half_life else { return Some(1.0) };
    let age = query.now.duration_since(row.stored_at).unwrap_or_default();
    let half_lives = age.as_secs_f32() / half_life.as_secs_f32();
    (half_lives < HALF_LIVES_KEPT).then(|| (-half_lives).exp2())
}

pub fn same_dimensions(held: usize, new: usize) -> Result<(), Error> {
    let message = || format!("one embedding model gave vectors of {held} and of {new} dimensions");
    (held == new).then_some(()).ok_or_else(|| Error::new(ErrorKind::Storage, message()))
}
