//! Words as small numbers, so that matching a phrase compares no text.

use std::collections::HashMap;

use foldhash::fast::FixedState;

/// A word of the vocabulary, a mark, or a class of other words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Word(u16);

/// How patterns spell the constants of [`Word`], in their order.
const RESERVED: [&str; 12] =
    ["EDGE", ",", ";", ":", "DASH", "(", ")", "OTHER", "NUMBER", "-ing", "-ed", "-ly"];

impl Word {
    /// What lies before and after a sentence.
    pub const EDGE: Self = Self(0);
    pub const COMMA: Self = Self(1);
    pub const SEMICOLON: Self = Self(2);
    pub const COLON: Self = Self(3);
    /// A dash or an ellipsis.
    pub const DASH: Self = Self(4);
    pub const OPEN: Self = Self(5);
    pub const CLOSE: Self = Self(6);
    /// An unknown word, a name in code, or a quotation.
    pub const OTHER: Self = Self(7);
    pub const NUMBER: Self = Self(8);
    const ENDINGS: [(&str, Self); 3] = [("ing", Self(9)), ("ed", Self(10)), ("ly", Self(11))];

    pub fn is_pause(self) -> bool {
        self.0 <= Self::CLOSE.0
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The words that patterns name.
pub struct Vocabulary {
    words: HashMap<u128, Word, FixedState>,
    spellings: Vec<&'static str>,
}

impl Vocabulary {
    pub fn new(spellings: impl Iterator<Item = &'static str>) -> Self {
        let mut known = Self { words: HashMap::default(), spellings: RESERVED.into() };
        for spelling in spellings.filter(|spelling| !RESERVED.contains(spelling)) {
            let key = key(spelling.as_bytes()).expect("a word in a pattern has at most 16 bytes");
            known.words.entry(key).or_insert_with(|| {
                known.spellings.push(spelling);
                Word(known.spellings.len() as u16 - 1)
            });
        }
        known
    }

    pub fn len(&self) -> usize {
        self.spellings.len()
    }

    /// The word that a run of letters and digits is, in any case.
    pub fn word(&self, text: &[u8]) -> Word {
        if let Some(&word) = key(text).and_then(|key| self.words.get(&key)) {
            return word;
        }
        if text.first().is_some_and(u8::is_ascii_digit) {
            return Word::NUMBER;
        }
        let ending = Word::ENDINGS.iter().find(|(ending, _)| has_ending(text, ending));
        ending.map_or(Word::OTHER, |&(_, word)| word)
    }

    /// The set of these words. An ending such as `-ing` also takes in the known words that have it.
    pub fn set<'a>(&self, spellings: impl IntoIterator<Item = &'a str>) -> WordSet {
        let mut set = WordSet(vec![0; self.len().div_ceil(64)].into());
        let mut add = |index: usize| set.0[index / 64] |= 1 << (index % 64);
        for spelling in spellings {
            let reserved = RESERVED.iter().position(|name| *name == spelling);
            add(reserved.unwrap_or_else(|| self.word(spelling.as_bytes()).index()));
            if let Some(ending) = spelling.strip_prefix('-') {
                let known = self.spellings.iter().enumerate();
                known
                    .filter(|(_, word)| has_ending(word.as_bytes(), ending))
                    .for_each(|(at, _)| add(at));
            }
        }
        set
    }
}

fn has_ending(word: &[u8], ending: &str) -> bool {
    word.len() > ending.len() + 2 && word.ends_with(ending.as_bytes())
}

/// The word in lower case, packed into a number.
fn key(word: &[u8]) -> Option<u128> {
    (word.len() <= 16).then(|| word.iter().fold(0, |key, byte| key << 8 | u128::from(byte | 0x20)))
}

pub struct WordSet(Box<[u64]>);

impl WordSet {
    pub fn contains(&self, word: Word) -> bool {
        self.0[word.index() / 64] >> (word.index() % 64) & 1 == 1
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(one, other)| one | other).collect())
    }

    pub fn words(&self) -> impl Iterator<Item = Word> {
        (0..).step_by(64).zip(&self.0).flat_map(|(base, &bits): (u16, _)| {
            let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| Word(base + rest.trailing_zeros() as u16))
        })
    }
}
