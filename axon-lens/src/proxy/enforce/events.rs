//! Tells a whole reply as its API's stream of events, for a caller who asked for one.

use serde_json::{Value, json};

use crate::proxy::reply::{items, string};
use crate::proxy::upstream::Api;

#[derive(Clone, Copy)]
pub struct Options {
    /// Chat Completions streams its usage only on request.
    pub wants_usage: bool,
}

pub fn stream(api: Api, reply: &Value, options: Options) -> String {
    let named = |event: Value| format!("event: {}\ndata: {event}\n\n", string(&event["type"]));
    match api {
        Api::Chat => {
            let chunks = chat(reply, options).into_iter().map(|chunk| format!("data: {chunk}\n\n"));
            chunks.chain(["data: [DONE]\n\n".into()]).collect()
        }
        Api::Messages => messages(reply).into_iter().map(named).collect(),
        Api::Responses => {
            let events = responses(reply).into_iter().enumerate();
            events
                .map(|(number, event)| named(with(&event, json!({ "sequence_number": number }))))
                .collect()
        }
    }
}

/// A copy of an object with some members changed.
fn with(object: &Value, changes: Value) -> Value {
    let members = object.as_object().into_iter().chain(changes.as_object()).flatten();
    members.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn chat(reply: &Value, options: Options) -> Vec<Value> {
    let chunk = |choices, usage| {
        with(
            reply,
            json!({ "object": "chat.completion.chunk", "choices": choices, "usage": usage }),
        )
    };
    let choice = &reply["choices"][0];
    let mut delta = choice["message"].clone();
    if let Some(Value::Array(calls)) = delta.get_mut("tool_calls") {
        calls
            .iter_mut()
            .enumerate()
            .for_each(|(index, call)| *call = with(call, json!({ "index": index })));
    }
    let mut chunks = vec![
        chunk(json!([{ "index": 0, "delta": delta, "finish_reason": null }]), &Value::Null),
        chunk(
            json!([{ "index": 0, "delta": {}, "finish_reason": choice["finish_reason"] }]),
            &Value::Null,
        ),
    ];
    chunks.extend(options.wants_usage.then(|| chunk(json!([]), &reply["usage"])));
    chunks
}

fn messages(reply: &Value) -> Vec<Value> {
    let start = with(reply, json!({ "content": [], "stop_reason": null, "stop_sequence": null }));
    let mut events = vec![json!({ "type": "message_start", "message": start })];
    for (index, block) in items(&reply["content"]).iter().enumerate() {
        let (emptied, deltas) = match string(&block["type"]) {
            "text" => (
                json!({ "text": "" }),
                vec![json!({ "type": "text_delta", "text": block["text"] })],
            ),
            "thinking" => (
                json!({ "thinking": "", "signature": "" }),
                vec![
                    json!({ "type": "thinking_delta", "thinking": block["thinking"] }),
                    json!({ "type": "signature_delta", "signature": block["signature"] }),
                ],
            ),
            kind if kind.ends_with("tool_use") => (
                json!({ "input": {} }),
                vec![
                    json!({ "type": "input_json_delta", "partial_json": block["input"].to_string() }),
                ],
            ),
            _ => (json!({}), Vec::new()),
        };
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": with(block, emptied) }));
        events.extend(
            deltas.iter().map(
                |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            ),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let ending =
        json!({ "stop_reason": reply["stop_reason"], "stop_sequence": reply["stop_sequence"] });
    events.push(json!({ "type": "message_delta", "delta": ending, "usage": reply["usage"] }));
    events.push(json!({ "type": "message_stop" }));
    events
}

fn responses(reply: &Value) -> Vec<Value> {
    let begun = with(reply, json!({ "status": "in_progress", "output": [], "usage": null }));
    let mut events = vec![json!({ "type": "response.created", "response": begun })];
    for (index, item) in items(&reply["output"]).iter().enumerate() {
        let mut tell = |kind: &str, members: Value| {
            let place = json!({ "type": format!("response.{kind}"), "output_index": index, "item_id": item["id"] });
            events.push(with(&place, members));
        };
        match string(&item["type"]) {
            "message" => {
                tell("output_item.added", json!({ "item": with(item, json!({ "content": [] })) }));
                for (index, part) in items(&item["content"]).iter().enumerate() {
                    let (kind, member) = if part["type"] == "refusal" {
                        ("refusal", "refusal")
                    } else {
                        ("output_text", "text")
                    };
                    tell(
                        "content_part.added",
                        json!({ "content_index": index, "part": with(part, json!({ member: "" })) }),
                    );
                    tell(
                        &format!("{kind}.delta"),
                        json!({ "content_index": index, "delta": part[member], "logprobs": [] }),
                    );
                    tell(
                        &format!("{kind}.done"),
                        json!({ "content_index": index, member: part[member], "logprobs": [] }),
                    );
                    tell("content_part.done", json!({ "content_index": index, "part": part }));
                }
            }
            "function_call" => {
                tell(
                    "output_item.added",
                    json!({ "item": with(item, json!({ "arguments": "" })) }),
                );
                tell("function_call_arguments.delta", json!({ "delta": item["arguments"] }));
                tell(
                    "function_call_arguments.done",
                    json!({ "name": item["name"], "arguments": item["arguments"] }),
                );
            }
            _ => tell("output_item.added", json!({ "item": item })),
        }
        tell("output_item.done", json!({ "item": item }));
    }
    let ending =
        if reply["status"] == "incomplete" { "response.incomplete" } else { "response.completed" };
    events.push(json!({ "type": ending, "response": reply }));
    events
}
