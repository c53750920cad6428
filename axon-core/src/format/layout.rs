//! The style: what goes before each piece, and which brackets may break over lines.

use super::marks::{Mark, Marks};
use super::pieces::{Kind, Piece};

/// The words after which `(` groups an expression, rather than holding arguments.
const BEFORE_EXPRESSION: &[&str] =
    &["if", "match", "return", "where", "probe", "validate", "in", "on", "not", "and", "or"];

/// When a line ends before a piece.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Break {
    /// Only if a comment ends it.
    #[default]
    Never,
    /// If the author ended it there.
    Kept,
    /// If the author did, or the line would be too long.
    Wrapped,
    /// If the brackets around it are broken.
    Item,
}

/// How a pair of brackets breaks, when the author has it on one line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Height {
    /// It stays there.
    Flat,
    /// If it is too long.
    #[default]
    Fitted,
    /// Always.
    Tall,
}

/// The place of one piece.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    /// The spaces before it, when it follows another piece on a line.
    pub spaces: usize,
    pub before: Break,
    /// Whether it starts a statement in the middle of an item.
    pub inner: bool,
    /// For an opener: the index of its closer.
    pub closer: usize,
    /// For an opener.
    pub height: Height,
    /// For an opener: whether it follows a heading, as the braces of a flow or a type do.
    pub headed: bool,
}

/// One slot for each piece of a program that parsed.
pub fn layout(pieces: &[Piece], marks: &Marks) -> Vec<Slot> {
    let mut slots = vec![Slot::default(); pieces.len()];
    let tokens: Vec<usize> = (0..pieces.len()).filter(|&at| !pieces[at].is_comment()).collect();
    // The unclosed openers, each with whether its brackets are padded inside.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut angles = 0_usize;
    let (mut previous_clings, mut after_block) = (false, false);

    for (number, &at) in tokens.iter().enumerate() {
        let piece = &pieces[at];
        let previous = number.checked_sub(1).map(|number| &pieces[tokens[number]]);
        let next = tokens.get(number + 1).map(|&at| &pieces[at]);
        let is = |piece: Option<&Piece>, mark| piece.is_some_and(|p| marks.has(p.span, mark));
        let marked = |mark| is(Some(piece), mark);
        let (text, before) = (&*piece.text, previous.map_or("", |previous| &previous.text));
        let after_opener = previous.is_some_and(Piece::opens);
        let after_separator = matches!(before, "," | ";");
        let padded = open.last().is_some_and(|&(_, padded)| padded);

        let opens_angle = is(previous, Mark::Generic);
        let closes_angle = angles > 0 && text.starts_with('>');
        let is_item = marked(Mark::Item)
            || text == "#!"
            || is(next, Mark::Module)
            || after_opener
            || after_separator && angles == 0 && !open.is_empty();
        let clings = match text {
            "," | ";" | ":" | "?" | "." | ".." | "..=" => true,
            "[" | "::" => !marked(Mark::Value),
            "(" => previous
                .is_some_and(|p| p.kind == Kind::Word && !BEFORE_EXPRESSION.contains(&before)),
            _ => opens_angle || closes_angle,
        };
        let is_keyword = before != "." && next.is_none_or(|next| next.text != ":");

        let slot = &mut slots[at];
        slot.inner = marked(Mark::Inner);
        (slot.before, slot.spaces) = match text {
            _ if piece.closes() => (Break::Item, usize::from(padded && !after_opener)),
            _ if after_opener => (Break::Item, usize::from(padded)),
            // With no comma between them, two spaces keep items apart.
            _ if is_item => (Break::Item, if after_separator { 1 } else { 2 }),
            "." => (Break::Kept, 0),
            _ if clings || previous_clings => (Break::Never, 0),
            "{" => (Break::Never, 1),
            "else" if after_block => (Break::Never, 1),
            "else" | "where" | "and" | "or" | "&&" | "||" if is_keyword => (Break::Wrapped, 1),
            _ if marked(Mark::Modifier) => (Break::Wrapped, 1),
            _ => (Break::Kept, 1),
        };

        if piece.opens() {
            slot.height = match text {
                _ if marked(Mark::Tall) => Height::Tall,
                "[" if clings => Height::Flat,
                _ => Height::Fitted,
            };
            slot.headed = text == "{" && (marked(Mark::Block) || open.is_empty());
            open.push((at, text == "{" && !is(next, Mark::Imported)));
        }
        let closed = if piece.closes() { open.pop() } else { None };
        if let Some((opener, _)) = closed {
            slots[opener].closer = at;
        }
        after_block = closed.is_some_and(|(opener, _)| marks.has(pieces[opener].span, Mark::Block));
        angles = angles + usize::from(opens_angle) - usize::from(closes_angle);
        previous_clings = opens_angle
            || matches!(text, "." | ".." | "..=" | "::" | "!" | "#!")
            || text == "-" && marked(Mark::Sign);
    }
    space_comments(pieces, &mut slots);
    slots
}

/// Sets comments apart from their neighbours, but for the brackets and commas that hug them.
fn space_comments(pieces: &[Piece], slots: &mut [Slot]) {
    for at in 1..pieces.len() {
        let (previous, piece) = (&pieces[at - 1], &pieces[at]);
        if piece.is_comment() || previous.is_comment() {
            let hugs = matches!(&*previous.text, "(" | "[") && piece.kind == Kind::BlockComment
                || matches!(&*piece.text, ")" | "]" | "," | ";");
            slots[at].spaces = usize::from(!hugs);
        }
    }
}
