//! Fits objects: matches their keys, and drops an unknown one only if no answer goes with it.

use serde_json::{Map, Value};

use super::error::excerpt;
use super::fit::{Fitter, Path};
use super::names::{fold, is_alarm, is_near};
use super::node::{Entry, Node, same};
use super::repair::Repair;
use super::rule::{Record, RuleId};

/// What a reply gives for one field.
#[derive(Clone, PartialEq)]
enum Slot {
    Absent,
    /// Null, for an optional field that cannot be null.
    Skipped,
    Filled(Value),
    Faulty,
}

impl Slot {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Absent | Self::Skipped | Self::Filled(Value::Null))
    }
}

impl Fitter<'_> {
    pub fn record(
        &mut self,
        node: &Node,
        entries: &[Entry],
        id: RuleId,
        record: &Record,
        path: &Path,
    ) -> Option<Value> {
        let mut slots = vec![Slot::Absent; record.fields.len()];
        let mut unknown = Vec::new();
        let mut sound = true;
        for (position, entry @ (key, value)) in entries.iter().enumerate() {
            let in_place = record.fields.get(position).is_some_and(|field| field.name == *key);
            match if in_place { Some(position) } else { record.names.find(key) } {
                Some(index) => {
                    sound &=
                        self.fill(&mut slots[index], (key, value), index, record, path).is_some();
                }
                None => unknown.push(entry),
            }
            if !sound && !self.wants_more_failures() {
                return None;
            }
        }
        let is_unrelated = !entries.is_empty() && unknown.len() == entries.len();
        let mut others = Map::new();
        match record.others {
            Some(rule) => {
                for entry in unknown {
                    sound &= self.insert(&mut others, entry, rule, path).is_some();
                }
            }
            None if is_unrelated => return self.reshape(node, id, path),
            None if !unknown.is_empty() && node.is_schema() => {
                return self.mismatch(node, id, path);
            }
            None => {
                for entry in unknown {
                    sound &= self.drop_unknown(entry, &slots, record, path).is_some();
                }
            }
        }
        let mut map = Map::with_capacity(slots.len() + others.len());
        for (field, slot) in record.fields.iter().zip(slots) {
            if let Slot::Filled(value) = slot {
                map.insert(field.name.clone(), value);
            } else if field.required && slot == Slot::Absent {
                let rules = self.rules;
                sound = false;
                self.fail::<()>(&Path::Key(path, &field.name), || {
                    format!("this key is missing; expected {}", rules.describe(field.rule))
                });
            }
        }
        map.extend(others);
        sound.then(|| map.into())
    }

    fn fill(
        &mut self,
        slot: &mut Slot,
        (key, node): (&str, &Node),
        index: usize,
        record: &Record,
        path: &Path,
    ) -> Option<()> {
        let field = &record.fields[index];
        let path = Path::Key(path, &field.name);
        if key != field.name {
            self.repairs.add(Repair::KeySpelling);
        }
        let given =
            if !field.required && *node == Node::Null && self.trial(node, field.rule).is_none() {
                self.repairs.add(Repair::NullForAbsent);
                Slot::Skipped
            } else {
                self.fit(node, field.rule, &path).map_or(Slot::Faulty, Slot::Filled)
            };
        match (&*slot, given) {
            (_, Slot::Faulty) | (Slot::Faulty, _) => *slot = Slot::Faulty,
            (Slot::Absent, given) => *slot = given,
            (Slot::Filled(first), Slot::Filled(second)) => {
                self.repeated(same(first, &second), &path)?
            }
            (first, second) => self.repeated(*first == second, &path)?,
        }
        (*slot != Slot::Faulty).then_some(())
    }

    /// Adds an entry whose key is no field.
    pub fn insert(
        &mut self,
        map: &mut Map<String, Value>,
        (key, node): &Entry,
        rule: RuleId,
        path: &Path,
    ) -> Option<()> {
        let path = Path::Key(path, key);
        let value = self.fit(node, rule, &path)?;
        match map.entry(key.as_ref()) {
            serde_json::map::Entry::Occupied(first) => {
                self.repeated(same(first.get(), &value), &path)
            }
            vacant => {
                vacant.or_insert(value);
                Some(())
            }
        }
    }

    fn repeated(&mut self, agrees: bool, path: &Path) -> Option<()> {
        if !agrees {
            return self.fail(path, || {
                "this key appears twice with different values; give it once".into()
            });
        }
        self.repairs.add(Repair::RepeatedKey);
        Some(())
    }

    fn drop_unknown(
        &mut self,
        (key, node): &Entry,
        slots: &[Slot],
        record: &Record,
        path: &Path,
    ) -> Option<()> {
        self.repairs.add(Repair::UnknownKey);
        let (folded, path) = (fold(key), Path::Key(path, key));
        let mut empty_fields = (record.fields.iter().zip(slots))
            .filter_map(|(field, slot)| slot.is_empty().then_some(field));
        if *node != Node::Null
            && let Some(field) = empty_fields.find(|field| is_near(&folded, &field.folded))
        {
            return self
                .fail(&path, || format!("there is no such key; did you mean `{}`?", field.name));
        }
        if is_alarm(&folded) && !node.is_blank() {
            return self.fail(&path, || {
                format!("there is no such key, and `{}` puts the answer in doubt", excerpt(key))
            });
        }
        if holds_answer(node, slots, record) {
            return self.fail(&path, || {
                "there is no such key, and it holds keys that belong one level up".into()
            });
        }
        Some(())
    }
}

/// Whether an unknown key's value has a field that the record lacks, or is a whole rival to it.
fn holds_answer(node: &Node, slots: &[Slot], record: &Record) -> bool {
    match node {
        Node::List(items) => items.iter().any(|item| holds_answer(item, slots, record)),
        Node::Object(entries) => {
            let found: Vec<_> =
                entries.iter().filter_map(|(key, _)| record.names.find(key)).collect();
            let mut fields = record.fields.iter().enumerate();
            found.iter().any(|&index| slots[index].is_empty())
                || (!found.is_empty()
                    && fields.all(|(i, field)| !field.required || found.contains(&i)))
        }
        _ => false,
    }
}
