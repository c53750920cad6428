//! Cuts prose into sentences of words. A quotation, a span of code, a path or a link is one word
//! that no pattern knows, and a contraction is the two words that it stands for.

use std::ops::Range;

use super::words::{Vocabulary, Word};

/// A sentence ends after this many words, whatever its punctuation.
const MAX_WORDS: usize = 250;
/// A quotation mark that is not closed within this many bytes opens nothing.
const MAX_QUOTATION: usize = 2000;

#[derive(Clone, Copy)]
pub struct Token {
    pub word: Word,
    pub start: usize,
    pub end: usize,
}

pub struct Sentence<'a> {
    text: &'a str,
    /// Never empty.
    pub tokens: &'a [Token],
    pub is_question: bool,
}

impl Sentence<'_> {
    pub fn word(&self, at: usize) -> Word {
        self.tokens.get(at).map_or(Word::EDGE, |token| token.word)
    }

    pub fn word_before(&self, at: usize) -> Word {
        self.word(at.wrapping_sub(1))
    }

    pub fn ends_with(&self, word: Word) -> bool {
        self.word_before(self.tokens.len()) == word
    }

    /// These words as they were written, on one line and without Markdown's bold.
    pub fn text_of(&self, words: Range<usize>) -> String {
        let tokens = self.tokens.get(words).unwrap_or_default();
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
            return String::new();
        };
        // Marks such as those of `<div>`, `--flag` and `C++` belong to their word.
        let start = self.text[..first.start]
            .trim_end_matches(['<', '{', '#', '-', '+', '~', '&', '€', '£'])
            .len();
        let after = self.text[last.end..].trim_start_matches(['>', '}', '#', '+', '/', '€']);
        let text =
            self.text[start..self.text.len() - after.len()].trim_matches([',', ';', ':', ' ']);
        if memchr::memchr2(b'\n', b'*', text.as_bytes()).is_none() {
            return text.to_owned();
        }
        let lines = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        if lines.contains('`') { lines } else { lines.replace("**", "") }
    }
}

/// Calls `each` with every sentence. `tokens` is only room to work in.
pub fn split(
    text: &str,
    vocabulary: &Vocabulary,
    tokens: &mut Vec<Token>,
    mut each: impl FnMut(&Sentence),
) {
    let mut scanner =
        Scanner { text, vocabulary, tokens, at: 0, unclosed_until: [0; QUOTES.len()] };
    while scanner.at < text.len() {
        scanner.tokens.clear();
        let is_question = scanner.sentence() == Some('?');
        if !scanner.tokens.is_empty() {
            each(&Sentence { text, tokens: scanner.tokens, is_question });
        }
    }
}

const QUOTES: [(char, &str); 8] = [
    ('`', "`"),
    ('"', "\""),
    ('“', "”"),
    ('\'', "'"),
    ('‘', "’"),
    ('«', "»"),
    ('„', "“"),
    ('「', "」"),
];

struct Scanner<'a> {
    text: &'a str,
    vocabulary: &'a Vocabulary,
    tokens: &'a mut Vec<Token>,
    at: usize,
    /// For each of `QUOTES`, how far a search for its closing mark has failed.
    unclosed_until: [usize; QUOTES.len()],
}

