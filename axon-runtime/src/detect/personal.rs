//! Personal data that has a pattern or a checksum.

use super::{Detector, is_digit};

pub(super) const SSN: Detector = ("a social security number", is_ssn);
pub(super) const PHONE: Detector = ("a phone number", is_phone_number);
pub(super) const EMAIL: Detector = ("an email address", is_email_domain);
pub(super) const CARD: Detector = ("a card number", is_card_number);
pub(super) const IBAN: Detector = ("a bank account number", is_iban);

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
