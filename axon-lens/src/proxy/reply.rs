//! Reads what a reply says, whole or streamed, in each API. Thinking is not read.

use std::collections::BTreeMap;

use serde_json::Value;

use super::records::Usage;
use super::upstream::Api;

#[derive(Default)]
pub struct Reply {
    /// The pieces of text and the calls, by their place in the reply.
    texts: BTreeMap<u64, String>,
    calls: BTreeMap<(u64, u64), ToolCall>,
    /// For each choice and index in a Chat Completions stream, the call that is being told.
    open_calls: BTreeMap<(u64, u64), (u64, u64)>,
    pub model: Option<String>,
    tokens: Option<Tokens>,
}

#[derive(Default)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

#[derive(Default, Clone, Copy)]
struct Tokens {
    input: u64,
    cache_read: u64,
    cache_written: u64,
    output: u64,
    total: u64,
}

impl Reply {
    /// `None` if the body is neither a JSON object nor a stream of them.
    pub fn read(api: Api, body: &[u8]) -> Option<Self> {
        let body = String::from_utf8_lossy(body);
        let body = body.trim_start_matches('\u{feff}').trim_start();
        if body.starts_with('{') {
            return Some(Self::whole(api, &serde_json::from_str(body).ok()?));
        }
        let mut reply = None;
        for event in events(body) {
            let reply: &mut Self = reply.get_or_insert_default();
            match api {
                Api::Chat => reply.chat(&event, "delta"),
                Api::Responses => reply.responses_event(&event),
                Api::Messages => reply.messages_event(&event),
            }
        }
        reply
    }

    pub fn whole(api: Api, json: &Value) -> Self {
        let mut reply = Self::default();
        match api {
            Api::Chat => reply.chat(json, "message"),
            Api::Responses => reply.response(json),
            Api::Messages => reply.message(json),
        }
        reply
    }

