//! Holds a parsed value against the rules, changing its form where that cannot change its meaning.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use axon_core::eval::{Path, Violation};
use serde_json::Number;

use super::data::Data;
use super::error::{DecodeError, excerpt};
use super::names::{fold, is_neutral, may_wrap};
use super::node::Node;
use super::repair::{Repair, Repairs};
use super::rule::{ANY, Choice, Limit, List, Rule, RuleId, Rules};
use super::{MAX_DEPTH, number, parse};

const MAX_VIOLATIONS: usize = 20;

/// A value that fits, and the repairs that it took.
pub(super) type Fitted<'a> = (Data<'a>, Repairs);

/// The value in the schema's form, or everything that is wrong with it.
pub(super) fn conform<'a>(
    rules: &'a Rules,
    node: &Node<'a>,
    repairs: Repairs,
) -> Result<Fitted<'a>, DecodeError> {
    let mut fitter = Fitter::new(rules, node, repairs, false);
    match fitter.run(node) {
        Some(fitted) => Ok(fitted),
        None if fitter.fuel == 0 => Err(DecodeError::whole(
            "the reply can be read in too many ways; follow the schema exactly",
        )),
        None => Err(DecodeError::new(fitter.violations)),
    }
}

/// Like [`conform`], without the cost of saying why not.
pub(super) fn attempt<'a>(
    rules: &'a Rules,
    node: &Node<'a>,
    repairs: Repairs,
) -> Option<Fitted<'a>> {
    Fitter::new(rules, node, repairs, true).run(node)
}

pub(super) struct Fitter<'a> {
    pub rules: &'a Rules,
    pub repairs: Repairs,
    /// Whether a failure goes unexplained, as it does while an alternative is only being tried.
    pub quiet: bool,
    violations: Vec<Violation>,
    /// The work left. Unions within unions could otherwise take exponential time.
    fuel: usize,
    depth: usize,
}

impl<'a> Fitter<'a> {
    fn new(rules: &'a Rules, node: &Node, repairs: Repairs, quiet: bool) -> Self {
        let fuel = (node.size() + 8).saturating_mul(16 + 4 * rules.widest_union);
        Self { rules, repairs, quiet, violations: Vec::new(), fuel, depth: 0 }
    }

