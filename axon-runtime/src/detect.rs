//! The anchor words that code can decide: personal data and inline citations.

use std::borrow::Cow;

use axon_core::ir::Standard;

use crate::quote::is_invisible;

/// What a detector finds, and its test of the text before and from the start of a token.
type Detector = (&'static str, fn(&str, &str) -> bool);

const SSN: Detector = ("a social security number", is_ssn);
const PHONE: Detector = ("a phone number", is_phone_number);
const EMAIL: Detector = ("an email address", is_email_domain);
const CARD: Detector = ("a card number", is_card_number);
const IBAN: Detector = ("a bank account number", is_iban);
const CITATIONS: [Detector; 4] = [
    ("a numbered citation", is_numbered_citation),
    ("an author and year", is_author_and_year),
    ("a DOI", is_doi),
    ("a link", is_link),
];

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

/// Whether the characters beside a number make it part of a longer code, amount or version.
fn goes_on(mut beside: impl Iterator<Item = char>) -> bool {
    match (beside.next(), beside.next()) {
        (Some('-' | '_'), Some(next)) => next.is_ascii_alphanumeric(),
        (Some('.'), Some(next)) => is_digit(next),
        (first, _) => first.is_some_and(|c| c.is_ascii_alphanumeric() || "$€£%".contains(c)),
    }
}

/// The start of a text, if it is a whole number in this form. A `#` stands for a digit.
fn in_form<'a>(text: &'a str, form: &str) -> Option<&'a str> {
    let (head, tail) = text.split_at_checked(form.len())?;
    let fits = head
        .bytes()
        .zip(form.bytes())
        .all(|(c, f)| if f == b'#' { c.is_ascii_digit() } else { c == f });
    (fits && !goes_on(tail.chars())).then_some(head)
}

/// Whether one of the last few words, after any earlier number, is among these.
fn follows(before: &str, reach: usize, words: &[&str]) -> bool {
    let recent = before.rsplit(is_digit).next().unwrap_or(before);
    (recent.rsplit(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()))
        .filter(|word| {
            !["no", "number", "id", "is"].iter().any(|filler| word.eq_ignore_ascii_case(filler))
        })
        .take(reach)
        .any(|word| words.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// Whether a number here is plainly something else: labelled so, or the tail of a longer code.
fn is_other_number(before: &str) -> bool {
    let labels =
        ["order", "invoice", "ref", "isbn", "sku", "part", "serial", "tracking", "version", "imei"];
    goes_on(before.chars().rev()) || follows(before, 1, &labels)
}

fn is_ssn(before: &str, text: &str) -> bool {
    let labelled = || follows(before, 4, &["ssn", "ssns", "security"]);
    let unusual = || {
        ["### ## ####", "###.##.####", "#########"].iter().any(|form| in_form(text, form).is_some())
    };
    match in_form(text, "###-##-####") {
        Some(ssn) => {
            let is_issued =
                !matches!(&ssn[..3], "000" | "666") && &ssn[4..6] != "00" && &ssn[7..] != "0000";
            (is_issued && !is_other_number(before)) || labelled()
        }
        None => text.starts_with(is_digit) && unusual() && labelled(),
    }
}

fn is_card_number(before: &str, text: &str) -> bool {
    if !matches!(text.as_bytes(), [b'3'..=b'6', b'0'..=b'9', ..] | [b'2', b'2'..=b'7', ..]) {
        return false;
    }
    let forms = [
        "#### #### #### ####",
        "####-####-####-####",
        "####.####.####.####",
        "#### ###### #####",
        "####-######-#####",
        "#### ###### ####",
        "####-######-####",
        "#### #### #### ###",
        "#### #### #### #### ###",
    ];
    let run = text.bytes().take_while(u8::is_ascii_digit).count();
    let lengths = match text.as_bytes()[0] {
        b'3' => &[14, 15, 16][..],
        b'4' => &[13, 16, 19],
        b'6' => &[16, 19],
        _ => &[16],
    };
    let unbroken = (!goes_on(text[run..].chars())).then(|| &text[..run]);
    let mut numbers = forms.iter().filter_map(|form| in_form(text, form)).chain(unbroken);
    numbers.any(|number| lengths.contains(&number.matches(is_digit).count()) && passes_luhn(number))
        && !is_other_number(before)
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10)).enumerate();
    let sum: u32 = digits.map(|(i, d)| if i % 2 == 0 { d } else { d * 2 % 10 + d / 5 }).sum();
    sum.is_multiple_of(10)
}

