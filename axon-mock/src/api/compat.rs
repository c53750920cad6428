//! Chat Completions.

use serde_json::{Value as Json, json};

use super::openai::OpenAi;
use super::rules::{self, list, members, require, word};
use super::{Checked, Format, Kind, THOUGHT, calls, fragments};
use crate::reply::Ending;
use crate::{Reply, Request};

pub struct Compat;

impl Format for Compat {
    fn schema_pointer(&self) -> &'static str {
        "/response_format/json_schema/schema"
    }

    fn check(&self, request: &Request) -> Checked {
        let body = &request.body;
        rules::path(request, "/v1/chat/completions")?;
        members(
            body,
            "messages! model stream stream_options response_format tools tool_choice max_tokens \
             max_completion_tokens temperature seed reasoning_effort top_p stop n user",
        )?;
        let format = &body["response_format"]["json_schema"];
        members(format, "name! schema! strict description")?;
        if request.model().starts_with("gpt-6") {
            let renamed = "Unsupported parameter: 'max_tokens' is not supported with this model. \
                           Use 'max_completion_tokens' instead.";
            require(body.get("max_tokens").is_none(), renamed)?;
            word(body, "temperature", "")?;
            rules::openai_format(format)?;
        }
        let sound = request.streams() || body.get("stream_options").is_none();
        require(sound, "'stream_options' is only allowed when 'stream' is enabled.")?;
        require(body["tools"] != json!([]), "Invalid 'tools': empty array.")?;
        let sound = body.get("tools").is_some() || body.get("tool_choice").is_none();
        require(sound, "'tool_choice' is only allowed when 'tools' are specified.")?;
        for tool in list(&body["tools"]) {
            members(tool, "type! function!")?;
            rules::tool(&tool["function"], "parameters")?;
        }
        let messages = list(&body["messages"]);
        require(!messages.is_empty(), "Invalid 'messages': empty array.")?;
        let calls = messages.iter().flat_map(|message| list(&message["tool_calls"]));
        let results = messages.iter().filter_map(|message| message.get("tool_call_id"));
        rules::answered(calls.map(|call| &call["id"]), results)?;
        messages.iter().try_for_each(check_message)
    }

    fn whole(&self, request: &Request, reply: &Reply) -> Json {
        let refused = reply.ending == Ending::Refused;
        let mut message = json!({
            "role": "assistant",
            "content": (!refused && reply.calls.is_empty()).then_some(&reply.text),
            "refusal": refused.then_some(&reply.text),
            "reasoning_content": THOUGHT,
        });
        if !reply.calls.is_empty() {
            message["tool_calls"] = calls(request, reply)
                .map(|(id, name, arguments)| {
                    let function = json!({ "name": name, "arguments": arguments.to_string() });
                    json!({ "id": id, "type": "function", "function": function })
                })
                .collect();
        }
        let reason = match reply.ending {
            Ending::CutOff => "length",
            _ if reply.calls.is_empty() => "stop",
            _ => "tool_calls",
        };
        json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": request.model(),
            "choices": [{ "index": 0, "message": message, "finish_reason": reason }],
            "usage": {
                "prompt_tokens": reply.tokens.input,
                "prompt_tokens_details": { "cached_tokens": reply.tokens.cached },
                "completion_tokens": reply.tokens.output,
                "total_tokens": reply.tokens.input + reply.tokens.output,
            },
        })
    }

    fn events(&self, request: &Request, reply: &Reply) -> (Vec<Json>, Vec<Json>) {
        let whole = self.whole(request, reply);
        let choice = &whole["choices"][0];
        let pieces = |text: &Json| fragments(text.as_str().unwrap_or_default());
        let mut deltas = vec![json!({ "role": "assistant", "content": "" })];
        for name in ["reasoning_content", "content", "refusal"] {
            deltas.extend(
                pieces(&choice["message"][name]).into_iter().map(|piece| json!({ name: piece })),
            );
        }
        for (index, call) in list(&choice["message"]["tool_calls"]).iter().enumerate() {
            let function = json!({ "name": call["function"]["name"], "arguments": "" });
            deltas.push(json!({ "tool_calls": [{ "index": index, "id": call["id"], "function": function }] }));
            deltas.extend(pieces(&call["function"]["arguments"]).into_iter().map(|piece| {
                json!({ "tool_calls": [{ "index": index, "function": { "arguments": piece } }] })
            }));
        }
        let chunk = |delta, reason: &Json| {
            json!({
                "id": whole["id"], "object": "chat.completion.chunk", "usage": null,
                "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }],
            })
        };
        let mut ending = vec![chunk(json!({}), &choice["finish_reason"])];
        if request.body["stream_options"]["include_usage"] == true {
            ending.push(json!({ "choices": [], "usage": whole["usage"] }));
        }
        ending.push(json!("[DONE]"));
        (deltas.into_iter().map(|delta| chunk(delta, &Json::Null)).collect(), ending)
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Json) {
        OpenAi.error(kind, message)
    }
}

fn check_message(message: &Json) -> Checked {
    members(message, "role! content name tool_calls tool_call_id reasoning_content")?;
    word(message, "role", "system developer user assistant tool")?;
    for call in list(&message["tool_calls"]) {
        members(call, "id! type! function!")?;
        require(call["function"]["arguments"].is_string(), "arguments: expected a string")?;
    }
    list(&message["content"]).iter().try_for_each(|part| match part["type"].as_str() {
        Some("image_url") => rules::data_url(&part["image_url"]["url"]),
        Some("file") => rules::data_url(&part["file"]["file_data"]),
        _ => members(part, "type! text!"),
    })
}
