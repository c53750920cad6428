//! The templates of the reasoning strategies. Each gives the reasoning a shape of its own, which
//! the reply's schema then enforces.

use axon_core::ir::{Reasoning, Strategy};
use serde_json::{Value as Json, json};

use super::schema::{list, object, string};

/// Goes into the trace. Raise it whenever a template changes.
pub(crate) const TEMPLATE_VERSION: u32 = 1;

struct Template {
    method: &'static str,
    /// What `depth` counts.
    unit: &'static str,
    /// The fewest entries with which the strategy makes sense.
    least: u32,
    /// The keys of an entry; with none it is a string.
    keys: &'static [&'static str],
}

fn template(strategy: Option<Strategy>) -> Template {
    let of = |method, unit, least, keys| Template { method, unit, least, keys };
    let Some(strategy) = strategy else {
        return of("Think before you answer, and note what you find.", "notes", 1, &[]);
    };
    match strategy {
        Strategy::ChainOfThought => of(
            "Work to the answer in small steps, each following from the inputs and the steps before.",
            "steps",
            2,
            &[],
        ),
        Strategy::TreeOfThought => of(
            "Try different approaches, follow each to where it leads, and score it from 0 to 1. \
             Answer from the best.",
            "branches",
            2,
            &["approach", "leads_to", "score"],
        ),
        Strategy::Debate => of(
            "Argue both sides as strongly as you can, then rule on what survives. Answer from \
             the rulings.",
            "rounds",
            1,
            &["for", "against", "ruling"],
        ),
        Strategy::Socratic => of(
            "Question the terms and assumptions, and answer each question before you ask the next.",
            "questions",
            2,
            &["question", "answer"],
        ),
        Strategy::Analogical => of(
            "Take a case with the same structure: a recalled one if the inputs have any, else one \
             that you know. Map its parts onto this one, and say where the likeness fails.",
            "analogies",
            1,
            &["case", "mapping", "limits", "inference"],
        ),
        Strategy::CaseBased => of(
            "Use only the recalled cases among the inputs as precedents. Say how each was \
             settled and how this case differs, then adapt the outcome.",
            "precedents",
            1,
            &["precedent", "outcome", "differences", "adaptation"],
        ),
        Strategy::Counterfactual => of(
            "Suppose that one fact were otherwise, trace what would follow, and note what that \
             shows the answer to depend on.",
            "suppositions",
            1,
            &["suppose", "then", "shows"],
        ),
        Strategy::Defeasible => of(
            "State the rule that normally holds, look for exceptions that defeat it here, and \
             conclude only what stands.",
            "rules",
            1,
            &["default", "exceptions", "stands"],
        ),
        Strategy::ProposeCritiqueRefine => of(
            "Propose an answer, find its worst faults, and mend them. Each round starts from the \
             last revision.",
            "rounds",
            1,
            &["proposal", "critique", "revision"],
        ),
    }
}

/// What the prompt says of how to reason.
pub(crate) fn instruction(reasoning: &Reasoning) -> String {
    let Template { method, unit, least, .. } = template(reasoning.strategy);
    let topic = match &*reasoning.about {
        "" => String::new(),
        about => format!("The topic is: {about}. "),
    };
    let count = reasoning.depth.max(least);
    format!("{topic}{method} Write your {unit} under \"reasoning\": {count} or more.")
}

/// The schema of the reply's `reasoning`.
pub(crate) fn schema(reasoning: &Reasoning) -> Json {
    let Template { least, keys, .. } = template(reasoning.strategy);
    let field = |key: &&'static str| match *key {
        "score" => (*key, json!({ "type": "number", "minimum": 0, "maximum": 1 })),
        key => (key, string()),
    };
    let mut entries = list(if keys.is_empty() { string() } else { object(keys.iter().map(field)) });
    entries["minItems"] = reasoning.depth.max(least).into();
    entries
}

/// Reasoning as numbered lines.
pub(crate) fn render(entries: &Json) -> String {
    let plain = |part: &Json| part.as_str().map_or_else(|| part.to_string(), str::to_owned);
    let line = |(index, entry): (usize, &Json)| {
        let parts = entry.as_object().map(|parts| {
            let parts = parts.iter().map(|(key, part)| format!("{key}: {}", plain(part)));
            parts.collect::<Vec<_>>().join("\n   ")
        });
        format!("{}. {}\n", index + 1, parts.unwrap_or_else(|| plain(entry)))
    };
    entries.as_array().into_iter().flatten().enumerate().map(line).collect()
}