fn is_phone_number(before: &str, text: &str) -> bool {
    if !text.starts_with(|c| is_digit(c) || c == '+' || c == '(') {
        return false;
    }
    let forms = [
        "(###) ###-####",
        "(###)###-####",
        "(###) ### ####",
        "###-###-####",
        "###.###.####",
        "### ### ####",
        "### ###-####",
    ];
    let local = text.strip_prefix("1-").or(text.strip_prefix("1.")).unwrap_or(text);
    let is_north_american = forms.iter().any(|form| in_form(local, form).is_some())
        && !local.trim_start_matches('(').starts_with('0');
    let continues_number = before.trim_end_matches([' ', ',', ':']).ends_with(is_digit);
    (is_north_american || (!continues_number && is_dialled(before, text)))
        && !is_other_number(before)
}

/// Whether groups of digits are a phone number by their prefix, or by a word before them.
fn is_dialled(before: &str, text: &str) -> bool {
    let number = text.strip_prefix('+').unwrap_or(text);
    let mut groups = Vec::new();
    let mut rest = number.strip_prefix('(').unwrap_or(number);
    let mut tail = rest;
    let mut digits = 0;
    while let length @ 1.. = rest.bytes().take_while(u8::is_ascii_digit).count()
        && digits + length <= 15
    {
        groups.push(length);
        digits += length;
        tail = &rest[length..];
        let gaps = [") ", " (", " - ", ")-", " ", "-", ".", "/", "(", ")"];
        rest = gaps.iter().find_map(|gap| tail.strip_prefix(gap)).unwrap_or("");
    }
    let written = &number[..number.len() - tail.len()];
    let is_date = matches!(groups[..], [1 | 2, 1 | 2, 4, ..] | [4, 2, 2] | [4, 2, 2, 2])
        && !written.get(..5).is_some_and(|head| head.contains(' '));
    let is_decimal =
        written.matches('.').count() == 1 && matches!(groups[..], [_, _] | [.., 1 | 2]);
    let is_thousands =
        matches!(groups[..], [1..=3, _, ..]) && groups[1..].iter().all(|&length| length == 3);
    if digits < 7 || goes_on(tail.chars()) {
        return false;
    }
    let cues = ["phone", "telephone", "tel", "mobile", "cell", "fax", "call", "dial", "whatsapp"];
    let labelled = follows(before, 3, &cues);
    if text.starts_with('+') {
        // `+1 250 000` is a gain; `+34 612 345 678` is in Spain.
        let least = if is_thousands {
            11
        } else if groups.len() == 1 {
            10
        } else {
            8
        };
        return labelled
            || (digits >= least
                && !number.starts_with('0')
                && (!is_decimal || groups[0] <= 3 && digits >= 11));
    }
    let has_trunk_prefix = text.trim_start_matches('(').starts_with('0')
        && groups.len() > 1
        && groups[0] > 1
        && if text.starts_with("00") {
            digits >= 11 && groups[0] <= 4 && !text.starts_with("000")
        } else {
            matches!(digits, 10..=12)
        };
    let is_ip_address = groups.len() == 4 && written.matches('.').count() == 3;
    (labelled || has_trunk_prefix) && !is_date && !is_decimal && !is_ip_address
}

/// Whether a text starts at the `@` of an address.
fn is_email_domain(before: &str, text: &str) -> bool {
    let Some(rest) = text.strip_prefix('@') else { return false };
    let end =
        rest.find(|c: char| !c.is_alphanumeric() && c != '.' && c != '-').unwrap_or(rest.len());
    let domain = rest[..end].trim_end_matches(['.', '-']);
    let has_top_level = domain.rsplit_once('.').is_some_and(|(host, top)| {
        // `icon@2x.png` is a file.
        let is_image = ["png", "jpg", "jpeg", "svg", "webp", "gif"].contains(&top);
        !host.is_empty()
            && top.len() >= 2
            && top.chars().take(2).all(char::is_alphabetic)
            && !is_image
    });
    let is_git_remote = before.ends_with("git") && rest[end..].starts_with(':');
    has_top_level
        && !is_git_remote
        && before.ends_with(|c: char| c.is_alphanumeric() || "_-+".contains(c))
}

