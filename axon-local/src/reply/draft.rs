//! Guesses at the next tokens. A pass costs little more for a few tokens than for one, and much of
//! a reply is copied from its prompt.

/// The most tokens in a guess.
const MAX_DRAFT: usize = 7;

/// What followed the longest earlier match of the last tokens; the longer the match, the more.
pub fn guess(tokens: &[u32]) -> &[u32] {
    let matched = |end: usize| {
        let pairs = tokens[..end].iter().rev().zip(tokens.iter().rev());
        pairs.take(MAX_DRAFT).take_while(|(earlier, last)| earlier == last).count()
    };
    match (1..tokens.len()).map(|end| (matched(end), end)).max() {
        Some((length @ 2.., end)) => &tokens[end..tokens.len().min(end + length)],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::guess;

    #[test]
    fn continues_the_longest_match() {
        assert_eq!(guess(&[1, 2, 3, 4, 5, 6, 7, 9, 2, 3, 8, 1, 2, 3]), [4, 5, 6]);
    }

    #[test]
    fn one_matching_token_is_no_ground_for_a_guess() {
        assert!(guess(&[1, 2, 3, 4, 2]).is_empty());
    }
}
