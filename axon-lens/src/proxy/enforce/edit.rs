//! Changes requests and replies, in each API's format.

use serde_json::{Value, json};

use crate::proxy::reply::{items, string};
use crate::proxy::upstream::Api;

pub enum Ending {
    Answered,
    CutOff,
    /// A call of a tool, or a refusal: nothing that the schema speaks of.
    NoAnswer,
}

fn conversation(api: Api) -> &'static str {
    if api == Api::Responses { "input" } else { "messages" }
}

/// Makes the request state the schema and ask for a whole reply.
pub fn ask_for(api: Api, request: &mut Value, schema: &Value) -> Result<(), String> {
    if request["n"].as_u64().is_some_and(|choices| choices > 1) || request["background"] == true {
        return Err(
            "x-axion-schema needs one reply at once, so neither `n` nor `background`".into()
        );
    }
    let members = request.as_object_mut().ok_or("the request is not a JSON object")?;
    members.retain(|name, _| !matches!(name.as_str(), "stream" | "stream_options"));
    let messages = &mut request[conversation(api)];
    if api == Api::Responses && messages.is_string() {
        *messages = json!([{ "role": "user", "content": messages }]);
    }
    let messages = (messages.as_array_mut().filter(|messages| !messages.is_empty()))
        .ok_or_else(|| format!("`{}` must be a list of messages", conversation(api)))?;

    let rule =
        format!("Give your final answer as JSON alone. It must fit this JSON Schema: {schema}");
    match api {
        // Many chat templates take only one system message, at the start.
        Api::Chat if messages[0]["role"] == "system" => append(&mut messages[0]["content"], rule),
        Api::Chat => messages.insert(0, json!({ "role": "system", "content": rule })),
        Api::Responses => append(&mut request["instructions"], rule),
        Api::Messages => append(&mut request["system"], rule),
    }
    Ok(())
}

fn append(content: &mut Value, text: String) {
    match content {
        Value::Array(parts) => parts.push(json!({ "type": "text", "text": text })),
        Value::String(earlier) => *earlier = format!("{earlier}\n\n{text}"),
        _ => *content = text.into(),
    }
}

pub fn ask_again(api: Api, request: &mut Value, answer: &str, errors: &[String]) {
    let Some(messages) = request[conversation(api)].as_array_mut() else { return };
    // Anthropic refuses an empty message.
    let answer = if answer.trim().is_empty() { "(no text)" } else { answer };
    let complaint = format!(
        "That does not fit the schema:\n- {}\nAnswer again, with JSON alone.",
        errors.join("\n- ")
    );
    messages.push(json!({ "role": "assistant", "content": answer }));
    messages.push(json!({ "role": "user", "content": complaint }));
}

/// `None` if this is no reply of the API's.
pub fn ending(api: Api, reply: &Value, has_calls: bool) -> Option<Ending> {
    let is_refusal = |part: &Value| part["refusal"].is_string();
    let (reason, is_refused) = match api {
        Api::Chat => {
            let choice = reply["choices"].get(0).filter(|choice| choice["message"].is_object())?;
            (string(&choice["finish_reason"]), has_calls || is_refusal(&choice["message"]))
        }
        Api::Responses => {
            let output = objects(&reply["output"])?;
            // A tool that the vendor runs itself is followed by the answer.
            let awaits_tool =
                has_calls && output.last().is_some_and(|last| last["type"] != "message");
            let is_refused = output.iter().flat_map(|item| items(&item["content"])).any(is_refusal);
            (string(&reply["incomplete_details"]["reason"]), awaits_tool || is_refused)
        }
        Api::Messages => {
            objects(&reply["content"]).map(|_| (string(&reply["stop_reason"]), false))?
        }
    };
    Some(match reason {
        "length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" => {
            Ending::CutOff
        }
        "content_filter" | "refusal" | "tool_use" | "pause_turn" => Ending::NoAnswer,
        _ if is_refused => Ending::NoAnswer,
        _ => Ending::Answered,
    })
}

fn objects(list: &Value) -> Option<&Vec<Value>> {
    list.as_array().filter(|list| list.iter().all(Value::is_object))
}

/// The text of the answer, without the commentary before it.
pub fn answer(api: Api, reply: &Value) -> String {
    let content = match api {
        Api::Chat => &reply["choices"][0]["message"]["content"],
        Api::Responses => items(&reply["output"])
            .iter()
            .rfind(|item| item["type"] == "message")
            .map_or(&Value::Null, |item| &item["content"]),
        Api::Messages => &reply["content"],
    };
    items(content).iter().map(|part| string(&part["text"])).chain(content.as_str()).collect()
}

/// Leaves this as the only text of a reply that has an [`ending`].
pub fn replace_answer(api: Api, reply: &mut Value, text: &str, id: &str) {
    let mut replace = |list: &str, kind: &str, member: &str, value: Value| {
        let Some(list) = reply[list].as_array_mut() else { return };
        let last = list.iter().rfind(|item| item["type"] == kind).cloned();
        list.retain(|item| item["type"] != kind);
        list.extend(last.map(|mut item| {
            item[member] = value;
            item
        }));
    };
    match api {
        Api::Chat => reply["choices"][0]["message"]["content"] = text.into(),
        Api::Messages => replace("content", "text", "text", text.into()),
        Api::Responses => {
            // The id stays, since the next request may name it in `previous_response_id`.
            return replace(
                "output",
                "message",
                "content",
                json!([{ "type": "output_text", "text": text, "annotations": [] }]),
            );
        }
    }
    reply["id"] = id.into();
}

/// Adds each count in one usage to the same count in another.
pub fn add_counts(sum: &mut Value, more: &Value) {
    match (&mut *sum, more) {
        (Value::Object(sums), Value::Object(more)) => {
            more.iter()
                .for_each(|(name, more)| add_counts(sums.entry(name).or_insert(Value::Null), more));
        }
        (_, Value::Null) => {}
        (Value::Number(one), Value::Number(other)) => {
            *sum = match one.as_u64().zip(other.as_u64()) {
                Some((one, other)) => one.saturating_add(other).into(),
                None => one.as_f64().zip(other.as_f64()).map(|(one, other)| one + other).into(),
            }
        }
        _ => *sum = more.clone(),
    }
}
