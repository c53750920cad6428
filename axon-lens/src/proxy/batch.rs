//! Makes a batch of beliefs and actions from a reply.

use axon_runtime::digest::digest_bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::crypto;
use super::recorder::Call;
use super::records::{
    Action, ActionSource, Batch, FingerprintSource, SessionBelief, SourceClass, Vendor,
};
use super::reply::{Reply, ToolCall};
use crate::{BeliefType, extract, redact};

const MAX_RAW_CHARS: usize = 4096;
const MAX_ARGUMENT_CHARS: usize = 2048;
const MAX_NAME_CHARS: usize = 128;

/// The little that is read of a request.
#[derive(Default, Deserialize)]
struct Request<'a> {
    model: Option<String>,
    #[serde(borrow, alias = "input")]
    messages: Option<&'a RawValue>,
}

/// The batch has no number yet: the store gives it one.
pub fn new(call: &Call, reply: &Reply, timestamp: i64, store_arguments: bool) -> Batch {
    let body = call.encoding.unpack(&call.body);
    let request: Request = serde_json::from_slice(&body).unwrap_or_default();
    // The Responses API takes a string for a single message.
    let count = |messages: &RawValue| {
        serde_json::from_str(messages.get()).map_or(1, |list: Vec<IgnoredAny>| list.len())
    };
    let message_count = request.messages.map_or(0, count);

    let text = reply.text();
    let mut beliefs: Vec<_> = (extract(&text).into_iter())
        .map(|found| SessionBelief {
            id: crypto::uuid(),
            session_id: call.session.clone(),
            found,
            action_taken: None,
            timestamp,
            raw_text: Some(String::new()),
        })
        .collect();

    let mut redactions = 0;
    let mut clean = |text: &str, most: usize| {
        let redacted = redact(text);
        redactions += redacted.count;
        redacted.text.chars().take(most).collect::<String>()
    };
    let provider = call.api.vendor();
    let action = |tool: &ToolCall| {
        let (argument_fingerprint, argument_fingerprint_source) = fingerprint(&tool.arguments);
        Action {
            id: if tool.id.is_empty() { crypto::uuid() } else { clean(&tool.id, MAX_NAME_CHARS) },
            name: clean(&tool.name, MAX_NAME_CHARS),
            provider,
            source: if provider == Vendor::OpenAi {
                ActionSource::ToolCalls
            } else {
                ActionSource::ToolUse
            },
            argument_fingerprint,
            argument_fingerprint_source,
            argument_bytes: tool.arguments.len(),
            source_class: SourceClass::ToolObserved,
            arguments_redacted: store_arguments.then(|| clean(&tool.arguments, MAX_ARGUMENT_CHARS)),
            belief_id: None,
        }
    };
    let mut actions: Vec<_> = reply.calls().map(action).collect();
    link(&mut actions, &mut beliefs);
    Batch {
        call: 0,
        beliefs,
        raw_text: clean(&text, MAX_RAW_CHARS),
        timestamp,
        usage: reply.usage(),
        model_name: reply
            .model
            .as_ref()
            .or(request.model.as_ref())
            .map(|name| clean(name, MAX_NAME_CHARS)),
        provider,
        message_count,
        inbound_message_count: message_count,
        redactions,
        actions,
    }
}

/// Pairs the actions with the last intentions and plans, in order. Spare actions share the last.
fn link(actions: &mut [Action], beliefs: &mut [SessionBelief]) {
    let leads_to_action = |belief: &&mut SessionBelief| {
        matches!(belief.found.kind, BeliefType::Intention | BeliefType::Planning)
    };
    let mut aims: Vec<_> = beliefs.iter_mut().filter(leads_to_action).collect();
    let Some(last) = aims.len().checked_sub(1) else { return };
    for (index, action) in (aims.len().saturating_sub(actions.len())..).zip(actions) {
        let aim = &mut aims[index.min(last)];
        aim.action_taken.get_or_insert_with(|| action.name.clone());
        action.belief_id = Some(aim.id.clone());
    }
}

/// A hash that the order of keys and the spacing do not change.
fn fingerprint(arguments: &str) -> (String, FingerprintSource) {
    match serde_json::from_str::<Value>(if arguments.trim().is_empty() { "{}" } else { arguments })
    {
        Ok(mut json) => {
            json.sort_all_objects();
            (digest_bytes(json.to_string().as_bytes()), FingerprintSource::Canonical)
        }
        Err(_) => (digest_bytes(arguments.as_bytes()), FingerprintSource::Raw),
    }
}
