//! Finds a model's quote in its source, forgiving only spacing and quote marks.

use std::ops::Range;
use std::sync::OnceLock;

use axon_core::value::Text;
use memchr::memmem::Finder;

const SOFT_HYPHEN: char = '\u{ad}';

/// A source to search for quotes.
#[derive(Debug)]
pub struct Haystack {
    text: Text,
    /// Built on the first quote that is not there letter for letter.
    normal: OnceLock<Normal>,
}

impl Haystack {
    /// Prepares a source. Nothing is indexed until a quote needs it.
    pub fn new(text: Text) -> Self {
        Self { text, normal: OnceLock::new() }
    }

    /// The whole source.
    pub fn text(&self) -> &Text {
        &self.text
    }

    /// The first passage that reads as the quote and cuts no word or number in two.
    pub fn find(&self, quote: &str) -> Option<Text> {
        let quote = quote.trim_matches(|c: char| c.is_whitespace() || is_invisible(c));
        if !quote.contains(char::is_alphanumeric) {
            return None;
        }
        let unmarked =
            quote.strip_prefix(is_quote_mark).and_then(|q| q.strip_suffix(is_quote_mark));
        let forms = || [quote].into_iter().chain(unmarked.map(str::trim));
        let exact = |form| self.first_whole(self.text.as_str(), form, Some);
        let loose = |form| {
            let normal = self.normal.get_or_init(|| Normal::new(self.text.as_str()));
            let locate = |found| normal.source_range(self.text.as_str(), found);
            self.first_whole(&normal.text, &Normal::new(form).text, locate)
        };
        self.text.slice(forms().find_map(exact).or_else(|| forms().find_map(loose))?)
    }

    /// The first occurrence in `searched` whose place in the source is whole.
    fn first_whole(
        &self,
        searched: &str,
        needle: &str,
        locate: impl Fn(Range<usize>) -> Option<Range<usize>>,
    ) -> Option<Range<usize>> {
        let source = self.text.as_str();
        let is_clean_cut = |at| !splits_token(&source[..at], &source[at..]);
        let finder = Finder::new(needle);
        // Occurrences may overlap, but in repetitive text to try them all takes quadratic time.
        let mut overlaps_left = 16 + searched.len() / needle.len();
        let mut from = 0;
        loop {
            let start = from + finder.find(&searched.as_bytes()[from..])?;
            match locate(start..start + needle.len()) {
                Some(range) if is_clean_cut(range.start) && is_clean_cut(range.end) => {
                    return Some(range);
                }
                _ if overlaps_left == 0 => from = start + needle.len(),
                _ => (from, overlaps_left) = (start + 1, overlaps_left - 1),
            }
        }
    }
}

/// A text with its spacing, quote marks and ligatures made uniform.
#[derive(Debug, Default)]
struct Normal {
    text: String,
    /// A byte here and its byte in the source, wherever the distance between the two changes.
    anchors: Vec<(u32, u32)>,
}

