//! The faults of form that decoding mends.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! repairs {
    ($($name:ident = $text:literal,)*) => {
        /// A kind of change that decoding made to a reply's form.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Repair {
            $(#[doc = concat!("Decoding ", $text, ".")] $name,)*
        }

        const ALL: &[(Repair, &str)] = &[$((Repair::$name, $text)),*];
    };
}

repairs! {
    Thinking = "skipped a thinking block",
    Fence = "removed a code fence",
    Prose = "skipped text around the answer",
    RepeatedAnswer = "merged copies of one answer",
    Comment = "skipped a comment",
    OddSpace = "skipped spacing that JSON does not allow",
    ExtraComma = "dropped a trailing comma",
    MissingComma = "added a missing comma",
    QuoteMarks = "read single or curly quote marks",
    Unquoted = "read a key or text that had no quote marks",
    InnerQuote = "kept an unescaped quote mark in a string",
    ControlCharacter = "kept a raw line break or tab in a string",
    Escape = "read an escape that JSON does not have",
    Literal = "read another spelling of true, false or null",
    NumberForm = "read another spelling of a number",
    QuotedScalar = "read a number, boolean or null from a string",
    DoubleEncoded = "read JSON from inside a string",
    RepeatedKey = "merged copies of one key",
    KeySpelling = "matched a key that differs in case or separators",
    VariantSpelling = "matched a choice that differs in case or separators",
    UnknownKey = "dropped a key that the schema does not have",
    NullForAbsent = "dropped an optional key that was null",
    Unwrapped = "took the value out of a wrapper",
    Wrapped = "made a list of a single item",
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ALL[*self as usize].1)
    }
}

/// A set of repairs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Repairs(u32);

impl Repairs {
    pub fn add(&mut self, repair: Repair) {
        self.0 |= 1 << repair as u32;
    }

    pub fn extend(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn has(self, repair: Repair) -> bool {
        self.0 & (1 << repair as u32) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn to_vec(self) -> Vec<Repair> {
        ALL.iter().map(|&(repair, _)| repair).filter(|&repair| self.has(repair)).collect()
    }
}
