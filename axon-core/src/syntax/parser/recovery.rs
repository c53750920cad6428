//! Bracketed groups, and finding the way again after a fault.

use std::collections::HashMap;

use super::{Parse, Parser, Reported};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::Token;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bracket {
    Curly,
    Round,
    Square,
}

impl Bracket {
    const ALL: [Self; 3] = [Self::Curly, Self::Round, Self::Square];

    fn opener(self) -> &'static str {
        ["{", "(", "["][self as usize]
    }

    fn closer(self) -> &'static str {
        ["}", ")", "]"][self as usize]
    }

    fn closed_by(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|bracket| bracket.closer() == text)
    }
}

/// How the brackets of the whole source pair up. This tells a missing closer from a stray token.
pub struct Brackets {
    /// From the index of an opener to that of its closer.
    closers: HashMap<usize, usize>,
    /// For each kind, openers less closers, apart from those already reported.
    excess: [isize; 3],
    /// Whether a string or comment with no end may have swallowed closers.
    swallowed: bool,
}

impl Brackets {
    pub fn new(tokens: &[Token], swallowed: bool) -> Self {
        let (mut closers, mut excess) = (HashMap::new(), [0; 3]);
        let mut open: [Vec<usize>; 3] = Default::default();
        for (index, token) in tokens.iter().enumerate() {
            for (kind, bracket) in Bracket::ALL.into_iter().enumerate() {
                if token.kind.spelling() == bracket.opener() {
                    excess[kind] += 1;
                    open[kind].push(index);
                } else if token.kind.spelling() == bracket.closer() {
                    excess[kind] -= 1;
                    closers.extend(open[kind].pop().map(|opener| (opener, index)));
                }
            }
        }
        Self { closers, excess, swallowed }
    }

    pub fn unbalanced(&self) -> bool {
        self.excess != [0; 3]
    }

    /// Accounts for one bracket that lacks its opener (-1) or its closer (1), if there is one.
    fn settle(&mut self, bracket: Bracket, sign: isize) -> bool {
        let excess = &mut self.excess[bracket as usize];
        let found = excess.signum() == sign;
        *excess -= if found { sign } else { 0 };
        found
    }
}

/// How to read a sequence in brackets.
pub struct Group {
    pub bracket: Bracket,
    /// Whether items need commas between them.
    pub commas: bool,
    /// Whether an item starts here: where to go on after a fault.
    pub starts: fn(&Parser) -> bool,
    /// Whether what starts here belongs outside: where a missing closer should have been.
    pub outside: fn(&Parser) -> bool,
}

impl Parser {
    /// Skips a token, or a whole group.
    fn skip_one(&mut self) {
        self.at = self.brackets.closers.get(&self.at).copied().unwrap_or(self.at);
        self.bump();
    }

    pub(super) fn at_closer(&self) -> bool {
        self.at_end() || Bracket::closed_by(self.peek(0)).is_some()
    }

    /// Skips to where something new starts, or to a closer, and moves on from `start` in any case.
    pub(super) fn recover(&mut self, start: usize, starts: impl Fn(&Self) -> bool) {
        if self.at == start {
            self.skip_one();
        }
        let mut continues = self.previous().kind.spelling() == "else";
        while !self.at_closer() && (continues || !starts(self)) {
            continues = matches!(self.peek(0), "." | "->" | "=>" | "else" | "=");
            self.skip_one();
        }
        // What stops the skipping is not at fault for being there.
        if self.at_closer() {
            self.reported_at = Some(self.at);
        }
    }

    /// Reads a group, calling `item` for each item. Gives whether any of it is missing or skipped.
    pub(super) fn group(
        &mut self,
        group: &Group,
        mut item: impl FnMut(&mut Self) -> Parse<()>,
    ) -> Parse<bool> {
        self.nested(|p| {
            let opener = p.span();
            if let Err(reported) = p.expect(group.bracket.opener()) {
                // With a closer to spare, the opener was left out: read on as if it were there.
                p.brackets.settle(group.bracket, -1).then_some(()).ok_or(reported)?;
            }
            let records = std::mem::replace(&mut p.records, true);
            let (mut broken, mut separated) = (false, true);
            loop {
                if let Some(closed) = p.close(group, opener) {
                    p.records = records;
                    return Ok(broken || closed.is_err());
                }
                let start = p.at;
                let parsed = if separated { item(p) } else { p.after_no_comma(group, &mut item) };
                if parsed.is_err() {
                    broken = true;
                    let ends = |p: &Self| p.lacks_closer(group) && (group.outside)(p);
                    p.recover(start, |p| (group.starts)(p) || ends(p));
                }
                let separator = p.eat(",") || !group.commas && p.eat(";");
                separated = separator || !group.commas || parsed.is_err();
            }
        })
    }

    fn after_no_comma(
        &mut self,
        group: &Group,
        item: impl FnOnce(&mut Self) -> Parse<()>,
    ) -> Parse<()> {
        let gap = Span { start: self.previous().span.end, ..self.previous().span };
        let error = self.unexpected(&format!("`,` or `{}`", group.bracket.closer()));
        if !self.at_value() {
            return Err(self.report(error));
        }
        self.report(error.fix(gap, ","));
        // The rest is read, but not trusted: `[contract law]` may be one item.
        item(self).and(Err(Reported))
    }

    fn lacks_closer(&self, group: &Group) -> bool {
        self.brackets.excess[group.bracket as usize] > 0
    }

    /// Reads the group's closer, or reports its absence. Gives `None` while the group goes on.
    fn close(&mut self, group: &Group, opener: Span) -> Option<Parse<()>> {
        let (open, close) = (group.bracket.opener(), group.bracket.closer());
        loop {
            if self.eat(close) {
                return Some(Ok(()));
            }
            let Some(other) = Bracket::closed_by(self.peek(0)) else { break };
            if !self.brackets.settle(other, -1) {
                break;
            }
            let error = self.unexpected(&format!("`{close}`"));
            let mistyped = self.brackets.settle(group.bracket, 1);
            let span = self.span();
            self.report(error.fix(span, if mistyped { close } else { "" }));
            self.bump();
            if mistyped {
                return Some(Err(Reported));
            }
        }
        if !(self.at_closer() || self.lacks_closer(group) && (group.outside)(self)) {
            return None;
        }
        self.brackets.settle(group.bracket, 1);
        if !self.brackets.swallowed {
            let message = format!("this `{open}` is never closed");
            let error = Diagnostic::new(Code::Unclosed, opener, message);
            self.report(error.label(self.previous().span, format!("add `{close}` after this")));
        }
        Some(Err(Reported))
    }

    /// Reads exactly one thing in brackets.
    pub(super) fn enclosed<T>(
        &mut self,
        bracket: Bracket,
        inside: impl FnOnce(&mut Self) -> Parse<T>,
    ) -> Parse<T> {
        let closer = self.brackets.closers.get(&self.at).copied();
        let balanced = self.brackets.excess[bracket as usize] == 0;
        let records = std::mem::replace(&mut self.records, true);
        let parsed = self.nested(|p| {
            p.expect(bracket.opener())?;
            let value = inside(p)?;
            p.expect(bracket.closer()).map(|()| value)
        });
        self.records = records;
        if let (Err(_), Some(closer), true) = (&parsed, closer, balanced) {
            self.at = self.at.max(closer + 1);
        }
        parsed
    }
}
