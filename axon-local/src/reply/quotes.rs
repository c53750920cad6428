//! The rule for a quote: a JSON string that holds whole words of one source, in a row.

use serde_json::json;

/// The rule's name.
pub const RULE: &str = "QUOTE";

/// The rule's definition. With nothing to quote, it allows only the empty string, which the
/// executor rejects with its reason.
pub fn rule(sources: &[impl AsRef<str>]) -> String {
    let spans: Vec<_> = (sources.iter().map(|source| pieces(source.as_ref())))
        .filter(|pieces| pieces.iter().any(|piece| piece.contains(char::is_alphanumeric)))
        .map(|pieces| format!("%regex {}", json!({ "substring_chunks": pieces })))
        .collect();
    if spans.is_empty() {
        return format!("{RULE}: \"\\\"\\\"\"\n");
    }
    // A quote neither starts with what ends a phrase, nor ends with what starts one.
    let trimmed = r"/[^ .,;:)\]](.*[^ (\[])?/";
    format!("{RULE}: \"\\\"\" (({}) & {trimmed}) \"\\\"\"\n", spans.join(" | "))
}

/// A source as it reads inside a JSON string, with its spacing folded.
pub fn as_quoted(source: &str) -> String {
    pieces(source).concat()
}

/// A source in pieces that a quote may not split: words, numbers, and other single characters.
fn pieces(source: &str) -> Vec<String> {
    let words = source.split(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
    let mut pieces: Vec<String> = Vec::new();
    for word in words.filter(|word| !word.is_empty()) {
        if !pieces.is_empty() {
            pieces.push(" ".to_owned());
        }
        let chars: Vec<char> = word.chars().collect();
        for (at, &c) in chars.iter().enumerate() {
            let escape = matches!(c, '"' | '\\').then_some('\\');
            let written = escape.into_iter().chain([c]);
            match pieces.last_mut() {
                Some(piece) if at > 0 && is_inside(&chars, at - 1) && is_inside(&chars, at) => {
                    piece.extend(written);
                }
                _ => pieces.push(written.collect()),
            }
        }
    }
    pieces
}

/// Whether the character at `at` belongs to a word or a number.
fn is_inside(chars: &[char], at: usize) -> bool {
    let before = at.checked_sub(1).map_or(' ', |before| chars[before]);
    let after = chars.get(at + 1).copied().unwrap_or(' ');
    match chars[at] {
        '.' | ',' | ':' | '/' => before.is_numeric() && after.is_numeric(),
        '\'' | '’' | '-' => before.is_alphanumeric() && after.is_alphanumeric(),
        // Chinese, Japanese and Thai do not mark where a word ends.
        '\u{0e00}'..='\u{0e7f}' | '\u{3040}'..='\u{9fff}' => false,
        c => c.is_alphanumeric() || ('\u{0300}'..='\u{036f}').contains(&c),
    }
}
