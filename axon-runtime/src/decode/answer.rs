//! Picks the one answer out of a reply.

use serde_json::Value;

use super::data::Data;
use super::error::{DecodeError, excerpt};
use super::fit::{self, Fitted};
use super::node::Node;
use super::parse::{self, Fault, Parsed, is_space};
use super::repair::{Repair, Repairs};
use super::rule::{Rule, Rules};
use super::scan::{Piece, Scanner};
use super::string::is_opener;

const FENCE: &str = "```";
const TWO_ANSWERS: &str = "the reply gives two different answers; give exactly one";

pub(super) fn decode<'a>(rules: &'a Rules, reply: &'a str) -> Result<Fitted<'a>, DecodeError> {
    let text = reply.trim_matches(is_space);
    // The fast path. It also keeps marks and brackets inside a bare string from being scanned.
    if let Some((node, repairs)) = parse::whole(text)
        && !matches!(node, Node::Word(_))
    {
        return conform(rules, &node, repairs);
    }
    let mut scanner = Scanner::new(rules, text);
    let mut search = Search::default();
    while let Some(piece) = scanner.next() {
        match piece {
            Piece::ThinkingSoFar => {
                search = Search { start: scanner.at, thought: true, ..Search::default() }
            }
            Piece::Thinking(start) => search.skip_thinking(text, start, scanner.at),
            Piece::Value(start, parsed) => search.consider(rules, &scanner, text, start, parsed),
            Piece::Broken(parsed) => {
                search.broken = parsed.fault.map(|fault| fault.error(text, parsed.end));
            }
        }
    }
    let thought = search.thought;
    let (value, mut repairs) = search.finish(rules, text)?;
    if thought {
        repairs.add(Repair::Thinking);
    }
    Ok((value, repairs))
}

/// Fits the value that a reply offers as its answer.
fn conform<'a>(
    rules: &'a Rules,
    node: &Node<'a>,
    repairs: Repairs,
) -> Result<Fitted<'a>, DecodeError> {
    if node.is_unfilled_form() {
        return Err(DecodeError::whole("the reply repeats the format; put real values in it"));
    }
    fit::conform(rules, node, repairs)
}

/// What the pieces of a reply have shown so far.
#[derive(Default)]
struct Search<'a> {
    /// The byte after the thinking that the reply starts with.
    start: usize,
    thought: bool,
    answer: Option<Fitted<'a>>,
    /// Where the answer starts and ends.
    span: (usize, usize),
    /// Whether `[]` or `{}` was offered in passing.
    passing_empty: bool,
    /// A failure that no later answer can outweigh.
    failure: Option<DecodeError>,
    broken: Option<DecodeError>,
    /// The first value that seems to be no answer; it explains the failure if there is no other.
    bystander: Option<Node<'a>>,
}

impl<'a> Search<'a> {
    fn skip_thinking(&mut self, text: &str, start: usize, end: usize) {
        self.thought = true;
        if text[self.start..start].trim_end().is_empty() {
            self.start = end;
        }
    }

    fn consider(
        &mut self,
        rules: &'a Rules,
        scanner: &Scanner,
        text: &str,
        start: usize,
        parsed: Parsed<'a>,
    ) {
        let Some(node) = parsed.node.filter(|_| self.failure.is_none()) else { return };
        let is_data = scanner.is_data(&node);
        if !is_data
            && !stands_apart(&text[..start], &text[parsed.end..])
            && !matches!(&node, Node::Object(all) if !all.is_empty())
        {
            // `[1]` and `[ ]` within a sentence are a footnote and a tick box.
            self.passing_empty |=
                parsed.end - start == 2 && fit::attempt(rules, &node, parsed.repairs).is_some();
            return;
        }
        let fitted = (!node.is_unfilled_form()).then(|| fit::attempt(rules, &node, parsed.repairs));
        match (fitted.flatten(), &mut self.answer) {
            (Some((value, _)), Some((first, repairs))) if first.is_same(&value) => {
                repairs.add(Repair::RepeatedAnswer);
            }
            (Some(_), Some(_)) => self.failure = Some(DecodeError::whole(TWO_ANSWERS)),
            (Some(fitted), None) => (self.answer, self.span) = (Some(fitted), (start, parsed.end)),
            (None, _) if is_data && !node.is_schema() && !node.is_template("") => {
                self.failure = conform(rules, &node, parsed.repairs).err();
            }
            (None, _) => _ = self.bystander.get_or_insert(node),
        }
    }

