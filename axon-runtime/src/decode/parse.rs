//! A JSON parser that reads valid JSON as any other does, and notes each liberty beyond that.

use std::borrow::Cow;

use super::error::{DecodeError, excerpt};
use super::node::{Entry, Node};
use super::repair::{Repair, Repairs};
use super::string::{self, Place};
use super::{MAX_DEPTH, number};

pub(super) const TOO_DEEP: &str = "the value is nested deeper than the limit of 128";

/// Why parsing stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    CutOff,
    TooDeep,
    Syntax(&'static str),
}

impl Fault {
    /// The error for this fault at a byte of a text.
    pub fn error(self, text: &str, at: usize) -> DecodeError {
        match self {
            Self::CutOff => DecodeError::cut_off(),
            Self::TooDeep => DecodeError::whole(TOO_DEEP),
            Self::Syntax(what) => {
                let near = excerpt(&text[text.floor_char_boundary(at.saturating_sub(20))..]);
                DecodeError::whole(format!("the reply is not valid JSON near `{near}`: {what}"))
            }
        }
    }
}

/// The outcome of reading one value.
pub(super) struct Parsed<'a> {
    /// The value or, after a fault, as much as came before it.
    pub node: Option<Node<'a>>,
    pub fault: Option<Fault>,
    /// The byte after the value, or that of the fault.
    pub end: usize,
    pub repairs: Repairs,
}

/// Reads the value that starts at a byte.
pub(super) fn value_at(text: &str, start: usize) -> Parsed<'_> {
    let mut parser = Parser { text, at: start, depth: 0, fault: None, repairs: Repairs::default() };
    let node = parser.value();
    Parsed { node, fault: parser.fault, end: parser.at, repairs: parser.repairs }
}

/// The value of a text that holds nothing else.
pub(super) fn whole(text: &str) -> Option<(Node<'_>, Repairs)> {
    let parsed = value_at(text, 0);
    (parsed.fault.is_none() && parsed.end == text.len()).then_some((parsed.node?, parsed.repairs))
}

/// Spacing, and the invisible characters that tools put around text.
pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{2060}')
}

pub(super) fn is_key_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '$')
}

pub(super) fn starts_comment(text: &str) -> bool {
    text.starts_with("//") || text.starts_with("/*") || text.starts_with("# ")
}

