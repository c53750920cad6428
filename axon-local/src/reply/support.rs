//! Finds the passage that a claim comes from.
//!
//! A small model that has to choose a passage word by word drifts into whichever starts most
//! commonly. So a fact's claim is written first, and its quote is looked up.

use std::collections::BTreeSet;

use super::quotes::as_quoted;

/// A longer sentence, such as a table, is taken in parts.
const MAX_SENTENCE_WORDS: usize = 60;
/// The least share of a claim's words, weighted by rarity, that its sentence must have.
const LEAST_SHARE: f32 = 1.0 / 3.0;

/// What the sources have for a claim.
#[derive(Debug, PartialEq)]
pub enum Support {
    /// The claim's own words, or the sentence that has most of them, as in a JSON string.
    Passage(String),
    /// No sentence has all the numbers of the claim.
    WrongNumber,
    /// Words do not tell, as for "Yes".
    Unclear,
}

/// `claim` is as it reads inside a JSON string.
pub fn find(claim: &str, sources: &[impl AsRef<str>]) -> Support {
    let exact = claim.trim();
    let texts = || sources.iter().map(AsRef::as_ref);
    if texts().any(|source| has_phrase(&as_quoted(source), exact)) {
        return Support::Passage(exact.to_owned());
    }
    let sentences: Vec<_> = texts().flat_map(sentences).map(|text| (words(&text), text)).collect();
    let (claimed, mut scores, mut total) = (words(claim), vec![0.0; sentences.len()], 0.0);
    for word in &claimed {
        let holders: Vec<_> =
            (0..sentences.len()).filter(|at| sentences[*at].0.contains(word)).collect();
        let rarity = (holders.len().max(1) as f32).recip();
        holders.into_iter().for_each(|at| scores[at] += rarity);
        total += rarity;
    }
    let numbers =
        || claimed.iter().filter(|word| word.chars().all(|c| c.is_ascii_digit() || c == '.'));
    let scored = sentences.iter().zip(scores);
    let possible = scored.filter(|((has, _), _)| numbers().all(|number| has.contains(number)));
    match possible.rev().max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some(((_, sentence), score)) if score > total * LEAST_SHARE => {
            Support::Passage(as_quoted(sentence))
        }
        None if numbers().next().is_some() => Support::WrongNumber,
        _ => Support::Unclear,
    }
}

fn has_phrase(text: &str, phrase: &str) -> bool {
    phrase.contains(char::is_alphanumeric)
        && text.match_indices(phrase).any(|(at, _)| {
            !goes_on(text[..at].chars().rev()) && !goes_on(text[at + phrase.len()..].chars())
        })
}

/// Whether these characters, beside a phrase, are more of its word or number.
fn goes_on(mut beside: impl Iterator<Item = char>) -> bool {
    match beside.next() {
        Some(',' | '.') => beside.next().is_some_and(char::is_numeric),
        next => next.is_some_and(char::is_alphanumeric),
    }
}

/// The words in lower case. A number is one word, without the commas in it or zero cents.
fn words(text: &str) -> BTreeSet<String> {
    let text = text.to_lowercase();
    let runs = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, ',' | '.'));
    let runs = runs.map(|run| run.trim_matches([',', '.']).trim_end_matches(".00"));
    runs.filter(|run| !run.is_empty()).map(|run| run.replace(',', "")).collect()
}

fn sentences(source: &str) -> Vec<String> {
    let (mut all, mut open) = (Vec::new(), Vec::new());
    let lines: Vec<_> = source.lines().map(str::trim).collect();
    for paragraph in lines.split(|line| line.is_empty()) {
        let mut words = paragraph.iter().flat_map(|line| line.split_whitespace()).peekable();
        while let Some(word) = words.next() {
            open.push(word);
            let starts_anew =
                |next: &&str| next.starts_with(|c: char| c.is_uppercase() || c.is_numeric());
            let ends =
                word.ends_with(['.', '!', '?', '。']) && words.peek().is_some_and(starts_anew);
            if ends || words.peek().is_none() || open.len() == MAX_SENTENCE_WORDS {
                all.push(std::mem::take(&mut open).join(" "));
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEASE: &str = "Lease\r\n\r\nThe \"Tenant\" shall pay $6,800.00 a\r\nmonth. The Tenant \
        shall not sublet. The law of Oregon governs for 2 years.";

    fn passage(text: &str) -> Support {
        Support::Passage(text.to_owned())
    }

    #[test]
    fn a_claim_in_the_words_of_the_source_is_its_own_quote() {
        assert_eq!(find("$6,800.00 a month", &[LEASE]), passage("$6,800.00 a month"));
        assert_eq!(find("Oregon", &["", LEASE]), passage("Oregon"));
    }

    #[test]
    fn a_paraphrase_gets_the_whole_sentence_with_its_rarest_words() {
        let rent = r#"The \"Tenant\" shall pay $6,800.00 a month."#;
        assert_eq!(find("The rent is 6800 a month", &[LEASE]), passage(rent));
        assert_eq!(
            find("The Tenant may sublet", &[LEASE]),
            passage("The Tenant shall not sublet.")
        );
    }

    #[test]
    fn an_unrelated_claim_gets_no_passage() {
        for claim in ["Yes", "Ore", "The roof is made of slate", ""] {
            assert_eq!(find(claim, &[LEASE]), Support::Unclear, "{claim}");
        }
        for claim in ["The Tenant shall pay $7,800.00 a month", "800", "6800 for 2 months"] {
            assert_eq!(find(claim, &[LEASE]), Support::WrongNumber, "{claim}");
        }
    }
}
