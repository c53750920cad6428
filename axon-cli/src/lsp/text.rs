//! Between the protocol's positions, in lines and UTF-16 units, and the compiler's, in bytes.

use std::fmt;

use gen_lsp_types::{Position, Range, TextDocumentContentChangeEvent as Change};
use ropey::Rope;

/// A file's text. Cloning it is cheap.
#[derive(Clone)]
pub struct Text(Rope);

impl Text {
    pub fn new(text: &str) -> Self {
        Self(Rope::from_str(text))
    }

    pub fn apply(&mut self, change: Change) {
        match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => *self = Self::new(&whole.text),
            Change::TextDocumentContentChangePartial(part) => {
                let (start, end) = (self.char_at(part.range.start), self.char_at(part.range.end));
                self.0.remove(start.min(end)..start.max(end));
                self.0.insert(start.min(end), &part.text);
            }
        }
    }

    /// The byte at a position. One past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        self.0.char_to_byte(self.char_at(position))
    }

    fn char_at(&self, Position { line, character }: Position) -> usize {
        let Some(text) = self.0.get_line(line as usize) else { return self.0.len_chars() };
        let backwards = text.chars_at(text.len_chars()).reversed();
        let ending = backwards.take_while(|c| matches!(c, '\r' | '\n')).count();
        let units = (character as usize).min(text.len_utf16_cu() - ending);
        self.0.line_to_char(line as usize) + text.utf16_cu_to_char(units)
    }

    pub fn range(&self, bytes: std::ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    fn position(&self, offset: usize) -> Position {
        let at = self.0.byte_to_char(offset.min(self.0.len_bytes()));
        let line = self.0.char_to_line(at);
        let units =
            self.0.char_to_utf16_cu(at) - self.0.char_to_utf16_cu(self.0.line_to_char(line));
        Position::new(line as u32, units as u32)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