impl Scanner<'_> {
    /// Reads one sentence, and gives the mark that ends it.
    fn sentence(&mut self) -> Option<char> {
        while self.tokens.len() < MAX_WORDS {
            let start = self.at;
            match *self.text.as_bytes().get(start)? {
                b' ' => self.at += 1,
                byte if byte.is_ascii_alphanumeric() => self.word(),
                _ => {
                    let mark = self.text[start..].chars().next()?;
                    if self.mark(mark) {
                        return Some(mark);
                    }
                }
            }
        }
        None
    }

    fn push(&mut self, word: Word, start: usize) {
        self.tokens.push(Token { word, start, end: self.at });
    }

    fn skip(&mut self, is_part: impl Fn(u8) -> bool) {
        self.at +=
            self.text.as_bytes()[self.at..].iter().take_while(|&&byte| is_part(byte)).count();
    }

    fn word(&mut self) {
        let (start, bytes) = (self.at, self.text.as_bytes());
        self.skip(|byte| byte.is_ascii_alphanumeric());
        let stem = &bytes[start..self.at];
        match bytes[self.at..] {
            [b'\'', next, ..] if next.is_ascii_alphabetic() => self.contraction(start, 1),
            [0xE2, 0x80, 0x99, next, ..] if next.is_ascii_alphabetic() => {
                self.contraction(start, 3)
            }
            [b':', b'/', b'/', ..] => {
                self.skip(|byte| byte.is_ascii_graphic() && !b")>\"".contains(&byte));
                self.at =
                    start + self.text[start..self.at].trim_end_matches(['.', ',', ';', '?']).len();
                self.push(Word::OTHER, start);
            }
            _ if self.joint() > 0 => {
                while let length @ 1.. = self.joint() {
                    self.at += length;
                    self.skip(|byte| byte.is_ascii_alphanumeric());
                }
                let is_number = matches!(stem, [b'0'..=b'9', ..] | [b'v', b'0'..=b'9', ..]);
                self.push(if is_number { Word::NUMBER } else { Word::OTHER }, start);
            }
            _ if stem.eq_ignore_ascii_case(b"cannot") => self.push_pair(b"can", b"not", start),
            // The month.
            _ if stem == b"May" && !self.tokens.is_empty() => self.push(Word::OTHER, start),
            _ => self.push(self.vocabulary.word(stem), start),
        }
    }

    /// The length of what joins the word so far to more of it, as in `a.rs`, `1,5` and `naïve`.
    fn joint(&self) -> usize {
        match self.text.as_bytes()[self.at..] {
            [b'.' | b'_' | b'/' | b'\\' | b'-' | b'@' | b'=', next, ..]
                if next.is_ascii_alphanumeric() =>
            {
                1
            }
            [b',' | b':', next, ..] if next.is_ascii_digit() => 1,
            [b':', b':', ..] | [b'(', b')', ..] => 2,
            [0x80..=0xFF, ..] => {
                let next = self.text[self.at..].chars().next();
                next.filter(|c| c.is_alphabetic()).map_or(0, char::len_utf8)
            }
            _ => 0,
        }
    }

    fn contraction(&mut self, start: usize, apostrophe: usize) {
        let bytes = self.text.as_bytes();
        let stem = &bytes[start..self.at];
        self.at += apostrophe;
        let ending = self.at;
        self.skip(|byte| byte.is_ascii_alphabetic());
        let is = |word: &str| stem.eq_ignore_ascii_case(word.as_bytes());
        let (first, second): (&[u8], &[u8]) = match bytes[ending].to_ascii_lowercase() {
            b't' if is("won") => (b"will", b"not"),
            b't' if is("can") => (stem, b"not"),
            b't' => (&stem[..stem.len() - 1], b"not"),
            b's' if is("let") => (stem, b"us"),
            b's' if ["it", "that", "there", "here", "what"].into_iter().any(is) => (stem, b"is"),
            b'l' => (stem, b"will"),
            b'm' => (stem, b"am"),
            b'r' => (stem, b"are"),
            b'v' => (stem, b"have"),
            b'd' => (stem, b"would"),
            _ => return self.push(Word::OTHER, start),
        };
        self.push_pair(first, second, start);
    }

    fn push_pair(&mut self, first: &[u8], second: &[u8], start: usize) {
        self.push(self.vocabulary.word(first), start);
        self.push(self.vocabulary.word(second), start);
    }

    /// Reads what begins with this character, and tells whether the sentence ends there.
    fn mark(&mut self, mark: char) -> bool {
        let start = self.at;
        self.at += mark.len_utf8();
        let rest = &self.text[self.at..];
        let word = match mark {
            '.' if rest.starts_with("..") => {
                self.skip(|byte| byte == b'.');
                Word::DASH
            }
            '.' | '/' | '-' | '$' | '@'
                if rest.starts_with(|c: char| c.is_ascii_alphanumeric()) =>
            {
                // `.env`, `/tmp`, `--show`: no words of English.
                let count = self.tokens.len();
                self.word();
                self.tokens.truncate(count);
                if mark == '$' { Word::NUMBER } else { Word::OTHER }
            }
            '.' => return !self.follows_abbreviation(start),
            '!' | '?' => return !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '='),
            '|' | '。' | '\r' if !rest.starts_with('\n') => return true,
            // A terminal's colour code.
            '\u{1b}' if rest.starts_with('[') => {
                self.skip(|byte| matches!(byte, b'[' | b'0'..=b';'));
                self.at += usize::from(
                    self.text[self.at..].starts_with(|c: char| c.is_ascii_alphabetic()),
                );
                return false;
            }
            ',' => Word::COMMA,
            ';' => Word::SEMICOLON,
            ':' => Word::COLON,
            '—' | '–' | '…' | '→' => Word::DASH,
            '(' => Word::OPEN,
            ')' => Word::CLOSE,
            '-' if rest.starts_with(' ') => Word::DASH,
            '%' | ']' => {
                if let Some(last) = self.tokens.last_mut() {
                    last.end = self.at;
                }
                return false;
            }
            '[' => Word::OTHER,
            _ if mark.is_alphanumeric() => {
                self.at += rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
                Word::OTHER
            }
            _ => return self.quotation(mark, start),
        };
        self.push(word, start);
        false
    }

    fn follows_abbreviation(&self, dot: usize) -> bool {
        const SHORT: [&str; 12] =
            ["e.g", "i.e", "vs", "cf", "approx", "Mr", "Mrs", "Ms", "Dr", "Prof", "Fig", "St"];
        let Some(last) = self.tokens.last() else { return false };
        let word = &self.text[last.start..dot];
        SHORT.contains(&word)
            || ["etc", "Inc", "Ltd", "U.S", "a.m", "p.m"].contains(&word) && !self.capital_follows()
    }

    fn capital_follows(&self) -> bool {
        self.text[self.at..].trim_start().starts_with(char::is_uppercase)
    }

    /// Reads a quotation if the mark opens one, and tells whether the sentence ends with it.
    fn quotation(&mut self, mark: char, start: usize) -> bool {
        let Some(kind) = QUOTES.iter().position(|(opener, _)| *opener == mark) else {
            return false;
        };
        let mut closer = QUOTES[kind].1;
        if mark == '`' {
            self.skip(|byte| byte == b'`');
            closer = &self.text[start..self.at];
        } else if self.text[..start].ends_with(char::is_alphanumeric) {
            // Inches, or a plural's possessive.
            return false;
        }
        if start < self.unclosed_until[kind] {
            return false;
        }
        let reach = self.text.floor_char_boundary(self.at + MAX_QUOTATION);
        let ends = self.text[self.at..reach]
            .match_indices(closer)
            .map(|(at, _)| self.at + at + closer.len());
        let is_apostrophe = |&end: &usize| {
            matches!(mark, '\'' | '‘') && self.text[end..].starts_with(char::is_alphanumeric)
        };
        let Some(end) = ends.into_iter().find(|end| !is_apostrophe(end)) else {
            self.unclosed_until[kind] = reach;
            return false;
        };
        self.at = end;
        self.push(Word::OTHER, start);
        mark != '`'
            && self.text[..end - closer.len()].ends_with(['.', '!', '?'])
            && self.capital_follows()
    }
}