    fn finish(self, rules: &'a Rules, text: &'a str) -> Result<Fitted<'a>, DecodeError> {
        let visible = text[self.start..].trim_matches(is_space);
        let (inner, mut repairs) = unframe(visible);
        // Brackets inside a lone string are its content, whatever the scan made of them.
        if inner.starts_with(is_opener) {
            let parsed = parse::value_at(inner, 0);
            match (parsed.node, parsed.fault) {
                (Some(node), None)
                    if parsed.end == inner.len() && !has_other_frame(visible, &self) =>
                {
                    repairs.extend(parsed.repairs);
                    return conform(rules, &node, repairs);
                }
                (_, Some(Fault::CutOff)) if inner.starts_with('"') => {
                    return Err(DecodeError::cut_off());
                }
                _ => {}
            }
        }
        if let Some(error) = self.broken.or(self.failure) {
            return Err(error);
        }
        if visible.strip_suffix("json").is_some_and(|rest| rest.ends_with(FENCE)) {
            return Err(DecodeError::cut_off());
        }
        match (self.answer, self.bystander) {
            (Some((value, _)), _) if self.passing_empty && !is_empty(&value) => {
                Err(DecodeError::whole(TWO_ANSWERS))
            }
            (Some((value, mut repairs)), _) => {
                note_surroundings(
                    &text[self.start..self.span.0],
                    &text[self.span.1..],
                    &mut repairs,
                );
                Ok((value, repairs))
            }
            (None, Some(node)) => conform(rules, &node, Repairs::default()),
            (None, None) => scalar(rules, inner, repairs),
        }
    }
}

/// Whether a fenced string has a list or an object beside it, outside the fence.
fn has_other_frame(visible: &str, search: &Search) -> bool {
    let outside = || visible.split(FENCE).step_by(2);
    (search.answer.is_some() || search.failure.is_some() || search.broken.is_some())
        && visible.contains(FENCE)
        && outside().any(|prose| prose.contains(['{', '[']))
}

fn is_empty(value: &Data) -> bool {
    *value == Data::List(Vec::new()) || *value == Data::Object(Vec::new())
}

/// Whether a value has a line to itself, or ends one after a colon.
fn stands_apart(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    let after = after.trim_start_matches([' ', '\t', '.']);
    (before.is_empty() || before.ends_with(['\n', ':', '>', '`']) || before.ends_with("```json"))
        && (after.is_empty()
            || after.starts_with(['\n', '\r', '<'])
            || after.starts_with(FENCE)
            || after == "`")
}

fn note_surroundings(before: &str, after: &str, repairs: &mut Repairs) {
    let (mut before, mut after) = (before.trim_matches(is_space), after.trim_matches(is_space));
    if let Some(prose) = before.trim_end_matches(char::is_alphanumeric).strip_suffix(FENCE) {
        repairs.add(Repair::Fence);
        (before, after) = (prose, after.strip_prefix(FENCE).unwrap_or(after));
    }
    if !before.is_empty() || !after.is_empty() {
        repairs.add(Repair::Prose);
    }
}

