//! Compiles JSON Schema to rules.
//!
//! A rule is made from a set of schemas that all apply, so `allOf`, `$ref` and the keywords
//! beside an `anyOf` need no cases of their own.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::ptr;

use serde_json::Value;

use super::data::Data;
use super::names::fold;
use super::rule::{ANY, Choice, Field, Limit, List, NEVER, Names, Record, Rule, RuleId, Rules};

/// Unions that apply together multiply. Past this many rules, the rest take no value.
const MAX_RULES: usize = 100_000;

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// Schemas that all apply to one value.
#[derive(Clone, Default)]
struct Conjunction<'a> {
    parts: Vec<&'a Value>,
    /// The `anyOf` and `oneOf` lists from which an alternative is already among the parts.
    settled: Vec<&'a Value>,
}

impl<'a> Conjunction<'a> {
    fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    fn has(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.all(keyword).next().is_some())
    }

    fn length(&self, least: &str, most: &str) -> RangeInclusive<usize> {
        let counts = |keyword| self.all(keyword).filter_map(Value::as_f64).map(|n| n as usize);
        counts(least).max().unwrap_or(0)..=counts(most).min().unwrap_or(usize::MAX)
    }

    fn allows(&self, kind: &str) -> bool {
        let covers = |name: &Value| name == kind || (kind == "integer" && name == "number");
        self.all("type").all(|names| covers(names) || items(names).iter().any(covers))
    }

    /// Whether it has a keyword that only speaks of this type.
    fn implies(&self, kind: &str) -> bool {
        self.has(match kind {
            "object" => &["properties", "required", "additionalProperties"],
            "array" => &["items", "prefixItems", "minItems", "maxItems"],
            "string" => &["minLength", "maxLength"],
            "number" => &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
            _ => &[],
        })
    }

    /// The values that `enum` and `const` leave, if either is there.
    fn choices(&self) -> Option<Vec<Value>> {
        let mut lists =
            self.all("enum").map(items).chain(self.all("const").map(std::slice::from_ref));
        let mut values = lists.next()?.to_vec();
        for list in lists {
            let listed: Vec<_> = list.iter().cloned().map(Data::from).collect();
            values.retain(|value| {
                let value = Data::from(value.clone());
                listed.iter().any(|other| other.is_same(&value))
            });
        }
        values.retain(|value| {
            self.allows(match value {
                Value::Null => "null",
                Value::Bool(_) => "boolean",
                Value::Number(n) if n.as_f64().is_some_and(|n| n.fract() == 0.0) => "integer",
                Value::Number(_) => "number",
                Value::String(_) => "string",
                Value::Array(_) => "array",
                Value::Object(_) => "object",
            })
        });
        Some(values)
    }

    fn bounds(&self) -> Vec<(Limit, serde_json::Number)> {
        let keywords = [
            ("minimum", Limit::AtLeast),
            ("exclusiveMinimum", Limit::Above),
            ("maximum", Limit::AtMost),
            ("exclusiveMaximum", Limit::Below),
        ];
        let bounds = keywords.into_iter().flat_map(|(keyword, limit)| {
            self.all(keyword).filter_map(move |bound| Some((limit, bound.as_number()?.clone())))
        });
        bounds.collect()
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn holds(list: &[&Value], value: &Value) -> bool {
    list.iter().any(|other| ptr::eq(*other, value))
}

struct Compiler<'a> {
    root: &'a Value,
    table: Vec<Rule>,
    known: HashMap<Vec<*const Value>, RuleId>,
    /// Rules that have an id and are yet to be built. A queue keeps recursion off the stack.
    pending: Vec<(RuleId, Conjunction<'a>)>,
}

pub(super) fn compile(schema: &Value) -> Rules {
    let table = vec![Rule::Any, Rule::Never];
    let mut compiler = Compiler { root: schema, table, known: HashMap::new(), pending: Vec::new() };
    let root = compiler.rule_for(Conjunction::default(), [schema]);
    while let Some((id, schemas)) = compiler.pending.pop() {
        compiler.table[id] = compiler.build(&schemas);
    }
    let mut table = compiler.table;
    let (mut keys, mut widest_union) = (HashSet::new(), 0);
    for id in 0..table.len() {
        match &table[id] {
            Rule::Record(record) => keys.extend(record.fields.iter().map(|f| f.folded.clone())),
            Rule::Union(_) => {
                let alternatives = flatten(&mut table, id);
                widest_union = widest_union.max(alternatives.len());
                table[id] = Rule::Union(alternatives);
            }
            _ => {}
        }
    }
    Rules { table, root, keys, widest_union }
}

/// A union's alternatives, with inner unions spread out and all choices made one.
fn flatten(table: &mut Vec<Rule>, union: RuleId) -> Vec<RuleId> {
    let (mut flat, mut values, mut stack) = (Vec::new(), Vec::new(), vec![union]);
    while let Some(id) = stack.pop() {
        match &table[id] {
            Rule::Union(inner) => stack.extend(inner.iter().rev()),
            Rule::Choice(choice) => values.extend(choice.values.iter().map(Data::to_json)),
            Rule::Never => {}
            _ => flat.push(id),
        }
    }
    if !values.is_empty() {
        flat.insert(0, table.len());
        table.push(Rule::Choice(Choice::new(values)));
    }
    flat
}

impl<'a> Compiler<'a> {
    /// The rule for a conjunction with more schemas added.
    fn rule_for(
        &mut self,
        mut all: Conjunction<'a>,
        more: impl IntoIterator<Item = &'a Value>,
    ) -> RuleId {
        let mut stack: Vec<_> = more.into_iter().collect();
        stack.reverse();
        while let Some(schema) = stack.pop() {
            if schema == false {
                return NEVER;
            }
            if schema.is_object() && !holds(&all.parts, schema) {
                all.parts.push(schema);
                stack.extend(items(&schema["allOf"]).iter().rev());
                let pointer = schema["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
                stack.extend(pointer.and_then(|pointer| self.root.pointer(&unescape(pointer))));
            }
        }
        if all.parts.is_empty() {
            return ANY;
        }
        if self.table.len() >= MAX_RULES {
            return NEVER;
        }
        let mut key: Vec<_> =
            all.parts.iter().chain(&all.settled).map(|v| ptr::from_ref(*v)).collect();
        key.sort_unstable();
        *self.known.entry(key).or_insert_with(|| {
            self.pending.push((self.table.len(), all));
            self.table.push(Rule::Never);
            self.table.len() - 1
        })
    }

    fn build(&mut self, all: &Conjunction<'a>) -> Rule {
        let mut unions = all.all("anyOf").chain(all.all("oneOf"));
        if let Some(union) = unions.find(|union| !holds(&all.settled, union)) {
            let mut rest = all.clone();
            rest.settled.push(union);
            return Rule::Union(
                items(union).iter().map(|one| self.rule_for(rest.clone(), [one])).collect(),
            );
        }
        if let Some(values) = all.choices() {
            return if values.is_empty() { Rule::Never } else { Rule::Choice(Choice::new(values)) };
        }
        let typed = all.has(&["type"]);
        let wanted = |kind: &&str| match *kind {
            _ if !typed => all.implies(kind),
            "integer" => all.allows("integer") && !all.allows("number"),
            _ => all.allows(kind),
        };
        let mut rules: Vec<_> =
            TYPES.into_iter().filter(wanted).map(|kind| self.of_type(kind, all)).collect();
        match rules.len() {
            0 if typed => Rule::Never,
            0 => Rule::Any,
            1 => rules.remove(0),
            _ => {
                let first = self.table.len();
                self.table.extend(rules);
                Rule::Union((first..self.table.len()).collect())
            }
        }
    }

    fn of_type(&mut self, kind: &str, all: &Conjunction<'a>) -> Rule {
        match kind {
            "null" => Rule::Null,
            "boolean" => Rule::Boolean,
            "string" => Rule::Text { length: all.length("minLength", "maxLength") },
            "array" => Rule::List(self.list(all)),
            "object" => Rule::Record(self.record(all)),
            _ => Rule::Number { integer: kind == "integer", bounds: all.bounds() },
        }
    }

    fn list(&mut self, all: &Conjunction<'a>) -> List {
        // Before the 2020 draft, a tuple was `items` with `additionalItems`.
        let layouts: Vec<_> = (all.parts.iter())
            .map(|part| match &part["items"] {
                Value::Array(prefix) => (&prefix[..], &part["additionalItems"]),
                rest => (items(&part["prefixItems"]), rest),
            })
            .collect();
        let mut rule_at = |index: usize| {
            let schemas = layouts.iter().map(|&(prefix, rest)| prefix.get(index).unwrap_or(rest));
            self.rule_for(Conjunction::default(), schemas)
        };
        let fixed = layouts.iter().map(|(prefix, _)| prefix.len()).max().unwrap_or(0);
        List {
            prefix: (0..fixed).map(&mut rule_at).collect(),
            items: rule_at(fixed),
            length: all.length("minItems", "maxItems"),
        }
    }

    fn record(&mut self, all: &Conjunction<'a>) -> Record {
        let required: Vec<_> =
            all.all("required").flat_map(items).filter_map(Value::as_str).collect();
        let declared =
            all.all("properties").filter_map(Value::as_object).flat_map(|map| map.keys());
        let mut seen = HashSet::new();
        let fields: Vec<_> = (declared.map(String::as_str).chain(required.iter().copied()))
            .filter(|name| seen.insert(*name))
            .map(|name| {
                let schemas = (all.parts.iter()).map(|part| {
                    part["properties"].get(name).unwrap_or(&part["additionalProperties"])
                });
                let rule = self.rule_for(Conjunction::default(), schemas);
                Field {
                    name: name.into(),
                    folded: fold(name),
                    rule,
                    required: required.contains(&name),
                }
            })
            .collect();
        let is_open = all.has(&["additionalProperties"]) || !all.has(&["properties"]);
        let others = self.rule_for(Conjunction::default(), all.all("additionalProperties"));
        let names = Names::new(fields.iter().map(|field| field.name.as_str()).enumerate());
        Record { fields, names, others: (is_open && others != NEVER).then_some(others) }
    }
}

/// Undoes the percent-encoding of a reference such as `#/$defs/Page%3CItem%3E`.
fn unescape(pointer: &str) -> String {
    let mut pieces = pointer.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or(""));
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece.bytes().skip(2))),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
