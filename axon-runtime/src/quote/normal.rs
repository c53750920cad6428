//! The form in which a quote is compared when it is not there letter for letter.

use std::ops::Range;

use super::characters::{SOFT_HYPHEN, is_invisible, is_quote_mark, is_word_char, joins_digits};

/// A text with its spacing, quote marks and ligatures made uniform.
#[derive(Debug, Default)]
pub(super) struct Normal {
    text: String,
    /// A byte here and its byte in the source, wherever the distance between the two changes.
    anchors: Vec<(u32, u32)>,
}

impl AsRef<str> for Normal {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Normal {
    pub fn new(source: &str) -> Self {
        // Anchors are 32 bits wide; an input is at most 64 MiB.
        let source = &source[..source.floor_char_boundary(u32::MAX as usize / 2)];
        let mut normal = Self { text: String::with_capacity(source.len()), anchors: vec![(0, 0)] };
        let (mut last, mut gap, mut hyphenated) = (' ', None, false);
        let mut at = 0;
        while let Some(c) = source[at..].chars().next() {
            let mut length = c.len_utf8();
            if c.is_whitespace() {
                gap = gap.or(Some(at)).filter(|_| !hyphenated);
            } else if is_invisible(c) {
                hyphenated |= c == SOFT_HYPHEN && gap.is_none();
            } else {
                if let Some(gap) = gap.take().filter(|_| space_matters(last, c)) {
                    normal.push(" ", gap);
                }
                if c.is_ascii_alphanumeric() {
                    length = plain_words(&source.as_bytes()[at..]);
                    normal.push(&source[at..at + length], at);
                    last = source.as_bytes()[at + length - 1].into();
                } else {
                    match respell(c, last) {
                        Some(plain) => {
                            (0..plain.len()).for_each(|i| normal.push(&plain[i..=i], at))
                        }
                        None => normal.push(&source[at..at + length], at),
                    }
                    last = c;
                }
                hyphenated = false;
            }
            at += length;
        }
        normal
    }

    fn push(&mut self, piece: &str, source_at: usize) {
        let here = self.text.len();
        if self
            .anchors
            .last()
            .is_none_or(|&(at, from)| here - at as usize + from as usize != source_at)
        {
            self.anchors.push((here as u32, source_at as u32));
        }
        self.text.push_str(piece);
    }

    fn source_byte(&self, byte: usize) -> usize {
        let (at, from) =
            self.anchors[self.anchors.partition_point(|&(at, _)| at as usize <= byte) - 1];
        byte - at as usize + from as usize
    }

    /// The part of the source that a part of this text came from, unless it splits a ligature.
    pub fn source_range(&self, source: &str, found: Range<usize>) -> Option<Range<usize>> {
        let splits =
            |at| at > 0 && at < self.text.len() && self.source_byte(at - 1) == self.source_byte(at);
        let end = source.ceil_char_boundary(self.source_byte(found.end - 1) + 1);
        (!splits(found.start) && !splits(found.end)).then(|| self.source_byte(found.start)..end)
    }
}

/// The length of the ASCII words, one space apart, that start a text. They need no change.
fn plain_words(bytes: &[u8]) -> usize {
    let mut end = 0;
    loop {
        end += bytes[end..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        match bytes[end..] {
            [b' ', next, ..] if next.is_ascii_alphanumeric() => end += 1,
            _ => return end,
        }
    }
}

/// The ASCII that stands for a character in the uniform text.
fn respell(c: char, before: char) -> Option<&'static str> {
    Some(match c {
        // After a digit, one mark is feet and two are inches.
        '"' | '“' | '”' | '″' | '»' if before.is_numeric() => "\"",
        _ if is_quote_mark(c) => "'",
        'ﬀ' => "ff",
        'ﬁ' => "fi",
        'ﬂ' => "fl",
        'ﬃ' => "ffi",
        'ﬄ' => "ffl",
        'ﬅ' | 'ﬆ' => "st",
        '…' => "...",
        '‐' | '‑' => "-",
        _ => return None,
    })
}

/// Whether closing a gap could make another word or number: `not able`, `1, 200`, `- 5`.
fn space_matters(before: char, after: char) -> bool {
    (is_word_char(before) && is_word_char(after))
        || (after.is_numeric() && (joins_digits(before) || before == '−'))
        || (before.is_numeric() && matches!(after, '.' | ',' | '-'))
}
