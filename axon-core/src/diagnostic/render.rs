//! Diagnostics as plain text.

use std::fmt::Write;

use super::Diagnostic;
use crate::source::{SourceMap, Span};

/// The characters of a long line that an excerpt keeps on each side of the fault's start.
const MARGIN: usize = 80;

impl Diagnostic {
    /// The whole diagnostic: a heading, an excerpt for each place, and the help.
    pub fn render(&self, sources: &SourceMap) -> String {
        let mut text = format!("{}[{}]: {}\n", self.severity.as_str(), self.code, self.message);
        text += &sources.excerpt(self.span, "");
        for label in &self.labels {
            text += &sources.excerpt(label.span, &label.message);
        }
        if let Some(help) = &self.help {
            _ = writeln!(text, "help: {help}");
        }
        text
    }
}

impl SourceMap {
    /// Three lines: `file:line:column`, the span's first line, and a marker with this note.
    pub fn excerpt(&self, span: Span, note: &str) -> String {
        let source = &self[span.file];
        let (start, end) = (source.position(span.start), source.position(span.end));
        let skipped = (start.column - 1).saturating_sub(MARGIN);
        let before = start.column - 1 - skipped;
        let shown: String = (source.line(start.line).chars().skip(skipped).take(before + MARGIN))
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();
        let rest = shown.chars().count().saturating_sub(before);
        let marked =
            if end.line == start.line { end.column.saturating_sub(start.column) } else { rest };
        let marker = format!("{:before$}{} {note}", "", "^".repeat(marked.min(rest).max(1)));
        let number = start.line.to_string();
        let gutter = " ".repeat(number.len());
        format!(
            "{gutter}--> {}:{number}:{}\n{number} | {}\n{gutter} | {}\n",
            source.name(),
            start.column,
            shown.trim_end(),
            marker.trim_end(),
        )
    }
}