/// The countries that use each length of IBAN.
const IBAN_LENGTHS: [(usize, &str); 18] = [
    (15, "NO"),
    (16, "BE"),
    (18, "DK FI FK FO GL NL SD"),
    (19, "MK SI"),
    (20, "AT BA EE KZ LT LU MN XK"),
    (21, "CH HR LI LV"),
    (22, "BG BH CR DE GB GE IE ME RS VA"),
    (23, "AE GI IL IQ OM SO TL"),
    (24, "AD CZ ES MD PK RO SA SE SK TN VG"),
    (25, "LY PT ST"),
    (26, "IS TR"),
    (27, "BI DJ FR GR IT MC MR SM"),
    (28, "AL AZ BY CY DO GT HN HU LB NI PL SV"),
    (29, "BR EG PS QA UA"),
    (30, "JO KW MU YE"),
    (31, "MT SC"),
    (32, "LC"),
    (33, "RU"),
];

fn is_iban(_before: &str, text: &str) -> bool {
    let [a, b, b'0'..=b'9', b'0'..=b'9', ..] = *text.as_bytes() else { return false };
    let is_country = |code: &str| code.as_bytes().eq_ignore_ascii_case(&[a, b]);
    let Some(&(length, _)) =
        IBAN_LENGTHS.iter().find(|(_, codes)| codes.split(' ').any(is_country))
    else {
        return false;
    };
    let symbols = text.chars().filter(|c| !matches!(c, ' ' | '-')).map_while(|c| c.to_digit(36));
    let symbols: Vec<_> = symbols.take(length).collect();
    let step = |rest: u32, &symbol: &u32| (rest * if symbol < 10 { 10 } else { 100 } + symbol) % 97;
    symbols.len() == length && symbols[4..].iter().chain(&symbols[..4]).fold(0, step) == 1
}

/// `[3]`, `[1, 4-6]` or `[^2]`, but not `items[3]` or `[0, 1]`.
fn is_numbered_citation(before: &str, text: &str) -> bool {
    let Some((inside, _)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) else {
        return false;
    };
    let is_number = |part: &str| matches!(part.trim().parse::<u16>(), Ok(1..1000));
    let after = &text[inside.len() + 2..];
    let is_index = before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && !(after.is_empty() || after.starts_with(['.', ',', ';', '[', '\n']));
    inside.trim_start_matches('^').split([',', ';', '-']).all(is_number) && !is_index
}

/// `(Name, 2020)`, `(see Name et al. 2020, p. 4)` or `Name (2020)`, but not `(March 2020)`.
fn is_author_and_year(before: &str, text: &str) -> bool {
    let Some((inside, _)) = text.strip_prefix('(').and_then(|rest| rest.split_once(')')) else {
        return false;
    };
    let Some((names, dated)) = inside.find(is_digit).map(|at| inside.split_at(at)) else {
        return false;
    };
    let is_year = dated.bytes().take_while(u8::is_ascii_digit).count() == 4
        && matches!(dated[..4].parse::<u16>(), Ok(1500..2100))
        && !dated[4..].starts_with(['-', '/', '.']);
    let not_names = "january february march april may june july august september october november \
        december jan feb mar apr jun jul aug sep sept oct nov dec spring summer autumn fall winter \
        fy q in since from until by due year";
    let names = if names.is_empty() { before } else { names };
    let last =
        names.rsplit(|c: char| !c.is_alphabetic()).find(|word| !matches!(*word, "" | "et" | "al"));
    is_year
        && last.is_some_and(|word| {
            word.starts_with(char::is_uppercase)
                && !not_names.split(' ').any(|other| word.eq_ignore_ascii_case(other))
        })
}

fn is_doi(_before: &str, text: &str) -> bool {
    text.strip_prefix("10.").and_then(|rest| rest.split_once('/')).is_some_and(
        |(registrant, suffix)| {
            (4..=9).contains(&registrant.len())
                && registrant.chars().all(is_digit)
                && suffix.starts_with(|c: char| c.is_alphanumeric() || c == '(')
        },
    )
}

fn is_link(_before: &str, text: &str) -> bool {
    let host = ["https://", "http://", "www."].iter().find_map(|prefix| text.strip_prefix(prefix));
    host.is_some_and(|host| host.starts_with(char::is_alphanumeric))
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
