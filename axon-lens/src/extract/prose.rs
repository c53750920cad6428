//! Finds the writer's own prose in Markdown: all but code blocks and block quotations.

use std::iter::Peekable;

/// A paragraph, a heading or an item of a list, without its marker.
pub struct Block<'a> {
    pub text: &'a str,
    /// Its first line, from 1.
    pub line: usize,
    pub is_heading: bool,
    pub is_item: bool,
}

/// A line at least this long that stops in mid-sentence was wrapped.
const WRAPPED: usize = 60;

pub fn blocks(text: &str) -> impl Iterator<Item = Block<'_>> {
    let mut lines = lines(text).peekable();
    // The indent of the last block, unless it is in a list, where a deeper indent is no code.
    let mut margin = None;
    std::iter::from_fn(move || {
        loop {
            let line = lines.next()?;
            let is_indented = margin.is_some_and(|margin| line.indent >= margin + 4);
            let item = after_bullet(line.text);
            let content = item.unwrap_or(line.text);
            if let Some(fence) = fence(content) {
                let closes = |text: &str| {
                    text.starts_with(fence) && text.bytes().all(|b| b == fence.as_bytes()[0])
                };
                lines.find(|line| closes(line.text));
            } else if !(content.is_empty()
                || content.starts_with('>')
                || is_indented && item.is_none())
            {
                let in_list = item.is_some() || margin.is_none() && line.indent > 0;
                margin = (!in_list).then_some(line.indent);
                let is_heading = content.starts_with('#')
                    || content.starts_with("**") && content.ends_with("**");
                let end = if is_heading { line.end } else { paragraph_end(&line, &mut lines) };
                let text = &text[line.end - content.len()..end];
                return Some(Block {
                    text,
                    line: line.number,
                    is_heading,
                    is_item: item.is_some(),
                });
            }
        }
    })
}

#[derive(Clone, Copy)]
struct Line<'a> {
    /// Without the space around it.
    text: &'a str,
    /// Where `text` ends in the whole.
    end: usize,
    indent: usize,
    number: usize,
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    text.split('\n').zip(1..).map(move |(whole, number)| {
        let kept = whole.trim_end();
        let text = kept.trim_start();
        let indent =
            kept[..kept.len() - text.len()].chars().map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let end = start + kept.len();
        start += whole.len() + 1;
        Line { text, end, indent, number }
    })
}

/// Takes the lines that go on with a sentence, and gives the end of the last.
fn paragraph_end<'a>(
    first: &Line<'a>,
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
) -> usize {
    let mut last = *first;
    while let Some(line) = lines.next_if(|next| {
        let is_plain = next.text.starts_with(|c: char| c.is_alphanumeric() || "\"“(`".contains(c))
            && after_bullet(next.text).is_none()
            && fence(next.text).is_none();
        let goes_on = next.text.starts_with(char::is_lowercase) || last.text.len() >= WRAPPED;
        is_plain && goes_on && !last.text.ends_with(':')
    }) {
        last = line;
    }
    last.end
}

/// The run of marks with which a line opens a code block.
fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    let run = &line[..line.len() - rest.len()];
    (run.len() >= 3 && !rest.contains('`')).then_some(run)
}

fn after_bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - unnumbered.len() {
        0 => line.strip_prefix(['-', '*', '+', '•'])?,
        1..=3 => unnumbered.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    rest.starts_with(char::is_whitespace).then(|| rest.trim_start())
}
