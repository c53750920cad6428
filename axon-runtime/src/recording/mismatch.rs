//! Says how a request differs from the nearest in a recording.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::tape::{Call, Calls};

const MOST_LINES: usize = 40;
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
        let steps: BTreeSet<_> = calls.values().map(name).collect();
        let steps: Vec<_> = steps.into_iter().take(MOST_LINES).collect();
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

fn diff(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| {
        text.lines().map(|line| line.trim_start().trim_end_matches(',')).collect::<Vec<_>>()
    });
    // Past this the diff is longer than it need be, but still right.
    let deadline = Instant::now() + Duration::from_secs(1);
    let changes = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let mut shown = Vec::new();
    for hunk in group_diff_ops(changes, 2) {
        shown.push("@@".to_owned());
        for (tag, removed, added) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let (removed, added) = (&old[removed], &new[added]);
            if tag == DiffTag::Equal {
                shown.extend(side(' ', removed, &[]));
            } else {
                shown.extend(side('-', removed, added).chain(side('+', added, removed)));
            }
        }
    }
    if shown.len() > MOST_LINES {
        shown.truncate(MOST_LINES);
        shown.push("…".to_owned());
    }
    shown.join("\n")
}

/// One side of a change. It takes at most half of the room, so that the other side shows too.
fn side(sign: char, lines: &[&str], others: &[&str]) -> impl Iterator<Item = String> {
    const MOST: usize = MOST_LINES / 2 - 4;
    let shown =
        lines.iter().enumerate().take(MOST).map(move |(at, line)| {
            format!("{sign} {}", excerpt(line, others.get(at).unwrap_or(&"")))
        });
    let hidden = lines.len().saturating_sub(MOST);
    shown.chain((hidden > 0).then(|| format!("{sign} and {hidden} more lines")))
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
