//! Prompts. What steps share comes first, and a step's own question last.

pub(crate) mod fence;
pub(crate) mod outline;
mod plan;
pub(crate) mod schema;
pub(crate) mod strategy;
pub(crate) mod system;
mod task;

use std::cmp::Reverse;
use std::fmt::Write;

use arcstr::Substr;
use axon_core::value::{Speaker, Value};

use crate::Failure;
use crate::model::{Message, Part, Role};

pub(crate) use fence::Given;
pub(crate) use plan::{Plan, PlanKey, Stage};

/// A shorter input is not worth a place in a provider's cache.
const LARGE_BYTES: usize = 1024;
/// A longer interpolated text goes among the inputs, and the question refers to it.
const INLINE_BYTES: usize = 200;

/// The messages of a call: the system's, the inputs, any conversation, and then `closing`.
pub(crate) fn messages(
    system: Substr,
    inputs: &[Given],
    closing: impl IntoIterator<Item = Substr>,
) -> Vec<Message> {
    // Steps that share a large input are likeliest to share a prefix if the largest is first.
    let mut ordered: Vec<_> = inputs.iter().map(|input| (input.bytes(), input)).collect();
    ordered.sort_by_key(|(bytes, _)| Reverse(if *bytes < LARGE_BYTES { 0 } else { *bytes }));
    let large = ordered.iter().filter(|(bytes, _)| *bytes >= LARGE_BYTES).count();
    let mut parts = Vec::with_capacity(inputs.len() * 3 + 4);
    for (index, (_, input)) in ordered.iter().enumerate() {
        input.write(&mut parts);
        if large > 0 && (index == 0 || index + 1 == large) {
            parts.push(Part::CacheBreak);
        }
    }
    let mut messages = vec![Message::new(Role::System, system)];
    for input in inputs {
        let Value::Conversation(turns) = &input.value else { continue };
        if !parts.is_empty() {
            messages.push(Message { role: Role::User, parts: std::mem::take(&mut parts) });
        }
        messages.extend(turns.iter().map(|turn| {
            let role = if turn.role == Speaker::User { Role::User } else { Role::Assistant };
            Message::new(role, turn.content.shared().clone())
        }));
    }
    parts.extend(closing.into_iter().filter(|text| !text.is_empty()).map(Part::Text));
    messages.push(Message { role: Role::User, parts });
    messages
}

/// How an interpolated value reads in a question, if it is short enough to stand there.
pub(crate) fn inline(value: &Value) -> Option<String> {
    match value {
        Value::Text(text) if text.media().is_some() || text.as_str().len() > INLINE_BYTES => None,
        Value::Text(text) => Some(fence::quoted(text.as_str())),
        Value::Cited(_) | Value::List(_) | Value::Record(_) => None,
        Value::Conversation(_) | Value::Extern(..) => None,
        scalar => Some(scalar.display().into_owned()),
    }
}

/// What a model is told of the checks that its answer failed. They may quote the answer, and so an
/// input, which is why they are fenced.
pub(crate) fn feedback(opening: &str, failures: &[Failure]) -> String {
    const SHOWN: usize = 20;
    let mut list = String::new();
    for failure in failures.iter().take(SHOWN) {
        let _ = writeln!(list, "- {failure}");
    }
    if failures.len() > SHOWN {
        let _ = writeln!(list, "- and {} more", failures.len() - SHOWN);
    }
    let [open, list, close] = fence::fence("failed checks", &list.trim_end().into());
    format!(
        "{opening}\n{open}{list}{close}Give a whole answer that passes them. Do not invent \
         anything or overstate your confidence in order to pass; decline instead.\n"
    )
}
