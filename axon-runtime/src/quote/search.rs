//! Finds the places where a string occurs in some texts.
//!
//! A scan is quickest for the few quotes of most replies. Once scans have cost as much as an index
//! would, one is built, so that the work never grows as quotes times text.

use std::cmp::min_by_key;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memchr::memmem::Finder;

/// The bytes that an index goes by. A string uses the widest that it can fill.
const WIDTHS: [usize; 3] = [16, 4, 1];
/// How many scans of the texts cost about as much as to index them.
const SCANS_PER_INDEX: usize = 32;
/// To try this many places is quicker than to look for a part of the string that has fewer.
const FEW_PLACES: usize = 4;
/// What it costs to turn to another text, in bytes scanned.
const TEXT_COST: usize = 256;

#[derive(Debug)]
pub(super) struct Corpus<T> {
    texts: Vec<T>,
    scan_cost: usize,
    indexes: [Index; WIDTHS.len()],
}

#[derive(Debug, Default)]
struct Index {
    /// The cost of the scans that were made without it.
    scanned: AtomicUsize,
    entries: OnceLock<Vec<Entry>>,
}

/// The hash of the bytes at a place, and then the place: the text and the byte.
type Entry = (u32, u32, u32);

impl<T> Default for Corpus<T> {
    fn default() -> Self {
        Self { texts: Vec::new(), scan_cost: 0, indexes: Default::default() }
    }
}

impl<T: AsRef<str>> Corpus<T> {
    pub fn push(&mut self, text: T) {
        self.scan_cost += text.as_ref().len() + TEXT_COST;
        self.texts.push(text);
        self.indexes = Default::default();
    }

    pub fn texts(&self) -> &[T] {
        &self.texts
    }

    /// What `accept` makes of the first occurrence that it takes, given the text's index and the
    /// byte. An occurrence that starts at a space or inside an ASCII word may be passed over.
    pub fn first<R>(&self, needle: &str, accept: &dyn Fn(usize, usize) -> Option<R>) -> Option<R> {
        let needle = needle.as_bytes();
        let level = WIDTHS.iter().position(|width| *width <= needle.len())?;
        let (index, width) = (&self.indexes[level], WIDTHS[level]);
        let is_worth_it = index.scanned.load(Relaxed) / SCANS_PER_INDEX > self.scan_cost;
        if !is_worth_it || u32::try_from(self.scan_cost).is_err() {
            return self.scan(needle, &index.scanned, accept);
        }
        let entries = index.entries.get_or_init(|| self.index(width));
        let places_of = |(offset, hash)| {
            let from = &entries[entries.partition_point(|entry| entry.0 < hash)..];
            (offset, &from[..from.partition_point(|entry| entry.0 == hash)])
        };
        let mut choices = windows(needle, width).map(places_of);
        let (mut offset, mut rarest) = choices.next()?;
        while rarest.len() > FEW_PLACES
            && let Some(other) = choices.next()
        {
            (offset, rarest) = min_by_key((offset, rarest), other, |(_, places)| places.len());
        }
        rarest.iter().find_map(|&(_, text, at)| {
            let (text, start) = (text as usize, (at as usize).checked_sub(offset)?);
            let rest = &self.texts[text].as_ref().as_bytes()[start..];
            rest.starts_with(needle).then(|| accept(text, start))?
        })
    }

    fn scan<R>(
        &self,
        needle: &[u8],
        scanned: &AtomicUsize,
        accept: &dyn Fn(usize, usize) -> Option<R>,
    ) -> Option<R> {
        let finder = Finder::new(needle);
        self.texts.iter().enumerate().find_map(|(index, text)| {
            let text = text.as_ref().as_bytes();
            scanned.fetch_add(text.len() + TEXT_COST, Relaxed);
            // Occurrences may overlap, but in repetitive text to try them all takes quadratic time.
            let mut overlaps_left = 16 + text.len() / needle.len();
            let mut from = 0;
            loop {
                let start = from + finder.find(&text[from..])?;
                match accept(index, start) {
                    Some(found) => return Some(found),
                    None if overlaps_left == 0 => from = start + needle.len(),
                    None => (from, overlaps_left) = (start + 1, overlaps_left - 1),
                }
            }
        })
    }

    fn index(&self, width: usize) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (index, text) in (0..).zip(&self.texts) {
            let windows = windows(text.as_ref().as_bytes(), width);
            entries.extend(windows.map(|(at, hash)| (hash, index, at as u32)));
        }
        entries.sort_unstable();
        entries
    }
}

/// Each byte at which a word or a sign starts, with the hash of the `width` bytes from there.
fn windows(text: &[u8], width: usize) -> impl Iterator<Item = (usize, u32)> {
    let is_start = move |&(at, window): &(usize, &[u8])| match window[0] {
        b' ' | 0x80..0xc0 => false,
        first => !first.is_ascii_alphanumeric() || at == 0 || !text[at - 1].is_ascii_alphanumeric(),
    };
    let hash = |window: &[u8]| {
        window.iter().fold(0, |hash: u32, byte| hash.wrapping_mul(257).wrapping_add((*byte).into()))
    };
    text.windows(width).enumerate().filter(is_start).map(move |(at, window)| (at, hash(window)))
}
