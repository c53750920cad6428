//! Where a quote may begin and end.

use super::characters::{SOFT_HYPHEN, is_invisible, is_word_char, joins_digits};

/// Whether a cut between two texts falls inside a word or a number.
pub(super) fn splits_token(before: &str, after: &str) -> bool {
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