/// What is inside a text's only code fence, or inside a tag around all of it; else the text.
fn unframe(text: &str) -> (&str, Repairs) {
    let mut repairs = Repairs::default();
    let mut parts = text.split(FENCE);
    if !text.starts_with('"')
        && let (Some(before), Some(fenced), Some(after), None) =
            (parts.next(), parts.next(), parts.next(), parts.next())
    {
        note_surroundings(before, after, &mut repairs);
        repairs.add(Repair::Fence);
        let body = fenced.split_once('\n').filter(|(language, body)| {
            language.trim_end().chars().all(char::is_alphanumeric) && !body.trim().is_empty()
        });
        return (body.map_or(fenced, |(_, body)| body).trim(), repairs);
    }
    let tagged =
        text.strip_prefix('<').and_then(|rest| rest.split_once('>')).and_then(|(tag, rest)| {
            let is_frame = super::names::is_neutral(tag) || tag == "json";
            rest.strip_suffix('>')?.strip_suffix(tag)?.strip_suffix("</").filter(|_| is_frame)
        });
    if tagged.is_some() {
        repairs.add(Repair::Prose);
    }
    (tagged.unwrap_or(text).trim(), repairs)
}

/// Reads a reply that has no list or object. All of it must be the value: to take `42` from
/// "not 42" would be a guess.
fn scalar<'a>(
    rules: &'a Rules,
    text: &'a str,
    mut repairs: Repairs,
) -> Result<Fitted<'a>, DecodeError> {
    if text.is_empty() {
        return Err(DecodeError::whole(format!(
            "the reply has no answer; expected {}",
            rules.describe(rules.root)
        )));
    }
    let undecorated = text.trim_end_matches('.').trim_matches(['*', '`']);
    for candidate in [text, undecorated] {
        if let Some((node, mut found)) = parse::whole(candidate) {
            found.extend(repairs);
            if candidate.len() < text.len() {
                found.add(Repair::Prose);
            }
            if let Some(fitted) = fit::attempt(rules, &node, found) {
                return Ok(fitted);
            }
        }
    }
    let takes_text = rules.alternatives(rules.root).any(|rule| matches!(rule, Rule::Text { .. }));
    let is_plain = !text.contains(['"', '{', '[', '<'])
        && !text.contains(FENCE)
        && !repairs.has(Repair::Prose);
    if takes_text && is_plain {
        repairs.add(Repair::Unquoted);
        return fit::conform(rules, &Node::Text(text.into()), repairs);
    }
    let (expected, found) = (rules.describe(rules.root), excerpt(text));
    Err(DecodeError::whole(format!("expected {expected} as JSON, but found the text `{found}`")))
}

pub(super) fn partial(rules: &Rules, prefix: &str) -> Option<Value> {
    let text = prefix.trim_start_matches(is_space);
    let string_at = |start: usize| {
        let rest = text[start..].trim_start();
        let rest =
            rest.strip_prefix(FENCE).map_or(rest, |r| r.trim_start_matches(char::is_alphabetic));
        let takes_text = rules
            .alternatives(rules.root)
            .any(|rule| matches!(rule, Rule::Text { .. } | Rule::Any));
        (takes_text && rest.trim_start().starts_with('"')).then(|| parse::value_at(rest, 0).node)?
    };
    let mut scanner = Scanner::new(rules, text);
    let mut latest = string_at(0);
    while !matches!(latest, Some(Node::Text(_)))
        && let Some(piece) = scanner.next()
    {
        let (is_open, parsed) = match piece {
            Piece::Thinking(_) if latest.is_some() => continue,
            Piece::Thinking(_) | Piece::ThinkingSoFar => {
                latest = string_at(scanner.at);
                continue;
            }
            Piece::Value(_, parsed) => (false, parsed),
            Piece::Broken(parsed) => (true, parsed),
        };
        let may_grow = latest.is_none() && (is_open || text[parsed.end..].trim_start().is_empty());
        let node = parsed
            .node
            .filter(|node| scanner.is_data(node) || (may_grow && has_root_kind(rules, node)));
        latest = node.or(latest);
    }
    latest?.into_partial()
}

fn has_root_kind(rules: &Rules, node: &Node) -> bool {
    rules.alternatives(rules.root).any(|rule| {
        matches!(
            (rule, node),
            (Rule::Any, _) | (Rule::List(_), Node::List(_)) | (Rule::Record(_), Node::Object(_))
        )
    })
}
