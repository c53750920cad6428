//! Finds what a model writes in the place of an answer, which would pass for text.
//!
//! A phrase is no filler if the step was shown it: a form may say "N/A", and a question may ask
//! for it.

use axon_core::eval::{Path, Violation};
use axon_core::value::Value;
use serde_json::Value as Json;

use crate::decode::Data;
use crate::prompt::outline::{CLAIM_HINT, QUOTE_HINT};
use crate::prompt::{Given, Plan};

/// Ways to say that there is no answer. "None" and "unknown" can be answers, so they are not here.
const NO_ANSWER: [&str; 9] = [
    "no_answer",
    "no answer",
    "null",
    "n/a",
    "not given",
    "not mentioned",
    "not provided",
    "not specified",
    "not stated",
];
/// What the outline of a reply has where a text goes.
const HINTS: [&str; 3] = [CLAIM_HINT, QUOTE_HINT, "string or null"];

/// Whether all that a text says is that there is no answer.
pub(super) fn is_no_answer(text: &str) -> bool {
    among(&NO_ANSWER, text).is_some()
}

/// Tells filler from an answer, for one reply.
pub(crate) struct Fillers<'a> {
    plan: &'a Plan,
    question: &'a str,
    inputs: &'a [Given],
    /// Each search that has been made, and whether it found its phrase.
    searched: Vec<(&'static str, Place, bool)>,
}

/// Where a step may have been shown a phrase.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Instructions,
    Inputs,
}

impl<'a> Fillers<'a> {
    pub fn new(plan: &'a Plan, question: &'a str, inputs: &'a [Given]) -> Self {
        Self { plan, question, inputs, searched: Vec::new() }
    }

    /// Whether a whole value is a way to decline.
    pub fn declines(&mut self, value: &Data) -> bool {
        self.filler(&NO_ANSWER, value).is_some()
    }

    /// A violation for each text in a value that stands in for an answer.
    pub fn find(&mut self, value: &Data) -> Vec<Violation> {
        let (mut found, root) = (Vec::new(), Path::WHOLE);
        if value.as_str().is_some_and(|text| text.trim().is_empty()) {
            found.push(root.violation("the answer is empty"));
        }
        self.search(value, &root, &mut found);
        found
    }

    fn search(&mut self, json: &Data, path: &Path<'_>, found: &mut Vec<Violation>) {
        match json {
            Data::List(items) => (items.iter().enumerate())
                .for_each(|(at, item)| self.search(item, &Path::Index(path, at), found)),
            Data::Object(fields) if as_fact(json).is_none() => (fields.iter())
                .for_each(|(key, part)| self.search(part, &Path::Field(path, key), found)),
            Data::Null | Data::Boolean(_) | Data::Number(_) => {}
            Data::Text(_) | Data::Object(_) => {
                let phrase = self.filler(&NO_ANSWER, json).or_else(|| self.filler(&HINTS, json));
                found.extend(phrase.map(|phrase| {
                    path.violation(format!(
                        "{phrase:?} is not an answer; give one, or null where the form allows it"
                    ))
                }));
            }
        }
    }

    /// The one of these phrases that a text, or the claim of a fact, is.
    fn filler(&mut self, phrases: &[&'static str], json: &Data) -> Option<&'static str> {
        let (quote, text) = as_fact(json).unzip();
        let phrase = among(phrases, text.or(json.as_str())?)?;
        let is_shown = self.is_in(Place::Instructions, phrase)
            // "Null and void" elsewhere in a contract does not excuse a claim.
            || quote.map_or_else(|| self.is_in(Place::Inputs, phrase), |quote| holds(quote, phrase));
        (!is_shown).then_some(phrase)
    }

    fn is_in(&mut self, place: Place, phrase: &'static str) -> bool {
        if let Some((.., is_there)) =
            self.searched.iter().find(|it| (it.0, it.1) == (phrase, place))
        {
            return *is_there;
        }
        let (schema, mut is_there) = (&self.plan.value, false);
        match place {
            Place::Instructions => {
                is_there = holds(self.question, phrase)
                    || holds(&self.plan.system, phrase)
                    || schema.defs.values().chain([&schema.json]).any(|part| names(part, phrase));
            }
            Place::Inputs => self.inputs.iter().for_each(|input| {
                input.value.for_each_leaf(&mut |leaf| {
                    is_there |= *leaf != Value::Null && holds(&leaf.display(), phrase);
                });
            }),
        }
        self.searched.push((phrase, place, is_there));
        is_there
    }
}

fn among(phrases: &[&'static str], text: &str) -> Option<&'static str> {
    let text = text.trim_matches(|c: char| !c.is_alphanumeric());
    phrases.iter().copied().find(|phrase| text.eq_ignore_ascii_case(phrase))
}

/// The quote and the claim.
fn as_fact<'a>(json: &'a Data) -> Option<(&'a str, &'a str)> {
    let fact = (json.get("quote").as_str()?, json.get("claim").as_str()?);
    matches!(json, Data::Object(fields) if fields.len() == 2).then_some(fact)
}

/// Whether a text has a phrase as whole words.
fn holds(text: &str, phrase: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.match_indices(phrase).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + phrase.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Whether a description or a variant in a schema has a phrase.
fn names(schema: &Json, phrase: &str) -> bool {
    match schema {
        Json::String(text) => holds(text, phrase),
        Json::Array(items) => items.iter().any(|item| names(item, phrase)),
        Json::Object(fields) => (fields.iter())
            .any(|(key, part)| (key != "type" || part.is_object()) && names(part, phrase)),
        _ => false,
    }
}
