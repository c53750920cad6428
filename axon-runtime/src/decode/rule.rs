//! A compiled schema: a flat table of rules that refer to each other by index.

use std::collections::{HashMap, HashSet};
use std::ops::{Index, RangeInclusive};

use serde_json::{Number, Value};

use super::data::Data;
use super::names::fold;
use super::node::Node;

pub(super) type RuleId = usize;

/// The rule that takes any value.
pub(super) const ANY: RuleId = 0;
/// The rule that takes none.
pub(super) const NEVER: RuleId = 1;

#[derive(Debug, Clone)]
pub(super) struct Rules {
    pub table: Vec<Rule>,
    pub root: RuleId,
    /// The folded name of every field, at any depth.
    pub keys: HashSet<String>,
    /// The most alternatives that a union has.
    pub widest_union: usize,
}

#[derive(Debug, Clone)]
pub(super) enum Rule {
    Any,
    Never,
    Null,
    Boolean,
    Number {
        integer: bool,
        bounds: Vec<(Limit, Number)>,
    },
    Text {
        length: RangeInclusive<usize>,
    },
    Choice(Choice),
    List(List),
    Record(Record),
    /// None of the alternatives is a union.
    Union(Vec<RuleId>),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Limit {
    AtLeast,
    Above,
    AtMost,
    Below,
}

#[derive(Debug, Clone)]
pub(super) struct List {
    pub prefix: Vec<RuleId>,
    pub items: RuleId,
    pub length: RangeInclusive<usize>,
}

#[derive(Debug, Clone)]
pub(super) struct Record {
    pub fields: Vec<Field>,
    pub names: Names,
    /// The rule for other keys; `None` if they have no place in the value.
    pub others: Option<RuleId>,
}

#[derive(Debug, Clone)]
pub(super) struct Field {
    pub name: String,
    pub folded: String,
    pub rule: RuleId,
    pub required: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Choice {
    pub values: Vec<Data<'static>>,
    pub names: Names,
}

/// Finds a name's index by its exact spelling or, if that leaves no doubt, its folded one.
#[derive(Debug, Clone, Default)]
pub(super) struct Names {
    exact: HashMap<String, usize>,
    folded: HashMap<String, Option<usize>>,
}

impl Names {
    pub fn new<'a>(names: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let mut all = Self::default();
        for (index, name) in names {
            if all.exact.insert(name.into(), index).is_none() {
                all.folded.entry(fold(name)).and_modify(|only| *only = None).or_insert(Some(index));
            }
        }
        all
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| *self.folded.get(&fold(name))?)
    }
}

impl Record {
    /// The index of a key's field. Most replies keep the schema's order.
    pub fn find(&self, key: &str, position: usize) -> Option<usize> {
        let is_in_place = self.fields.get(position).is_some_and(|field| field.name == key);
        if is_in_place { Some(position) } else { self.names.find(key) }
    }
}

impl Choice {
    pub fn new(values: Vec<Value>) -> Self {
        let texts = values.iter().enumerate().filter_map(|(i, value)| Some((i, value.as_str()?)));
        Self { names: Names::new(texts), values: values.into_iter().map(Data::from).collect() }
    }
}

impl Index<RuleId> for Rules {
    type Output = Rule;

    fn index(&self, id: RuleId) -> &Rule {
        &self.table[id]
    }
}

impl Rules {
    /// The alternatives of a union, or any other rule alone.
    pub fn alternatives(&self, id: RuleId) -> impl Iterator<Item = &Rule> {
        let (union, single) = match &self[id] {
            Rule::Union(ids) => (&ids[..], None),
            rule => (&[][..], Some(rule)),
        };
        union.iter().map(|&id| &self[id]).chain(single)
    }

    /// Whether a key of the schema appears anywhere in a value.
    pub fn is_mentioned_in(&self, node: &Node) -> bool {
        match node {
            Node::List(items) => items.iter().any(|item| self.is_mentioned_in(item)),
            Node::Object(entries) => (entries.iter())
                .any(|(key, value)| self.keys.contains(&fold(key)) || self.is_mentioned_in(value)),
            _ => false,
        }
    }

    /// What a rule takes, as a message names it.
    pub fn describe(&self, id: RuleId) -> String {
        match &self[id] {
            Rule::Any => "a JSON value".into(),
            Rule::Never => "nothing".into(),
            Rule::Null => "null".into(),
            Rule::Boolean => "true or false".into(),
            Rule::Number { integer: true, .. } => "a whole number in plain digits".into(),
            Rule::Number { .. } => "a number in plain digits".into(),
            Rule::Text { .. } => "a string in double quotes".into(),
            Rule::Choice(Choice { values, .. }) => match &values[..] {
                [only] => only.to_json().to_string(),
                _ => format!(
                    "one of {}",
                    listed(values.iter().map(|it| it.to_json().to_string()), ", ")
                ),
            },
            Rule::List(_) => "a list".into(),
            Rule::Record(record) if record.fields.is_empty() => "an object".into(),
            Rule::Record(record) => {
                let keys = record.fields.iter().map(|field| match &self[field.rule] {
                    Rule::Choice(tag) if tag.values.len() == 1 => {
                        format!("`{}` = {}", field.name, tag.values[0].to_json())
                    }
                    _ => format!("`{}`", field.name),
                });
                format!("an object with the keys {}", listed(keys, ", "))
            }
            Rule::Union(ids) => listed(ids.iter().map(|&id| self.describe(id)), " or "),
        }
    }
}

fn listed(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut shown: Vec<_> = items.by_ref().take(30).collect();
    shown.extend(items.next().map(|_| "…".into()));
    shown.join(separator)
}