    pub fn text(&self) -> String {
        let texts = self.texts.values().map(String::as_str).filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>().join("\n\n")
    }

    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.calls.values()
    }

    pub fn usage(&self) -> Option<Usage> {
        let tokens = self.tokens?;
        let prompt_tokens =
            tokens.input.saturating_add(tokens.cache_read).saturating_add(tokens.cache_written);
        let total_tokens = tokens.total.max(prompt_tokens.saturating_add(tokens.output));
        Some(Usage { prompt_tokens, completion_tokens: tokens.output, total_tokens })
    }

    fn say(&mut self, place: u64, text: &Value) {
        self.texts.entry(place).or_default().push_str(string(text));
    }

    /// Takes the model and the usage. A later count replaces an earlier one.
    fn note(&mut self, json: &Value) {
        if let Some(model) = json["model"].as_str().filter(|model| !model.is_empty()) {
            self.model = Some(model.to_owned());
        }
        for (name, count) in json["usage"].as_object().into_iter().flatten() {
            let Some(count) = count.as_u64() else { continue };
            let tokens = self.tokens.get_or_insert_default();
            match name.as_str() {
                "prompt_tokens" | "input_tokens" => tokens.input = count,
                "completion_tokens" | "output_tokens" => tokens.output = count,
                "total_tokens" => tokens.total = count,
                // Only Anthropic counts these apart from the input; gateways repeat them.
                _ if json.get("choices").is_some() => {}
                "cache_read_input_tokens" => tokens.cache_read = count,
                "cache_creation_input_tokens" => tokens.cache_written = count,
                _ => {}
            }
        }
    }

    fn chat(&mut self, json: &Value, member: &str) {
        self.note(json);
        for (place, choice) in indexed(&json["choices"]) {
            let content = &choice[member]["content"];
            self.say(place, content);
            items(content).iter().for_each(|part| self.say(place, &part["text"]));
            for (index, piece) in indexed(&choice[member]["tool_calls"]) {
                let (id, fresh) = (string(&piece["id"]), (place, self.calls.len() as u64));
                let key = self.open_calls.entry((place, index)).or_insert(fresh);
                // Some servers give every call the same index, or none.
                if !id.is_empty() && self.calls.get(key).is_some_and(|known| known.id != id) {
                    *key = fresh;
                }
                let call = self.calls.entry(*key).or_default();
                let tool = piece.get("function").unwrap_or(&piece["custom"]);
                for (known, new) in [(&mut call.id, id), (&mut call.name, string(&tool["name"]))] {
                    if known.is_empty() {
                        known.push_str(new);
                    }
                }
                call.arguments.push_str(&arguments(tool));
            }
        }
    }

    fn response(&mut self, json: &Value) {
        self.note(json);
        indexed(&json["output"]).for_each(|(place, item)| self.output_item(place, item));
    }

    fn output_item(&mut self, place: u64, item: &Value) {
        let kind = string(&item["type"]);
        if kind == "message" {
            self.texts.remove(&place);
            items(&item["content"]).iter().for_each(|part| self.say(place, &part["text"]));
        } else if let Some(built_in) = kind.strip_suffix("_call") {
            let id = string(item.get("call_id").unwrap_or(&item["id"])).into();
            let name = item["name"].as_str().unwrap_or(built_in).into();
            self.calls.insert((place, 0), ToolCall { id, name, arguments: arguments(item) });
        }
    }

    fn responses_event(&mut self, event: &Value) {
        let place = event["output_index"].as_u64().unwrap_or_default();
        match string(&event["type"]) {
            "response.output_text.delta" => self.say(place, &event["delta"]),
            "response.output_item.done" => self.output_item(place, &event["item"]),
            _ => self.response(&event["response"]),
        }
    }

    fn message(&mut self, json: &Value) {
        self.note(json);
        indexed(&json["content"]).for_each(|(place, block)| self.block(place, block));
    }

    fn block(&mut self, place: u64, block: &Value) {
        let kind = string(&block["type"]);
        if kind == "text" {
            self.say(self.text_place(place), &block["text"]);
        } else if kind.ends_with("tool_use") {
            let (id, name) = (string(&block["id"]).into(), string(&block["name"]).into());
            self.calls.insert((place, 0), ToolCall { id, name, arguments: arguments(block) });
        }
    }

    /// Citations cut a sentence into blocks, so only a call parts one text from the next.
    fn text_place(&self, place: u64) -> u64 {
        self.calls.range(..(place, 0)).next_back().map_or(0, |(&(call, _), _)| call + 1)
    }

    fn messages_event(&mut self, event: &Value) {
        let (place, delta) = (event["index"].as_u64().unwrap_or_default(), &event["delta"]);
        match (string(&event["type"]), string(&delta["type"])) {
            ("message_start", _) => self.message(&event["message"]),
            ("message_delta", _) => self.note(event),
            ("content_block_start", _) => self.block(place, &event["content_block"]),
            (_, "text_delta") => self.say(self.text_place(place), &delta["text"]),
            (_, "input_json_delta") => {
                if let Some(call) = self.calls.get_mut(&(place, 0)) {
                    // A block starts with empty arguments, which its pieces replace.
                    if call.arguments == "{}" {
                        call.arguments.clear();
                    }
                    call.arguments.push_str(string(&delta["partial_json"]));
                }
            }
            _ => {}
        }
    }
}

/// The JSON in a stream of server-sent events.
fn events(body: &str) -> impl Iterator<Item = Value> {
    let mut data = String::new();
    body.lines().chain([""]).filter_map(move |line| {
        data.push_str(line.strip_prefix("data:").unwrap_or_default());
        line.is_empty().then(|| serde_json::from_str(&std::mem::take(&mut data)).ok())?
    })
}

fn arguments(call: &Value) -> String {
    match ["arguments", "input", "action"].into_iter().find_map(|name| call.get(name)) {
        Some(Value::String(text)) => text.clone(),
        None | Some(Value::Null) => String::new(),
        Some(json) => json.to_string(),
    }
}

pub fn string(json: &Value) -> &str {
    json.as_str().unwrap_or_default()
}

pub fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// A list's items, each with the `index` that it states, or else its position.
fn indexed(json: &Value) -> impl Iterator<Item = (u64, &Value)> {
    (0..)
        .zip(items(json))
        .map(|(position, item)| (item["index"].as_u64().unwrap_or(position), item))
}
