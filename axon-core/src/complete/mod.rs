//! What may be written at a place.
//!
//! The compiler knows that already, as it suggests mends for an unknown word. So this puts the
//! word `CURSOR` at the place, compiles, and collects what the compiler would have had instead.

use std::collections::BTreeMap;
use std::ops::Range;

use unicode_ident::is_xid_continue;

use crate::diagnostic::{CURSOR, Code, Diagnostic};
use crate::source::{FileId, LINE_ENDS};
use crate::{Loader, compile};

/// What may replace a word.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Completions {
    /// The bytes of the word that the place touches; may be empty.
    pub word: Range<usize>,
    /// Whether a `:` follows it.
    pub before_colon: bool,
    /// The words that fit there, whatever has been typed of them.
    pub choices: BTreeMap<String, Kind>,
}

/// What a choice is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The start of a declaration, statement or clause.
    Keyword,
    /// A field of a block, such as `tone`.
    Field,
    /// One of a field's words, such as `precise`.
    Word,
    /// A type.
    Type,
    /// A record's field, an enum's variant or a built-in property.
    Member,
    /// A value or a declaration.
    Name,
}

/// What a line that starts with each word needs before it parses, and so is checked.
const ENDINGS: &[(&str, &str)] = &[
    ("if", " {}"),
    ("for", " {}"),
    ("match", " {}"),
    ("step", " {}"),
    ("probe", " for [a]"),
    ("validate", " against String"),
    ("run", "()"),
];

/// The completions at a byte of a program. The other arguments are those of [`compile`].
pub fn complete(name: &str, text: &str, offset: usize, loader: &mut dyn Loader) -> Completions {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let before = before.trim_end_matches(is_xid_continue);
    let after = after.trim_start_matches(is_xid_continue);
    let word = before.len()..text.len() - after.len();
    let mut found =
        Completions { word, before_colon: after.starts_with(':'), choices: BTreeMap::new() };
    if text[found.word.clone()].starts_with(|c: char| c.is_ascii_digit()) {
        return found;
    }
    let mut faults_with = |before: &str, ending: &str| {
        let mut faults =
            compile(name, &[before, CURSOR, ending, after].concat(), loader).diagnostics;
        faults.retain(|fault| fault.span.file == FileId(0));
        let here = faults.iter().filter(|fault| fault.span.range().contains(&before.len()));
        found.choices.extend(here.flat_map(choices));
        (faults, found.choices.len())
    };
    let (ending, cursor) = (ending(before, after), before.len());
    let (faults, count) = faults_with(before, ending);
    let found_none = count == 0;
    let mut unparsed = faults.iter().filter(|fault| fault.code == Code::Syntax);
    if unparsed.clone().any(|fault| fault.span.range().contains(&cursor)) {
        // No value fits here. A field may, unless the parser needs one certain keyword.
        if count != 1 {
            faults_with(before, ": a");
        }
    } else if found_none && let Some(asking) = with_question(before, &faults) {
        faults_with(&asking, ending);
    } else if found_none && unparsed.any(|fault| fault.span.range().start > cursor) {
        // It may start an arm of a `match`.
        faults_with(before, " -> {}");
    }
    found
}

/// The text with an `ask` in the step that it ends in, if that lacks one and so went unchecked.
fn with_question(before: &str, faults: &[Diagnostic]) -> Option<String> {
    let lacking = faults.iter().filter(|fault| fault.code == Code::MissingField);
    let rest = lacking.rev().find_map(|fault| before.get(fault.span.range().end..))?;
    let (_, inside) = rest.split_once('{')?;
    Some([&before[..before.len() - inside.len()], r#"ask: "a" "#, inside].concat())
}

fn ending(before: &str, after: &str) -> &'static str {
    let line = before.rsplit(LINE_ENDS).next().unwrap_or_default();
    let rest = after.split(LINE_ENDS).next().unwrap_or_default();
    let unfinished = rest.trim().is_empty() && !line.contains(['{', '(']) && !line.contains("->");
    let first = line.split_whitespace().next().filter(|_| unfinished);
    let needed = ENDINGS.iter().find(|(start, _)| Some(*start) == first).map(|(_, end)| *end);
    // The line may be past that part already, as in `validate x against`.
    let is_written =
        |end: &str| line.split_whitespace().any(|word| end.split(' ').nth(1) == Some(word));
    needed.filter(|end| !is_written(end)).unwrap_or_default()
}

fn choices(fault: &Diagnostic) -> impl Iterator<Item = (String, Kind)> {
    let kind = match fault.code {
        Code::Syntax => Kind::Keyword,
        Code::UnknownField => Kind::Field,
        Code::UnknownWord => Kind::Word,
        Code::UnknownType => Kind::Type,
        Code::NoSuchMember => Kind::Member,
        _ => Kind::Name,
    };
    fault.candidates().filter(|word| *word != CURSOR).map(move |word| (word.to_owned(), kind))
}

#[cfg(test)]
mod tests;