impl Normal {
    fn new(source: &str) -> Self {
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
    fn source_range(&self, source: &str, found: Range<usize>) -> Option<Range<usize>> {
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

/// Whether a cut between two texts falls inside a word or a number.
fn splits_token(before: &str, after: &str) -> bool {
    // A word may go on after a hyphen at the end of a line.
    let unbroken = before.trim_end();
    let is_broken_word = before[unbroken.len()..].contains('\n')
        && unbroken
            .strip_suffix(['-', SOFT_HYPHEN])
            .is_some_and(|word| word.ends_with(is_word_char));
    let before = if is_broken_word { unbroken } else { before };
    let [a, a2, a3] = first_three(before.chars().rev());
    let [b, b2, b3] = first_three(after.chars());
    let is_hyphen = |c| matches!(c, '-' | '‐' | '‑');
    let is_apostrophe = |c| matches!(c, '\'' | '’');
    let starts_amount =
        b.is_numeric() || (matches!(b, '$' | '€' | '£' | '¥' | '.') && b2.is_numeric());
    // `Tenant` is whole in `Tenant's`, and `article` in `l'article`; `can` is not in `can't`.
    let is_possessive = matches!(b2, 's' | 'S') && !is_word_char(b3);
    let is_elision = matches!(a2, 'l' | 'd' | 'L') && !is_word_char(a3);

    (is_word_char(a) && is_word_char(b))
        || (after.starts_with(SOFT_HYPHEN) && is_word_char(a))
        || (is_word_char(a) && is_hyphen(b) && (is_word_char(b2) || matches!(b2, '\n' | '\r')))
        || (is_word_char(a2) && is_hyphen(a) && is_word_char(b))
        || (is_word_char(a) && is_apostrophe(b) && is_word_char(b2) && !is_possessive)
        || (is_word_char(a2) && is_apostrophe(a) && is_word_char(b) && !is_elision)
        || (a.is_numeric() && (b == '%' || (joins_digits(b) && b2.is_numeric())))
        || (a2.is_numeric() && joins_digits(a) && b.is_numeric())
        || (a == '.' && b.is_numeric() && !a2.is_alphabetic() && a2 != '.')
        || (matches!(a, '-' | '−') && starts_amount && a2 != '-')
        || after.strip_prefix(is_group_space).is_some_and(|after| are_digit_groups(before, after))
        || before.strip_suffix(is_group_space).is_some_and(|before| are_digit_groups(before, after))
}

fn first_three(chars: impl Iterator<Item = char>) -> [char; 3] {
    let mut visible = chars.filter(|&c| !is_invisible(c));
    [(); 3].map(|()| visible.next().unwrap_or(' '))
}

/// Whether a space between two texts groups thousands, as in `1 200 000`.
fn are_digit_groups(before: &str, after: &str) -> bool {
    (1..=3).contains(&before.bytes().rev().take(4).take_while(u8::is_ascii_digit).count())
        && after.bytes().take(4).take_while(u8::is_ascii_digit).count() == 3
}

fn is_group_space(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}')
}

fn joins_digits(c: char) -> bool {
    matches!(c, '.' | ',' | ':' | '/' | '-' | '–' | '\'' | '’' | '，' | '．' | '٫' | '٬')
}

/// Whether a character is part of a word, in a script that puts spaces between words.
fn is_word_char(c: char) -> bool {
    match c {
        '\0'..='\x7f' => c.is_ascii_alphanumeric() || c == '_',
        // Thai, Lao, Tibetan and Myanmar; Khmer; kana and Han. Hangul attaches its particles.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => c.is_numeric(),
        '\u{3000}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' => false,
        '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}' => false,
        // Combining accents, and the signs of Indic scripts apart from their full stops.
        '\u{300}'..='\u{36f}' | '\u{900}'..='\u{963}' | '\u{966}'..='\u{dff}' => true,
        _ => c.is_alphanumeric(),
    }
}

fn is_quote_mark(c: char) -> bool {
    matches!(c, '"' | '\'' | '`' | '‘'..='‟' | '′' | '″' | '«' | '»' | '‹' | '›' | '「'..='』')
}

/// Whether a character takes no room on the page.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, SOFT_HYPHEN | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use axon_core::value::Source;

    use super::*;

    fn find(source: &str, quote: &str) -> Option<String> {
        Haystack::new(source.into()).find(quote).map(|found| found.as_str().to_owned())
    }

    #[test]
    fn spacing_quote_marks_and_ligatures_are_forgiven() {
        for (passage, quote) in [
            ("the rent\r\n   is due", "the rent is due"),
            ("the “Tenant’s” share", "the \"Tenant's\" share"),
            ("a ﬁnal oﬀer", "a final offer"),
            ("agree\u{ad}\nment", "agreement"),
            ("1\u{a0}200 €", "1 200€"),
            ("due today", "“due today”"),
            ("賃料は毎月", "賃料は 毎月"),
        ] {
            assert_eq!(find(&format!("So: {passage}; end."), quote).as_deref(), Some(passage));
        }
    }

    #[test]
    fn a_changed_or_cut_word_or_number_is_no_quote() {
        for (source, quote) in [
            ("It is unlawful.", "lawful"),
            ("It is non-refundable.", "refundable"),
            ("You can't leave.", "You can"),
            ("Pay $1,200.50 now", "Pay $1,200"),
            ("Pay 11200 now", "1200"),
            ("Pay 1 200 000 now", "200 000"),
            ("A change of -5 points", "5 points"),
            ("A fee of 5% applies", "A fee of 5"),
            ("It is notable.", "not able"),
            ("The rent is due.", "the Rent is due"),
            ("The rent is not due.", "The rent is ... due"),
            ("The rent is due.", "."),
            ("The rent is due.", ""),
        ] {
            assert_eq!(find(source, quote), None, "{quote} in {source}");
        }
    }

    #[test]
    fn a_quote_keeps_the_place_of_its_first_whole_occurrence() {
        let text = Text::from("Él: 150 or 50").placed(Arc::new(Source::named("doc")), 100);
        let found = Haystack::new(text).find("50").unwrap();
        assert_eq!(found.origin().map(|(source, at)| (&*source.name, at)), Some(("doc", 112)));
    }

    #[test]
    fn any_run_of_words_is_found_however_it_is_spaced() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (words, gaps) =
            (["rent", "Zoë", "ﬁve", "(a)", "“b”", "語", "c,"], [" ", "\n", " \t", "\u{a0}"]);
        for _ in 0..1000 {
            let all: Vec<_> = (0..rng.usize(1..12)).map(|_| words[rng.usize(..7)]).collect();
            let source: String = all.iter().flat_map(|word| [word, gaps[rng.usize(..4)]]).collect();
            let quote = all[rng.usize(..all.len())..].join(" ");
            let found = find(&source, &quote).unwrap_or_else(|| panic!("{quote:?} in {source:?}"));
            assert_eq!(found.split_whitespace().collect::<Vec<_>>().join(" "), quote);
        }
    }
}
