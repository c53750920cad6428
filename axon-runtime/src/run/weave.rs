//! Weaves in which the model says which source backs what, and code counts, sorts and chooses.

use std::cmp::Reverse;

use axon_core::eval::Violation;
use axon_core::ir::{Ask, Op, Standing, Task, TypeKind, Weave, WeaveFormat, WeaveStyle, Word};
use axon_core::value::{Text, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::ask::{Asking, plan, says_something};
use super::step::Step;
use crate::check::envelope::{Decline, Envelope};
use crate::prompt::{Given, Stage};
use crate::trace::{Event, WeaveSource};
use crate::{Conflict, Error, StepId};

/// What code made of a tally.
#[derive(Default)]
pub(super) struct Weaving {
    kept: Vec<Claim>,
    pub conflicts: Vec<Conflict>,
}

struct Claim {
    text: String,
    topic: String,
    /// Indices of the sources that back it, in order and once each.
    backers: Vec<usize>,
}

pub(super) fn first_stage(step: &Step<'_>, ask: &Ask, standing: Standing) -> Stage {
    let Task::Weave(weave) = &ask.task else { return Stage::Answer };
    if weave.style == WeaveStyle::Synthesise && weave.format != WeaveFormat::Ranked {
        return Stage::Answer;
    }
    // Code can list claims, but only a model can fill a record or find a quote.
    let is_text = |ty| matches!(step.site.run.ir().bare_kind(ty), TypeKind::Text(_));
    let is_listing = match (weave.format, step.site.run.ir().bare_kind(step.node.ty)) {
        (WeaveFormat::Ranked, _) => true,
        (WeaveFormat::Markdown, TypeKind::Text(_)) => true,
        (WeaveFormat::List, TypeKind::List(item)) => is_text(*item),
        _ => false,
    };
    if is_listing && !plan(step, ask, Stage::FromTally, standing).value.has_quotes {
        Stage::Tally
    } else {
        Stage::TallyFirst
    }
}

impl Asking<'_> {
    fn weave(&self) -> Option<&Weave> {
        if let Task::Weave(weave) = &self.ask.task { Some(weave) } else { None }
    }

    fn source_names(&self, weave: &Weave) -> Vec<String> {
        match &self.inputs[..self.inputs.len().min(weave.sources as usize)] {
            [Given { name, value: Value::List(items), .. }] => {
                (0..items.len()).map(|index| format!("{name}[{index}]")).collect()
            }
            sources => sources.iter().map(|source| source.name.clone()).collect(),
        }
    }

    /// Whether its one source is a list with nothing in it.
    pub fn is_weave_of_nothing(&self) -> bool {
        let weave = self.weave().filter(|_| self.plan.stage != Stage::FromTally);
        weave.is_some_and(|weave| self.source_values(weave).is_empty())
    }

    /// In the order of their names.
    fn source_values(&self, weave: &Weave) -> Vec<&Value> {
        match &self.inputs[..self.inputs.len().min(weave.sources as usize)] {
            [Given { value: Value::List(items), .. }] => items.iter().collect(),
            sources => sources.iter().map(|source| &source.value).collect(),
        }
    }

    /// Applies the weave's rule to the tally in a reply, and puts the outcome in its place.
    pub fn settle(&mut self, envelope: &mut Envelope) -> Result<(), Vec<Violation>> {
        let Some(weave) = self.weave() else { return Ok(()) };
        let names = self.source_names(weave);
        let topics = Vec::<Conflict>::deserialize(envelope.value.to_json())
            .map_err(|why| vec![Violation::new("value", why.to_string())])?;
        let speaks: Vec<_> = self.source_values(weave).into_iter().map(says_something).collect();
        let weaving = settle(weave, &names, &speaks, topics)?;
        let claims = weaving.kept.iter();
        let value: Json = match weave.format {
            WeaveFormat::Ranked => claims.map(|claim| ranked(claim, &names)).collect(),
            WeaveFormat::List => claims.map(|claim| &*claim.text).collect(),
            _ => claims
                .map(|claim| format!("- {}", claim.text))
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        };
        envelope.value = value.into();
        if weaving.kept.is_empty() {
            envelope.declined =
                Some(Decline::NoAnswer(Some("no claim has enough sources behind it".into())));
        }
        self.weaving = Some(Box::new(weaving));
        Ok(())
    }

    /// Sets up the call that writes the result from the claims that were kept. It sees the sources
    /// again only if it must quote them.
    pub fn ask_from_tally(&mut self) -> Result<(), Error> {
        let Some((weave, weaving)) = self.weave().zip(self.weaving.as_ref()) else { return Ok(()) };
        let claims =
            weaving.kept.iter().map(|claim| Text::from(&*claim.text).tainted(self.standing).into());
        let settled = Given::new("settled claims", Value::List(claims.collect()));
        let next = plan(self.step, self.ask, Stage::FromTally, self.standing);
        let dropped =
            if next.needs_quotes || next.value.has_quotes { 0 } else { weave.sources as usize };
        let inputs = self.inputs.iter().skip(dropped).cloned().chain([settled]).collect();
        self.restage(inputs)
    }

    /// The audit row of a weave, but for its conflicts.
    pub fn weave_audit(&self) -> Option<(Vec<WeaveSource>, String)> {
        let weave = self.weave().filter(|_| self.step.site.run.is_traced())?;
        let (site, names) = (&self.step.site, self.source_names(weave));
        let rule = match weave.style {
            WeaveStyle::Consensus => {
                format!("consensus of {} in {}", quorum(weave, names.len()), names.len())
            }
            style if weave.priority.is_empty() => style.word().to_owned(),
            style => {
                let preferred =
                    weave.priority.iter().filter_map(|index| names.get(*index as usize));
                format!(
                    "{}, preferring {}",
                    style.word(),
                    preferred.cloned().collect::<Vec<_>>().join(", ")
                )
            }
        };
        let mut sources: Vec<_> =
            names.into_iter().map(|name| WeaveSource { name, seed: None }).collect();
        site.run.record(|record| {
            for source in &mut sources {
                let seed = |name: &str, inside: &str| {
                    let (flow, within) = (site.id.flow.clone(), site.id.within.clone() + inside);
                    record
                        .seeds
                        .get(&StepId { flow, name: name.to_owned().into(), within })
                        .copied()
                };
                source.seed = match source.name.split_once('[') {
                    Some((step, item)) => (self.step.frame.graph.nodes.iter())
                        .filter(|node| matches!(node.op, Op::Loop(_)))
                        .find_map(|each| seed(step, &format!("{}[{item}/", each.name))),
                    None => seed(&source.name, ""),
                };
            }
        });
        Some((sources, rule))
    }
}

