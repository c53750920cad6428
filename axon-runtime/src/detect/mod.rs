//! The anchor words that code can decide: personal data and inline citations.

mod citation;
mod personal;

use std::borrow::Cow;

use axon_core::ir::Standard;

use crate::quote::is_invisible;
use citation::CITATIONS;
use personal::{CARD, EMAIL, IBAN, PHONE, SSN};

/// What a detector finds, and its test of the text before and from the start of a token.
type Detector = (&'static str, fn(&str, &str) -> bool);

/// The kind of thing in a text that the word is about, never the thing itself.
/// `None` if there is none, or if code cannot decide the word.
pub fn find(word: Standard, text: &str) -> Option<&'static str> {
    let detectors: &[Detector] = match word {
        Standard::Ssn => &[SSN],
        Standard::PhoneNumber => &[PHONE],
        Standard::EmailAddress => &[EMAIL],
        Standard::CardNumber => &[CARD],
        Standard::Pii | Standard::PersonalData => &[SSN, CARD, IBAN, EMAIL, PHONE],
        Standard::InlineCitation => &CITATIONS,
        _ => return None,
    };
    let text = plain(text);
    // Each test looks only a bounded way, so the whole is linear.
    text.char_indices().find_map(|(at, c)| {
        let (before, rest) = text.split_at(at);
        let inside_token =
            c.is_ascii_alphanumeric() && before.ends_with(|c: char| c.is_ascii_alphanumeric());
        if inside_token || !c.is_ascii_graphic() {
            return None;
        }
        let before = &before[before.ceil_char_boundary(at.saturating_sub(48))..];
        let rest = &rest[..rest.floor_char_boundary(160)];
        detectors.iter().find(|(_, test)| test(before, rest)).map(|&(kind, _)| kind)
    })
}

/// The text with typographic dashes, spaces and full-width forms as ASCII.
fn plain(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let ascii = |c| match c {
        '‐'..='–' | '−' => '-',
        '\u{a0}' | '\u{2009}' | '\u{202f}' | '\u{3000}' => ' ',
        '！'..='～' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ => c,
    };
    text.chars().filter(|&c| !is_invisible(c)).map(ascii).collect()
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn personal_data_is_found_by_kind() {
        for (text, (kind, _)) in [
            ("It is 219-09-9999.", SSN),
            ("SSN: 219099999", SSN),
            ("２１９‑０９‑９９９９", SSN),
            ("Card 4111 1111 1111 1111 expired", CARD),
            ("378282246310005", CARD),
            ("To GB82 WEST 1234 5698 7654 32, please", IBAN),
            ("Write to zoë.b+x@example.co.uk.", EMAIL),
            ("(415) 555-0132", PHONE),
            ("Reach her on +44 20 7946 0958.", PHONE),
            ("Ring 020 7946 0958", PHONE),
            ("tel. 555 0132", PHONE),
        ] {
            assert_eq!(find(Standard::Pii, text), Some(kind), "{text}");
        }
        assert_eq!(find(Standard::Ssn, "a@example.com"), None);
    }

    #[test]
    fn amounts_dates_and_codes_are_not_personal_data() {
        for text in [
            "Due 2026-03-01 or 01.03.2026, at 09:30",
            "$1,250,000.00, up +1 250 000",
            "Order number 415-555-0132",
            "4111 1111 1111 1112",
            "GB82 WEST 1234 5698 7654 33",
            "Host 192.168.100.200, version 1.2.3",
            "icon@2x.png, serde@1.0 and git@example.com:a/b",
            "ISBN 978-0-306-40615-7",
        ] {
            assert_eq!(find(Standard::Pii, text), None, "{text}");
        }
    }

    #[test]
    fn citations_are_told_from_other_brackets() {
        let cites = |text| find(Standard::InlineCitation, text).is_some();
        for text in
            ["So [3].", "(Ng et al., 2020)", "Ng (2020) says", "10.1000/182", "https://example.com"]
        {
            assert!(cites(text), "{text}");
        }
        for text in ["items[3] is", "in [0, 1]", "(March 2020)", "(due 2020-01-01)", "10.5/20"] {
            assert!(!cites(text), "{text}");
        }
    }
}
