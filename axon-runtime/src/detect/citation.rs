//! The ways in which prose cites a source.

use super::{Detector, is_digit};

pub(super) const CITATIONS: [Detector; 4] = [
    ("a numbered citation", is_numbered_citation),
    ("an author and year", is_author_and_year),
    ("a DOI", is_doi),
    ("a link", is_link),
];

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
