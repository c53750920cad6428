//! The words for each kind of work, which stand after a step's own question.

use axon_core::ir::{Ask, Task, Weave, WeaveFormat};
use serde_json::{Value as Json, json};

use super::Stage;
use super::schema::{list, object, string};

pub(super) fn instruction(ask: &Ask, stage: Stage) -> String {
    match &ask.task {
        Task::Answer if ask.question.is_empty() => "Give the result for the inputs.".into(),
        Task::Answer => String::new(),
        Task::Probe(fields) => format!(
            "Extract these from the inputs: {}. Give only what they state.",
            fields.join(", ")
        ),
        Task::Derive => "Reason about the inputs, and give your conclusion as the value.".into(),
        Task::Weave(weave) => weaving(ask, weave, stage),
    }
}

fn weaving(ask: &Ask, weave: &Weave, stage: Stage) -> String {
    let name = |index: &u32| ask.inputs.get(*index as usize).map_or("", |input| &input.name);
    let sources: Vec<_> = (0..weave.sources).map(|index| name(&index)).collect();
    let sources = match sources[..] {
        [list] => format!("{list}[0], {list}[1] and so on"),
        _ => sources.join(", "),
    };
    let mut text = match stage {
        Stage::Tally | Stage::TallyFirst => format!(
            "Compare these sources: {sources}. List every topic that any of them speaks to. Under \
             a topic, give one position for each different thing that is said, and name every \
             source that says it. Positions under one topic must contradict each other; what \
             sources agree on is one position."
        ),
        Stage::FromTally => "Give the result from the input \"settled claims\". Leave out \
             anything that is not among them."
            .to_owned(),
        Stage::Answer => format!(
            "Combine these sources into one result: {sources}. Add nothing that they do not say. \
             Describe each point on which they disagree under \"conflicts\"."
        ),
    };
    if !weave.priority.is_empty() && stage == Stage::Answer {
        let preferred: Vec<_> = weave.priority.iter().map(name).collect();
        text += &format!(" Where they disagree, prefer, in order: {}.", preferred.join(", "));
    }
    if !weave.topics.is_empty() {
        text += &format!(" Put these topics first, in order: {}.", weave.topics.join(", "));
    }
    if stage == Stage::Answer && weave.format == WeaveFormat::Markdown {
        text += " Write the value in Markdown.";
    }
    if !weave.manner.is_empty() {
        text += &format!(" Style: {}", weave.manner);
    }
    text
}

/// The schema of a tally: which source backs what.
pub(super) fn tally_schema(ask: &Ask, weave: &Weave) -> Json {
    let names: Vec<_> = ask.inputs.iter().take(weave.sources as usize).map(|i| &i.name).collect();
    let source =
        if names.len() > 1 { json!({ "type": "string", "enum": names }) } else { string() };
    let position = object([("claim", string()), ("sources", list(source))]);
    list(object([("topic", string()), ("positions", list(position))]))
}
