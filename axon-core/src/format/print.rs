//! Pieces and their slots → lines.

use super::layout::{Break, Height, Slot};
use super::pieces::Piece;

/// The characters that a line may hold before its brackets break.
const WIDTH: usize = 100;
const INDENT: usize = 4;

pub fn print(pieces: &[Piece], slots: &[Slot]) -> String {
    let mut printer = Printer { pieces, slots, ..Printer::default() };
    printer.items(0, pieces.len(), 0);
    if !printer.out.is_empty() {
        printer.out.push('\n');
    }
    printer.out
}

#[derive(Default)]
struct Printer<'a> {
    pieces: &'a [Piece<'a>],
    slots: &'a [Slot],
    out: String,
    column: usize,
    /// The indentation of the line in hand.
    margin: usize,
    /// Whether the line in hand has more than comments.
    has_code: bool,
}

impl Printer<'_> {
    /// Prints the pieces of a file, or those between broken brackets, an item to a line.
    fn items(&mut self, first: usize, end: usize, indent: usize) {
        // The indentation of the line on which the statement in hand began.
        let mut base = indent;
        let mut next_token = first;
        let mut at = first;
        while at < end {
            let (piece, slot) = (&self.pieces[at], self.slots[at]);
            // A comment is indented like the token that it stands before.
            while next_token < at || next_token < end && self.pieces[next_token].is_comment() {
                next_token += 1;
            }
            let starts_item = next_token == end || self.slots[next_token].before == Break::Item;
            let margin = match starts_item {
                true => indent,
                false if matches!(&*self.pieces[next_token].text, "else" | "{") => base,
                false => base + INDENT,
            };
            if self.ends_line_before(at) {
                self.newline(margin, starts_item && at > first && piece.newlines > 1);
            }
            if slot.before == Break::Item {
                base = indent;
            } else if slot.inner {
                base = self.margin;
            }
            at = if piece.opens() { self.group(at, base) } else { self.write(at) };
        }
    }

    fn ends_line_before(&self, at: usize) -> bool {
        let (piece, slot) = (&self.pieces[at], self.slots[at]);
        if at == 0 {
            return false;
        }
        if piece.newlines > 0 && (piece.is_comment() || self.pieces[at - 1].is_comment()) {
            return true;
        }
        match slot.before {
            Break::Never => false,
            Break::Kept => piece.newlines > 0,
            Break::Wrapped => piece.newlines > 0 || self.has_code && !self.fits(at, at),
            Break::Item => self.has_code,
        }
    }

    /// Prints a pair of brackets and what they hold. Gives the index after them.
    fn group(&mut self, opener: usize, base: usize) -> usize {
        let Slot { closer, height, headed, .. } = self.slots[opener];
        let is_flat = closer == opener + 1
            || !(opener..=closer).any(|at| self.needs_lines(at, opener))
                && (height == Height::Flat || self.fits(opener, closer));
        if is_flat {
            (opener..=closer).for_each(|at| _ = self.write(at));
            return closer + 1;
        }
        // After a heading of several lines, the brace stands alone, to part it from the body.
        if headed && self.margin > base && self.slots[opener].spaces > 0 {
            self.newline(base, false);
        }
        let margin = self.margin;
        self.write(opener);
        self.items(opener + 1, closer, margin + INDENT);
        self.newline(margin, false);
        self.write(closer)
    }

    /// Whether this piece keeps the group that starts at `opener` from standing on one line.
    fn needs_lines(&self, at: usize, opener: usize) -> bool {
        let (piece, slot) = (&self.pieces[at], self.slots[at]);
        at > opener && piece.newlines > 0
            || piece.text.contains('\n')
            || slot.height == Height::Tall && slot.closer > at + 1
    }

    /// Whether the line has room for these pieces, and for what follows up to the next break.
    fn fits(&self, first: usize, last: usize) -> bool {
        let mut column = self.column;
        for at in first..self.pieces.len() {
            let (piece, slot) = (&self.pieces[at], self.slots[at]);
            let may_break = match slot.before {
                Break::Never => piece.is_comment(),
                Break::Kept => piece.newlines > 0,
                Break::Wrapped | Break::Item => true,
            };
            if at > last && may_break {
                break;
            }
            let line = piece.text.split('\n').next().unwrap_or_default();
            column += self.spaces_before(at, column) + line.chars().count();
            if column > WIDTH {
                return false;
            }
            if line.len() < piece.text.len() || at > last && piece.opens() {
                break;
            }
        }
        true
    }

    fn spaces_before(&self, at: usize, column: usize) -> usize {
        let starts_line = column == self.column && self.out.ends_with([' ', '\n']) || at == 0;
        if starts_line { 0 } else { self.slots[at].spaces }
    }

    fn newline(&mut self, margin: usize, blank: bool) {
        self.out += if blank { "\n\n" } else { "\n" };
        self.out.extend(std::iter::repeat_n(' ', margin));
        (self.column, self.margin, self.has_code) = (margin, margin, false);
    }

    /// Gives the index after the piece.
    fn write(&mut self, at: usize) -> usize {
        let (piece, spaces) = (&self.pieces[at], self.spaces_before(at, self.column));
        self.out.extend(std::iter::repeat_n(' ', spaces));
        self.out += &piece.text;
        self.column = match piece.text.rsplit_once('\n') {
            Some((_, last)) => last.chars().count(),
            None => self.column + spaces + piece.text.chars().count(),
        };
        self.has_code |= !piece.is_comment();
        at + 1
    }
}
