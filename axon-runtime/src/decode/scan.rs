//! Walks a reply once, from left to right, telling thinking and prose from JSON.

use super::node::Node;
use super::parse::{self, Fault, Parsed, is_space};
use super::rule::{Rule, Rules};
use super::string::{is_opener, starts_with_key};

/// The marks that open and close a model's thinking.
const THINKING: [(&str, &str); 10] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reasoning>", "</reasoning>"),
    ("<reflection>", "</reflection>"),
    ("<scratchpad>", "</scratchpad>"),
    ("[think]", "[/think]"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis", "<|end|>"),
];

fn starts_with_mark(text: &[u8], mark: &str) -> bool {
    text.get(..mark.len()).is_some_and(|head| head.eq_ignore_ascii_case(mark.as_bytes()))
}

/// The closing mark that starts a text, if the opening one may have been in the prompt.
fn lone_close(text: &[u8]) -> Option<&'static str> {
    THINKING[..2].iter().map(|&(_, close)| close).find(|close| starts_with_mark(text, close))
}

pub(super) enum Piece<'a> {
    /// A thinking block, from this byte on.
    Thinking(usize),
    /// The end of a thinking block that had no start: all that came before was thinking.
    ThinkingSoFar,
    /// A complete list or object, from this byte on.
    Value(usize, Parsed<'a>),
    /// JSON or thinking that is unfinished or beyond repair. Nothing follows it.
    Broken(Parsed<'a>),
}

pub(super) struct Scanner<'a> {
    rules: &'a Rules,
    text: &'a str,
    /// The byte after the last piece.
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(rules: &'a Rules, text: &'a str) -> Self {
        Self { rules, text, at: 0 }
    }

    fn thinking(&mut self, start: usize, close: &str) -> Piece<'a> {
        let rest = &self.text.as_bytes()[start..];
        match memchr::memchr_iter(close.as_bytes()[0], rest)
            .find(|&at| starts_with_mark(&rest[at..], close))
        {
            Some(at) => {
                self.at = start + at + close.len();
                Piece::Thinking(start)
            }
            None => {
                self.at = self.text.len();
                let fault = Some(Fault::CutOff);
                Piece::Broken(Parsed {
                    node: None,
                    fault,
                    end: self.at,
                    repairs: Default::default(),
                })
            }
        }
    }

    /// Reads from a bracket; `None` if it belongs to prose.
    fn bracket(&mut self, start: usize) -> Option<Piece<'a>> {
        let mut parsed = parse::value_at(self.text, start);
        self.at = parsed.end.max(start + 1);
        let node = parsed.node.as_ref()?;
        match parsed.fault {
            None if self.closes_early(node) => {
                parsed.fault = Some(Fault::Syntax("the value goes on after its closing bracket"));
            }
            None => return Some(Piece::Value(start, parsed)),
            Some(fault) if self.is_prose(start, node, fault) => return None,
            Some(_) => {}
        }
        // Thinking is full of half-written JSON, and only its end may be marked.
        let rest = &self.text.as_bytes()[start..];
        let close = memchr::memrchr_iter(b'<', rest)
            .find_map(|at| Some(at + lone_close(&rest[at..])?.len()));
        Some(match close {
            Some(end) if start > 0 && !self.text[..start].trim_end().ends_with("json") => {
                self.at = start + end;
                Piece::ThinkingSoFar
            }
            _ => {
                self.at = self.text.len();
                Piece::Broken(parsed)
            }
        })
    }

    /// Whether what follows a value shows it to be a fragment, as in `{"a": 1}, "b": 2}`.
    fn closes_early(&self, node: &Node) -> bool {
        let rest = &self.text[self.at..];
        let is_object = matches!(node, Node::Object(_));
        let ahead =
            rest.trim_start_matches(|c| is_space(c) || c == '}' || (c == ']' && !is_object));
        let after_comma = ahead.strip_prefix(',').map(str::trim_start);
        self.is_data(node)
            && !node.is_unfilled_form()
            && (rest.starts_with('"')
                || ahead.starts_with(']')
                || (ahead.starts_with(is_opener) && starts_with_key(ahead))
                || after_comma.is_some_and(|next| {
                    next.is_empty()
                        || next.starts_with(|c| is_opener(c) || matches!(c, '.' | '…' | '0'..='9'))
                        || starts_with_key(next)
                }))
    }

    /// Whether brackets that fail to parse are those of `{name}` or `[0, 1)`.
    fn is_prose(&self, start: usize, node: &Node, fault: Fault) -> bool {
        let inside = self.text[start + 1..].trim_start();
        let may_be_json = match (fault, node) {
            (Fault::TooDeep, _) | (Fault::CutOff, Node::Object(_)) => true,
            (Fault::CutOff, _) => !inside.starts_with(char::is_alphabetic),
            (_, Node::Object(_)) => inside.starts_with(is_opener),
            _ => false,
        };
        !may_be_json && !self.is_data(node)
    }

    /// Whether a value, or the start of one, may be meant as the answer.
    pub fn is_data(&self, node: &Node) -> bool {
        let rules = self.rules;
        let is_record = |rule: &Rule| matches!(rule, Rule::Record(r) if !r.fields.is_empty());
        rules.is_mentioned_in(node)
            || rules.alternatives(rules.root).any(|rule| match (rule, node) {
                (Rule::List(list), Node::List(items))
                    if rules.alternatives(list.items).all(is_record) =>
                {
                    items.iter().any(Node::is_container)
                }
                (Rule::List(_) | Rule::Any, Node::List(items)) => match &items[..] {
                    [Node::Number(_)] => false,
                    _ => items.iter().any(|item| !matches!(item, Node::Word(_))),
                },
                (Rule::Record(_) | Rule::Any, Node::Object(entries)) => {
                    !is_record(rule) && !entries.is_empty()
                }
                _ => false,
            })
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        loop {
            let bytes = self.text.as_bytes();
            let start = self.at + memchr::memchr3(b'{', b'[', b'<', &bytes[self.at..])?;
            let rest = &bytes[start..];
            if let Some((_, close)) = THINKING.iter().find(|(open, _)| starts_with_mark(rest, open))
            {
                return Some(self.thinking(start, close));
            }
            if rest[0] != b'<' {
                if let Some(piece) = self.bracket(start) {
                    return Some(piece);
                }
            } else if let Some(close) = lone_close(rest) {
                self.at = start + close.len();
                return Some(Piece::ThinkingSoFar);
            } else {
                self.at = start + 1;
            }
        }
    }
}
