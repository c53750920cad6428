//! Chooses among the alternatives of a union.

use std::mem;

use axon_core::eval::Path;

use super::data::Data;
use super::fit::{Fitted, Fitter};
use super::node::{Entry, Node};
use super::repair::Repair;
use super::rule::{Record, Rule, RuleId, Rules};

impl<'a> Fitter<'a> {
    /// Tries a rule, leaving no repair or violation behind.
    pub fn trial(&mut self, node: &Node<'a>, id: RuleId) -> Option<Fitted<'a>> {
        let outer = (mem::take(&mut self.repairs), mem::replace(&mut self.quiet, true));
        let fitted = self.fit(node, id, &Path::WHOLE).map(|value| (value, self.repairs));
        (self.repairs, self.quiet) = outer;
        fitted
    }

    pub fn union(
        &mut self,
        node: &Node<'a>,
        id: RuleId,
        all: &[RuleId],
        path: &Path,
    ) -> Option<Data<'a>> {
        let rules = self.rules;
        let likely = || all.iter().copied().filter(|&id| is_likely(rules, &rules[id], node));
        // With one plain candidate, its own failures say more than "nothing fits".
        if let Some(only) = sole(likely()) {
            return self.fit(node, only, path);
        }
        let mut candidates: Vec<_> = likely().collect();
        if candidates.is_empty() {
            candidates = all.to_vec();
        }
        let mut readings = Vec::new();
        for &candidate in &candidates {
            match self.trial(node, candidate) {
                Some((value, repairs)) if repairs.is_empty() => return Some(value),
                reading => readings.extend(reading),
            }
        }
        let keeps_all = |(_, repairs): &Fitted| !repairs.has(Repair::UnknownKey);
        if readings.iter().any(keeps_all) {
            readings.retain(keeps_all);
        }
        let Some((value, repairs)) = readings.pop() else {
            let not_null = candidates.into_iter().filter(|&id| !matches!(rules[id], Rule::Null));
            return match sole(not_null) {
                Some(only) if node.is_container() && !self.quiet => self.fit(node, only, path),
                _ => self.mismatch(node, id, path),
            };
        };
        if readings.iter().any(|(other, _)| !value.is_same(other)) {
            return self.fail(path, || {
                format!("this has more than one reading; write exactly {}", rules.describe(id))
            });
        }
        self.repairs.extend(repairs);
        Some(value)
    }
}

fn sole(mut ids: impl Iterator<Item = RuleId>) -> Option<RuleId> {
    ids.next().filter(|_| ids.next().is_none())
}

/// Whether a value looks, at a glance, as if it was written for a rule.
fn is_likely(rules: &Rules, rule: &Rule, node: &Node) -> bool {
    match (rule, node) {
        (Rule::Choice(choice), Node::Text(text)) => choice.names.find(text).is_some(),
        (Rule::Choice(choice), _) => !choice.values.iter().all(|it| it.as_str().is_some()),
        (Rule::Record(record), Node::Object(entries)) => has_keys_and_tags(rules, record, entries),
        (Rule::Any, _)
        | (Rule::Null, Node::Null)
        | (Rule::Boolean, Node::Boolean(_))
        | (Rule::Number { .. }, Node::Number(_))
        | (Rule::Text { .. }, Node::Text(_))
        | (Rule::List(_), Node::List(_)) => true,
        _ => false,
    }
}

/// Whether an object has no tag of another alternative, and has either its own or every required key.
fn has_keys_and_tags(rules: &Rules, record: &Record, entries: &[Entry]) -> bool {
    let (mut required, mut tagged) = (0, false);
    for (position, (key, value)) in entries.iter().enumerate() {
        let Some(field) = record.find(key, position).map(|index| &record.fields[index]) else {
            continue;
        };
        required += usize::from(field.required);
        if let (Rule::Choice(tag), Node::Text(text)) = (&rules[field.rule], value)
            && let [Data::Text(_)] = tag.values[..]
        {
            if tag.names.find(text).is_none() {
                return false;
            }
            tagged = true;
        }
    }
    tagged || required >= record.fields.iter().filter(|field| field.required).count()
}
