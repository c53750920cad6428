//! Comparing keys and choices by name.

/// A name in lower case and without separators: `Due-Date` and `due_date` fold alike.
pub(super) fn fold(name: &str) -> String {
    let mut folded = String::with_capacity(name.len());
    let mut rest = name.trim().chars().peekable();
    while let Some(c) = rest.next() {
        // A separator stays where it may carry meaning: `A-`, `-1`, `1-2`.
        let separates = matches!(c, '_' | '-' | ' ')
            && folded
                .chars()
                .next_back()
                .zip(rest.peek())
                .is_some_and(|(before, after)| !(before.is_numeric() && after.is_numeric()));
        if !separates {
            folded.extend(c.to_lowercase());
        }
    }
    folded
}

/// Whether one folded name may be a slip for, or a longer form of, another.
pub(super) fn is_near(written: &str, name: &str) -> bool {
    let shorter = written.len().min(name.len());
    let allowed = if shorter < 6 { 1 } else { 2 };
    (shorter >= 3 && (written.contains(name) || name.contains(written)))
        || within_edits(written.as_bytes(), name.as_bytes(), allowed)
}

/// Whether so many insertions, deletions, changes or swaps turn one text into the other.
fn within_edits(a: &[u8], b: &[u8], edits: usize) -> bool {
    let shared = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let (a, b) = (&a[shared..], &b[shared..]);
    if a.is_empty() || b.is_empty() || edits == 0 {
        return a.len().max(b.len()) <= edits;
    }
    let swapped = a.get(1) == b.first() && b.get(1) == a.first();
    [(1, 0), (0, 1), (1, 1)]
        .into_iter()
        .chain(swapped.then_some((2, 2)))
        .any(|(i, j)| within_edits(&a[i..], &b[j..], edits - 1))
}

/// Whether a folded key says that what it holds, or stands beside, is no complete answer.
pub(super) fn is_alarm(key: &str) -> bool {
    ["error", "exception", "refus", "declined", "truncated", "incomplete", "omitted"]
        .iter()
        .any(|word| key.starts_with(word))
}

/// Whether a folded key may wrap the answer itself, rather than something about it.
pub(super) fn may_wrap(key: &str) -> bool {
    let other = ["example", "sample", "draft", "warning", "missing", "excluded", "rejected"];
    !is_alarm(key) && key != "required" && !other.iter().any(|word| key.starts_with(word))
}

/// Whether a folded key says nothing but "this is the answer", as `cents` or `type` do not.
pub(super) fn is_neutral(key: &str) -> bool {
    matches!(key, "value" | "answer" | "result" | "output" | "response")
}