/// Whether a comment stands for items, as `// 12 more` does.
fn admits_omission(comment: &str) -> bool {
    let signs = ["more", "omitted", "etc", "remaining", "truncated", "others", "brevity", "rest"];
    comment.contains("...")
        || comment.contains('…')
        || (comment.split(|c: char| !c.is_alphabetic()))
            .any(|word| signs.iter().any(|sign| word.eq_ignore_ascii_case(sign)))
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub repairs: Repairs,
    pub fault: Option<Fault>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn fail<T>(&mut self, fault: Fault) -> Option<T> {
        if fault == Fault::CutOff {
            self.at = self.text.len();
        }
        self.fault = Some(fault);
        None
    }

    /// Skips spacing and comments, and gives the character after them.
    #[inline]
    fn peek(&mut self, in_list: bool) -> Option<char> {
        match self.text.as_bytes().get(self.at) {
            Some(&byte @ (b'"' | b',' | b'0'..=b'~')) => Some(byte.into()),
            _ => self.skip_to_next(in_list),
        }
    }

    fn skip_to_next(&mut self, in_list: bool) -> Option<char> {
        loop {
            match self.text.as_bytes().get(self.at) {
                None => return self.fail(Fault::CutOff),
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(b'/' | b'#') if starts_comment(self.rest()) => self.comment(in_list)?,
                Some(&byte) if byte.is_ascii_graphic() => return Some(byte.into()),
                Some(_) => {
                    let c = self.rest().chars().next()?;
                    if !is_space(c) {
                        return Some(c);
                    }
                    self.repairs.add(Repair::OddSpace);
                    self.at += c.len_utf8();
                }
            }
        }
    }

    fn comment(&mut self, in_list: bool) -> Option<()> {
        let close = if self.rest().starts_with("/*") { "*/" } else { "\n" };
        let Some((comment, _)) = self.rest()[2..].split_once(close) else {
            return self.fail(Fault::CutOff);
        };
        self.at += 2 + comment.len() + close.len();
        if (in_list || comment.trim_start().starts_with(['.', '…'])) && admits_omission(comment) {
            return self.fail(Fault::Syntax("a comment stands for items; write them all out"));
        }
        self.repairs.add(Repair::Comment);
        Some(())
    }

    fn value(&mut self) -> Option<Node<'a>> {
        match self.peek(false)? {
            '[' | '{' if self.depth == MAX_DEPTH => self.fail(Fault::TooDeep),
            '[' => {
                let mut items = Vec::new();
                self.members(']', |parser| parser.item(&mut items));
                Some(Node::List(items))
            }
            '{' => {
                let mut entries = Vec::new();
                self.members('}', |parser| parser.entry(&mut entries));
                Some(Node::Object(entries))
            }
            c if string::is_opener(c) => Some(Node::Text(self.string(c, Place::Value))),
            _ => self.bare(),
        }
    }

    /// Reads from an opening bracket to its closing one. `member` tells whether what it read
    /// has so plain an end that the comma after it may be missing.
    fn members(
        &mut self,
        close: char,
        mut member: impl FnMut(&mut Self) -> Option<bool>,
    ) -> Option<()> {
        let in_list = close == ']';
        self.at += 1;
        self.depth += 1;
        let mut next = self.peek(in_list)?;
        while next != close {
            let ends_plainly = member(self).filter(|_| self.fault.is_none())?;
            let end = self.at;
            next = self.peek(in_list)?;
            if next == ',' {
                self.at += 1;
                next = self.peek(in_list)?;
                if next == close {
                    self.repairs.add(Repair::ExtraComma);
                }
            } else if next != close {
                // With no gap, `"a""b"` may be one string that holds a doubled quote mark.
                let apart = self.at > end || self.text[..end].ends_with(['}', ']']);
                if !ends_plainly || !apart || matches!(next, ']' | '}' | ':') {
                    let expected =
                        if in_list { "expected `,` or `]`" } else { "expected `,` or `}`" };
                    return self.fail(Fault::Syntax(expected));
                }
                self.repairs.add(Repair::MissingComma);
            }
        }
        self.at += 1;
        self.depth -= 1;
        Some(())
    }

    fn item(&mut self, items: &mut Vec<Node<'a>>) -> Option<bool> {
        let item = self.value()?;
        let ends_plainly = !matches!(item, Node::Word(_));
        items.push(item);
        Some(ends_plainly)
    }

    fn entry(&mut self, entries: &mut Vec<Entry<'a>>) -> Option<bool> {
        let key = self.key().filter(|_| self.fault.is_none())?;
        if self.peek(false)? != ':' {
            return self.fail(Fault::Syntax("expected `:` after a key"));
        }
        self.at += 1;
        let value = self.value();
        let complete = value.is_some();
        // A key with no value yet still shows that this is JSON, not prose.
        entries.push((key, value.unwrap_or(Node::Word("".into()))));
        complete.then_some(true)
    }

    fn key(&mut self) -> Option<Cow<'a, str>> {
        let first = self.peek(false)?;
        if string::is_opener(first) {
            return Some(self.string(first, Place::Key));
        }
        let rest = self.rest();
        let key = &rest[..rest.find(|c| !is_key_char(c)).unwrap_or(rest.len())];
        if key.is_empty() {
            return self.fail(Fault::Syntax("expected a key"));
        }
        self.at += key.len();
        self.repairs.add(Repair::Unquoted);
        Some(key.into())
    }

    /// Reads a value that has no quote marks. It runs to the next delimiter, so that `6 or 7`
    /// and `12%` are not taken for numbers.
    fn bare(&mut self) -> Option<Node<'a>> {
        let rest = self.rest();
        let end = rest.bytes().enumerate().position(|(at, byte)| match byte {
            b',' | b':' | b'[' | b']' | b'{' | b'}' | b'"' | b'\n' => true,
            b'/' | b'#' => starts_comment(&rest[at..]),
            _ => false,
        });
        if end.is_none() && self.depth > 0 {
            return self.fail(Fault::CutOff);
        }
        let word = rest[..end.unwrap_or(rest.len())].trim_end_matches(is_space);
        self.at += word.len();
        Some(match word {
            "" => return self.fail(Fault::Syntax("expected a value")),
            "null" => Node::Null,
            "true" | "false" => Node::Boolean(word == "true"),
            "None" | "Null" | "NULL" => self.repaired(Repair::Literal, Node::Null),
            "True" | "TRUE" => self.repaired(Repair::Literal, Node::Boolean(true)),
            "False" | "FALSE" => self.repaired(Repair::Literal, Node::Boolean(false)),
            _ => match number::respell(word) {
                Some(json @ Cow::Borrowed(_)) => Node::Number(json),
                Some(json) => self.repaired(Repair::NumberForm, Node::Number(json)),
                None => Node::Word(word.into()),
            },
        })
    }

    fn repaired(&mut self, repair: Repair, node: Node<'a>) -> Node<'a> {
        self.repairs.add(repair);
        node
    }
}
