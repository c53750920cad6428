//! Says how a request differs from the nearest in a recording.

use std::collections::HashSet;

use super::tape::{Call, Calls};

const MOST_LINES: usize = 40;
const CONTEXT_LINES: usize = 2;
const LINE_BYTES: usize = 160;

/// Why the recording has no reply to this call, in words that follow its path.
pub(super) fn explain(asked: &Call, calls: &Calls) -> String {
    let text = render(asked);
    let lines: HashSet<&str> = text.lines().collect();
    let nearness = |(call, text): &(&Call, String)| {
        let shared = text.lines().filter(|line| lines.contains(line)).count();
        let others = text.lines().count() - shared;
        let same = (call.purpose == asked.purpose, call.attempt == asked.attempt);
        (same, shared, std::cmp::Reverse(others))
    };
    let of_step = calls.values().filter(|call| call.flow == asked.flow && call.step == asked.step);
    let Some((nearest, recorded)) = of_step.map(|call| (call, render(call))).max_by_key(nearness)
    else {
        let mut steps: Vec<_> = calls.values().map(name).collect();
        steps.dedup();
        steps.truncate(MOST_LINES);
        return format!("has no call by {}; it has calls by {}.", name(asked), steps.join(", "));
    };
    let attempt = match nearest.attempt {
        same if same == asked.attempt => String::new(),
        other => format!("has no attempt {}; in attempt {other} it ", asked.attempt),
    };
    format!("{attempt}has a different request (- recorded, + now):\n{}", diff(&recorded, &text))
}

fn name(call: &Call) -> String {
    format!("{}.{}", call.flow, call.step).escape_debug().to_string()
}

/// As in the file: JSON shows a change of space, and escapes what would drive a terminal.
fn render(call: &Call) -> String {
    serde_json::to_string_pretty(&call.request).unwrap_or_default()
}

/// The lines that only one side has, between the last that both begin with and the first that
/// both end with.
fn diff(old: &str, new: &str) -> String {
    fn lines(text: &str) -> Vec<&str> {
        text.lines().map(|line| line.trim_start().trim_end_matches(',')).collect()
    }
    fn lacking<'a>(lines: &[&'a str], others: &[&str]) -> Vec<&'a str> {
        let others: HashSet<&str> = others.iter().copied().collect();
        lines.iter().copied().filter(|line| !others.contains(line)).collect()
    }
    let (old, new) = (lines(old), lines(new));
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    let (was, is) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    let (mut removed, mut added) = (lacking(was, is), lacking(is, was));
    // Only their order or their number has changed.
    if removed.is_empty() && added.is_empty() {
        (removed, added) = (was.to_vec(), is.to_vec());
    }
    let mut shown = vec!["@@".to_owned()];
    shown.extend(side(' ', &old[start.saturating_sub(CONTEXT_LINES)..start], &[]));
    shown.extend(side('-', &removed, &added));
    shown.extend(side('+', &added, &removed));
    shown.extend(side(' ', &old[old.len() - end..][..end.min(CONTEXT_LINES)], &[]));
    shown.join("\n")
}

/// One side of a change. It takes at most half of the room, so that the other side shows too.
fn side(sign: char, lines: &[&str], others: &[&str]) -> Vec<String> {
    const MOST: usize = MOST_LINES / 2 - 4;
    let shown =
        lines.iter().enumerate().take(MOST).map(move |(at, line)| {
            format!("{sign} {}", excerpt(line, others.get(at).unwrap_or(&"")))
        });
    let hidden = lines.len().saturating_sub(MOST);
    shown.chain((hidden > 0).then(|| format!("{sign} and {hidden} more lines"))).collect()
}

/// A long line, cut to the place where it first differs from another.
fn excerpt(line: &str, other: &str) -> String {
    let same = line.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let start = if line.len() > LINE_BYTES { same.saturating_sub(LINE_BYTES / 2) } else { 0 };
    let (start, end) =
        (line.floor_char_boundary(start), line.floor_char_boundary(start + LINE_BYTES));
    let dots = |cut| if cut { "…" } else { "" };
    let text = line[start..end].replace(char::is_control, "\u{fffd}");
    format!("{}{text}{}", dots(start > 0), dots(end < line.len()))
}