impl Step<'_> {
    pub fn record_weave(
        &self,
        (sources, rule): (Vec<WeaveSource>, String),
        conflicts: &[Conflict],
    ) {
        let audit = format!("weave:{}:composed", self.node.name);
        self.site.event(|| Event::WeaveComposed {
            audit,
            sources,
            rule,
            conflicts: conflicts.to_vec(),
        });
    }
}

fn quorum(weave: &Weave, sources: usize) -> usize {
    weave.quorum.map_or(sources / 2 + 1, |quorum| quorum as usize)
}

fn settle(
    weave: &Weave,
    names: &[String],
    speaks: &[bool],
    topics: Vec<Conflict>,
) -> Result<Weaving, Vec<Violation>> {
    let index_of: std::collections::HashMap<_, usize> =
        names.iter().map(String::as_str).zip(0..).collect();
    // The best place in `priority` among a claim's backers; sources that it leaves out tie last.
    let preference = |claim: &Claim| {
        let place =
            weave.priority.iter().position(|source| claim.backers.contains(&(*source as usize)));
        place.unwrap_or(usize::MAX)
    };
    let strength = |claim: &Claim| (Reverse(preference(claim)), claim.backers.len());
    let (mut weaving, mut faults) = (Weaving::default(), Vec::new());
    for (at, mut topic) in topics.into_iter().enumerate() {
        topic.positions.retain(|position| !position.sources.is_empty());
        let mut claims = Vec::new();
        for position in &topic.positions {
            if position.claim.trim().is_empty() {
                faults.push(Violation::new(format!("value[{at}]"), "a claim is empty"));
            }
            let mut backers = Vec::new();
            for name in &position.sources {
                match index_of.get(name.trim()) {
                    Some(index) if speaks[*index] => backers.push(*index),
                    Some(_) => faults.push(Violation::new(
                        format!("value[{at}]"),
                        format!("{name:?} is empty, so it backs nothing"),
                    )),
                    None => faults.push(Violation::new(
                        format!("value[{at}]"),
                        format!("{name:?} is not a source"),
                    )),
                }
            }
            backers.sort_unstable();
            backers.dedup();
            claims.push(Claim {
                text: position.claim.clone(),
                topic: topic.topic.to_lowercase(),
                backers,
            });
        }
        let strongest = claims.iter().map(strength).max();
        for (claim, position) in claims.into_iter().zip(&mut topic.positions) {
            position.kept = match weave.style {
                WeaveStyle::Consensus => claim.backers.len() >= quorum(weave, names.len()),
                // Where nothing decides between two positions, both stay.
                WeaveStyle::Reconcile => Some(strength(&claim)) == strongest,
                WeaveStyle::Rank | WeaveStyle::Synthesise => true,
            };
            weaving.kept.extend(position.kept.then_some(claim));
        }
        weaving.conflicts.extend((topic.positions.len() > 1).then_some(topic));
    }
    let topic_place = |claim: &Claim| {
        let is_about = |topic: &str| claim.topic.contains(&topic.to_lowercase().replace('_', " "));
        weave.topics.iter().position(|topic| is_about(topic)).unwrap_or(usize::MAX)
    };
    if weave.style == WeaveStyle::Consensus {
        weaving.kept.sort_by_cached_key(preference);
    }
    weaving.kept.sort_by_cached_key(topic_place);
    if weave.style == WeaveStyle::Rank || weave.format == WeaveFormat::Ranked {
        weaving.kept.sort_by_key(|claim| (Reverse(claim.backers.len()), preference(claim)));
    }
    if faults.is_empty() { Ok(weaving) } else { Err(faults) }
}

fn ranked(claim: &Claim, names: &[String]) -> Json {
    let sources: Vec<_> = claim.backers.iter().map(|index| &names[*index]).collect();
    json!({ "claim": claim.text, "score": sources.len() as f64 / names.len() as f64, "sources": sources })
}
