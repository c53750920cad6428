//! Fits objects: matches their keys, and drops an unknown one only if no answer goes with it.

use std::collections::HashMap;

use axon_core::eval::Path;

use super::data::{Data, Member};
use super::error::excerpt;
use super::fit::Fitter;
use super::names::{fold, is_alarm, is_near};
use super::node::{Entry, Node};
use super::repair::Repair;
use super::rule::{Record, RuleId};

/// What a reply gives for one field.
#[derive(PartialEq)]
enum Slot<'a> {
    Absent,
    /// Null, for an optional field that cannot be null.
    Skipped,
    Filled(Member<'a>),
    Faulty,
}

impl Slot<'_> {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Absent | Self::Skipped | Self::Filled((_, Data::Null)))
    }
}

impl<'a> Fitter<'a> {
    pub fn record(
        &mut self,
        node: &Node<'a>,
        entries: &[Entry<'a>],
        id: RuleId,
        record: &'a Record,
        path: &Path,
    ) -> Option<Data<'a>> {
        let mut slots: Vec<_> = record.fields.iter().map(|_| Slot::Absent).collect();
        let mut unknown = Vec::new();
        let mut sound = true;
        for (position, entry @ (key, value)) in entries.iter().enumerate() {
            match record.find(key, position) {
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
        let mut others = Vec::new();
        match record.others {
            Some(rule) => match self.map(unknown.into_iter(), rule, path) {
                Some(members) => others = members,
                None => sound = false,
            },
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
        for (field, slot) in record.fields.iter().zip(&slots) {
            if field.required && matches!(slot, Slot::Absent) {
                let rules = self.rules;
                sound = false;
                self.fail::<()>(&Path::Field(path, &field.name), || {
                    format!("this key is missing; expected {}", rules.describe(field.rule))
                });
            }
        }
        let filled = |slot| if let Slot::Filled(member) = slot { Some(member) } else { None };
        let mut members: Vec<_> = slots.into_iter().filter_map(filled).collect();
        members.append(&mut others);
        sound.then_some(Data::Object(members))
    }

    fn fill(
        &mut self,
        slot: &mut Slot<'a>,
        (key, node): (&str, &Node<'a>),
        index: usize,
        record: &'a Record,
        path: &Path,
    ) -> Option<()> {
        let field = &record.fields[index];
        let path = Path::Field(path, &field.name);
        if key != field.name {
            self.repairs.add(Repair::KeySpelling);
        }
        let given =
            if !field.required && *node == Node::Null && self.trial(node, field.rule).is_none() {
                self.repairs.add(Repair::NullForAbsent);
                Slot::Skipped
            } else {
                let fitted = self.fit(node, field.rule, &path);
                fitted.map_or(Slot::Faulty, |data| Slot::Filled((field.name.as_str().into(), data)))
            };
        match (&*slot, given) {
            (_, Slot::Faulty) | (Slot::Faulty, _) => *slot = Slot::Faulty,
            (Slot::Absent, given) => *slot = given,
            (Slot::Filled((_, first)), Slot::Filled((_, second))) => {
                self.repeated(first.is_same(&second), &path)?
            }
            (first, second) => self.repeated(*first == second, &path)?,
        }
        (!matches!(slot, Slot::Faulty)).then_some(())
    }

    /// Fits entries whose keys are no fields.
    pub fn map<'e>(
        &mut self,
        entries: impl Iterator<Item = &'e Entry<'a>>,
        rule: RuleId,
        path: &Path,
    ) -> Option<Vec<Member<'a>>>
    where
        'a: 'e,
    {
        let (mut members, mut places) = (Vec::<Member>::new(), HashMap::<&str, usize>::new());
        let mut sound = true;
        for (key, node) in entries {
            let shown = excerpt(key);
            let path = Path::Field(path, &shown);
            match (self.fit(node, rule, &path), places.get(&**key)) {
                (Some(data), Some(&at)) => {
                    sound &= self.repeated(members[at].1.is_same(&data), &path).is_some();
                }
                (Some(data), None) => {
                    places.insert(key, members.len());
                    members.push((key.clone(), data));
                }
                (None, _) => sound = false,
            }
            if !sound && !self.wants_more_failures() {
                return None;
            }
        }
        sound.then_some(members)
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
        let (folded, shown) = (fold(key), excerpt(key));
        let path = Path::Field(path, &shown);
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
                format!("there is no such key, and `{shown}` puts the answer in doubt")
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