    fn run(&mut self, node: &Node<'a>) -> Option<Fitted<'a>> {
        let value = self.fit(node, self.rules.root, &Path::WHOLE)?;
        (self.fuel > 0).then_some((value, self.repairs))
    }

    pub fn fail<T>(&mut self, path: &Path, message: impl FnOnce() -> String) -> Option<T> {
        if self.wants_more_failures() {
            self.violations.push(path.violation(message()));
        }
        None
    }

    pub fn wants_more_failures(&self) -> bool {
        !self.quiet && self.violations.len() < MAX_VIOLATIONS && self.fuel > 0
    }

    pub fn mismatch<T>(&mut self, node: &Node, id: RuleId, path: &Path) -> Option<T> {
        let rules = self.rules;
        self.fail(path, || {
            format!("expected {}, but found {}", rules.describe(id), node.describe())
        })
    }

    pub fn fit(&mut self, node: &Node<'a>, id: RuleId, path: &Path) -> Option<Data<'a>> {
        let work = match node {
            Node::Text(text) | Node::Number(text) => text.len(),
            Node::Object(entries) => entries.iter().map(|(key, _)| key.len() + 1).sum(),
            _ => 0,
        };
        self.fuel = self.fuel.saturating_sub(work + 1);
        if self.fuel == 0 {
            return None;
        }
        // Strings that hold JSON, and lists made of one item, nest beyond what the parser saw.
        if self.depth > MAX_DEPTH {
            return self.fail(path, || parse::TOO_DEEP.into());
        }
        let rules = self.rules;
        if let Rule::Union(alternatives) = &rules[id] {
            return self.union(node, id, alternatives, path);
        }
        self.depth += 1;
        let value = self.fit_single(node, id, path);
        self.depth -= 1;
        value
    }

    fn fit_single(&mut self, node: &Node<'a>, id: RuleId, path: &Path) -> Option<Data<'a>> {
        let rules = self.rules;
        match (&rules[id], node) {
            (Rule::Any, _) => self.any(node, path),
            (Rule::Never, _) => self.fail(path, || "no value is allowed here".into()),
            (Rule::Null, Node::Null) => Some(Data::Null),
            (Rule::Boolean, Node::Boolean(value)) => Some(Data::Boolean(*value)),
            (Rule::Number { integer, bounds }, Node::Number(json)) => {
                self.number(json, *integer, bounds, path)
            }
            (Rule::Text { length }, Node::Text(text)) => {
                if *length != (0..=usize::MAX) {
                    self.count(text.chars().count(), length, "characters", path)?;
                }
                Some(Data::Text(text.clone()))
            }
            (Rule::Choice(choice), _) => {
                self.choice(node, choice).or_else(|| self.reshape(node, id, path))
            }
            (Rule::List(list), Node::List(items)) => self.list(items, list, path),
            (Rule::Record(record), Node::Object(entries)) => {
                self.record(node, entries, id, record, path)
            }
            _ => self.reshape(node, id, path),
        }
    }

    fn any(&mut self, node: &Node<'a>, path: &Path) -> Option<Data<'a>> {
        match node {
            Node::Null => Some(Data::Null),
            Node::Boolean(value) => Some(Data::Boolean(*value)),
            Node::Number(json) => self.number(json, false, &[], path),
            Node::Text(text) => Some(Data::Text(text.clone())),
            Node::Word(_) => self.mismatch(node, ANY, path),
            Node::List(items) => self.list(
                items,
                &List { prefix: Vec::new(), items: ANY, length: 0..=usize::MAX },
                path,
            ),
            Node::Object(entries) => self.map(entries.iter(), ANY, path).map(Data::Object),
        }
    }

    fn number(
        &mut self,
        json: &str,
        integer: bool,
        bounds: &[(Limit, Number)],
        path: &Path,
    ) -> Option<Data<'a>> {
        let number = match if integer { number::integer(json) } else { number::any(json) } {
            Ok(number) => number,
            Err(why) => return self.fail(path, || format!("{} {why}", excerpt(json))),
        };
        for (limit, bound) in bounds {
            let order = number::compare(&number, bound);
            let (holds, words) = match limit {
                Limit::AtLeast => (order.is_ge(), "at least"),
                Limit::Above => (order.is_gt(), "more than"),
                Limit::AtMost => (order.is_le(), "at most"),
                Limit::Below => (order.is_lt(), "less than"),
            };
            if !holds {
                return self.fail(path, || format!("must be {words} {bound}, but is {number}"));
            }
        }
        Some(Data::Number(number))
    }

    fn count(
        &mut self,
        count: usize,
        allowed: &RangeInclusive<usize>,
        unit: &str,
        path: &Path,
    ) -> Option<()> {
        let (words, bound) = match count {
            _ if count < *allowed.start() => ("at least", allowed.start()),
            _ if count > *allowed.end() => ("at most", allowed.end()),
            _ => return Some(()),
        };
        self.fail(path, || format!("the number of {unit} must be {words} {bound}, but is {count}"))
    }

    fn choice(&mut self, node: &Node<'a>, choice: &'a Choice) -> Option<Data<'a>> {
        let name = match node {
            Node::Text(text) | Node::Word(text) => text.as_ref(),
            _ => {
                let (value, repairs) = self.trial(node, ANY)?;
                let chosen = choice.values.iter().find(|other| other.is_same(&value))?;
                self.repairs.extend(repairs);
                return Some(chosen.clone());
            }
        };
        let chosen = &choice.values[choice.names.find(name)?];
        if chosen.as_str() != Some(name) {
            self.repairs.add(Repair::VariantSpelling);
        }
        if matches!(node, Node::Word(_)) {
            self.repairs.add(Repair::Unquoted);
        }
        Some(chosen.clone())
    }

    fn list(&mut self, items: &[Node<'a>], list: &List, path: &Path) -> Option<Data<'a>> {
        let mut sound = self.count(items.len(), &list.length, "items", path).is_some();
        let mut values = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let rule = list.prefix.get(index).copied().unwrap_or(list.items);
            match self.fit(item, rule, &Path::Index(path, index)) {
                Some(value) => values.push(value),
                None if self.wants_more_failures() => sound = false,
                None => return None,
            }
        }
        sound.then_some(Data::List(values))
    }

    /// Fits a value that has the wrong form for its rule, if just one reading mends that.
    pub fn reshape(&mut self, node: &Node<'a>, id: RuleId, path: &Path) -> Option<Data<'a>> {
        let rules = self.rules;
        let rule = &rules[id];
        let wants_container = matches!(rule, Rule::List(_) | Rule::Record(_));
        let (repair, inner) = match (rule, node) {
            (Rule::List(list), _) if self.is_lone_item(node, list) => {
                self.repairs.add(Repair::Wrapped);
                return self.list(std::slice::from_ref(node), list, path);
            }
            (_, Node::Text(text)) if wants_container => match parse::whole(text.trim()) {
                Some((inner, repairs)) if inner.is_container() => {
                    self.repairs.extend(repairs);
                    (Repair::DoubleEncoded, Cow::Owned(inner.into_owned()))
                }
                _ => return self.mismatch(node, id, path),
            },
            (_, Node::Text(text)) => match quoted_scalar(text.trim(), rule) {
                Some(inner) => (Repair::QuotedScalar, Cow::Owned(inner.into_owned())),
                None => return self.mismatch(node, id, path),
            },
            (Rule::Record(_), Node::List(items)) if matches!(items[..], [Node::Object(_)]) => {
                (Repair::Unwrapped, Cow::Borrowed(&items[0]))
            }
            (_, Node::Object(entries)) if entries.len() == 1 => {
                let (key, inner) = (fold(&entries[0].0), &entries[0].1);
                if !(is_neutral(&key) && !matches!((rule, inner), (Rule::List(_), Node::Text(_)))
                    || wants_container && inner.is_container() && may_wrap(&key))
                {
                    return self.mismatch(node, id, path);
                }
                (Repair::Unwrapped, Cow::Borrowed(inner))
            }
            _ => return self.mismatch(node, id, path),
        };
        self.repairs.add(repair);
        self.fit(&inner, id, path)
    }

    /// Whether a value is plainly one item of a list, and not several or none.
    fn is_lone_item(&self, node: &Node, list: &List) -> bool {
        let mut rules = self.rules.alternatives(list.items);
        list.prefix.is_empty()
            && match node {
                Node::Object(entries) => rules.any(|rule| {
                    matches!(rule, Rule::Record(record)
                        if entries.iter().any(|(key, _)| record.names.find(key).is_some()))
                }),
                Node::Text(text) => {
                    let is_nothing =
                        ["", "-", "none", "null", "n/a", "na", "nil", "empty", "unknown"]
                            .iter()
                            .any(|word| text.trim().eq_ignore_ascii_case(word));
                    !is_nothing
                        && !text.contains([',', ';', '|', '\n', '[', '{', '、', '，'])
                        && rules.any(|rule| matches!(rule, Rule::Text { .. } | Rule::Choice(_)))
                }
                // A lone number may be a count of the items.
                _ => false,
            }
    }
}

/// The number, boolean or null that a string spells, if the rule asks for such a thing.
fn quoted_scalar<'a>(text: &'a str, rule: &Rule) -> Option<Node<'a>> {
    let is = |word: &str| text.eq_ignore_ascii_case(word);
    match rule {
        Rule::Boolean if is("true") || is("yes") => Some(Node::Boolean(true)),
        Rule::Boolean if is("false") || is("no") => Some(Node::Boolean(false)),
        Rule::Null if is("null") => Some(Node::Null),
        Rule::Number { integer: true, .. } if number::may_be_grouped(text) => None,
        Rule::Number { .. } => number::respell(text).map(Node::Number),
        Rule::Choice(choice) if choice.values.iter().any(|it| matches!(it, Data::Number(_))) => {
            number::respell(text).map(Node::Number)
        }
        _ => None,
    }
}
