//! Anthropic's Messages API, version 2026-10-21.

use serde_json::{Value as Json, json};

use super::rules::{self, list, members, require, word};
use super::{Checked, Format, Kind, SIGNATURE, THOUGHT, calls, fragments};
use crate::reply::Ending;
use crate::{Reply, Request};

pub struct Anthropic;

impl Format for Anthropic {
    fn schema_pointer(&self) -> &'static str {
        "/output_config/format/schema"
    }

    fn check(&self, request: &Request) -> Checked {
        let body = &request.body;
        rules::path(request, "/v1/messages")?;
        let version = request.header("anthropic-version");
        require(version == Some("2026-10-21"), "anthropic-version: header is required")?;
        members(
            body,
            "model! max_tokens! messages! system stream tools tool_choice output_config thinking \
             cache_control metadata stop_sequences",
        )?;
        let short = body["max_tokens"].as_u64().is_some_and(|most| most <= 21_333);
        require(short || request.streams(), "streaming is required for so long a reply")?;
        members(&body["output_config"], "effort format")?;
        members(&body["output_config"]["format"], "type! schema!")?;
        word(&body["output_config"], "effort", "low medium high xhigh max")?;
        let effort = !body["output_config"]["effort"].is_null();
        let old = request.model().starts_with("claude-haiku-4");
        require(!(old && effort), "This model does not support the effort parameter.")?;
        word(&body["tool_choice"], "type", "auto none")?;
        for tool in list(&body["tools"]) {
            members(tool, "name! input_schema! description strict cache_control")?;
            rules::tool(tool, "input_schema")?;
        }
        request.schema().map_or(Ok(()), check_schema)?;
        check_messages(body)
    }

    fn whole(&self, request: &Request, reply: &Reply) -> Json {
        let mut content =
            vec![json!({ "type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE })];
        let refused = reply.ending == Ending::Refused;
        if !refused {
            content.push(json!({ "type": "text", "text": reply.text }));
        }
        content.extend(calls(request, reply).map(|(id, name, input)| {
            json!({ "type": "tool_use", "id": id, "name": name, "input": input })
        }));
        let tokens = reply.tokens;
        let written = (tokens.input - tokens.cached) / 2;
        json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": request.model(),
            "content": content,
            "stop_reason": match reply.ending {
                Ending::Finished if reply.calls.is_empty() => "end_turn",
                Ending::Finished => "tool_use",
                Ending::CutOff => "max_tokens",
                Ending::Refused => "refusal",
            },
            "stop_details": refused.then(|| json!({ "type": "refusal", "explanation": reply.text })),
            "usage": {
                "input_tokens": tokens.input - tokens.cached - written,
                "cache_creation_input_tokens": written,
                "cache_read_input_tokens": tokens.cached,
                "output_tokens": tokens.output,
            },
        })
    }

    fn events(&self, request: &Request, reply: &Reply) -> (Vec<Json>, Vec<Json>) {
        let mut message = self.whole(request, reply);
        let blocks = std::mem::replace(&mut message["content"], json!([]));
        let stop = json!({
            "type": "message_delta",
            "delta": { "stop_reason": message["stop_reason"].take(), "stop_details": message["stop_details"].take() },
            "usage": { "output_tokens": std::mem::replace(&mut message["usage"]["output_tokens"], json!(1)) },
        });
        let mut events =
            vec![json!({ "type": "message_start", "message": message }), json!({ "type": "ping" })];
        for (index, block) in list(&blocks).iter().enumerate() {
            let (mut start, mut deltas) = (block.clone(), Vec::new());
            for name in ["thinking", "signature", "text"] {
                if let Some(Json::String(text)) = start.get_mut(name) {
                    let delta = |piece| json!({ "type": format!("{name}_delta"), name: piece });
                    deltas.extend(fragments(&std::mem::take(text)).into_iter().map(delta));
                }
            }
            if let Some(input) = start.get_mut("input") {
                let delta = |piece| json!({ "type": "input_json_delta", "partial_json": piece });
                deltas.extend(
                    fragments(&std::mem::replace(input, json!({})).to_string())
                        .into_iter()
                        .map(delta),
                );
            }
            events.push(
                json!({ "type": "content_block_start", "index": index, "content_block": start }),
            );
            let event =
                |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
            events.extend(deltas.into_iter().map(event));
            events.push(json!({ "type": "content_block_stop", "index": index }));
        }
        (events, vec![stop, json!({ "type": "message_stop" })])
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Json) {
        let (status, name, message) = match kind {
            Kind::Invalid => (400, "invalid_request_error", message),
            Kind::TooLong => (
                400,
                "invalid_request_error",
                "prompt is too long: 1200000 tokens > 1000000 maximum",
            ),
            Kind::BadKey => (401, "authentication_error", message),
            Kind::NotFound => (404, "not_found_error", message),
            Kind::RateLimited | Kind::OutOfCredit => (429, "rate_limit_error", message),
            Kind::Internal => (500, "api_error", message),
            Kind::Overloaded => (529, "overloaded_error", message),
        };
        let mut body = json!({ "type": "error", "error": { "type": name, "message": message } });
        if kind == Kind::OutOfCredit {
            body["error"]["details"] = json!({ "error_code": "enforced_spend_limit_reached" });
        }
        (status, body)
    }
}

fn check_schema(schema: &Json) -> Checked {
    rules::keywords(schema, "const title pattern format")?;
    rules::closed(schema)?;
    rules::no_recursion(schema)?;
    let nodes = rules::schemas(schema);
    let unions = nodes.iter().filter(|node| node["type"].is_array() || node.get("anyOf").is_some());
    let small = unions.count() <= 16 && rules::optional_fields(schema) <= 24;
    require(small, "Schemas contain too many parameters with union types or optional parameters")
}

fn check_messages(body: &Json) -> Checked {
    let messages = list(&body["messages"]);
    let ends_with_user = messages.last().is_some_and(|last| last["role"] == "user");
    require(ends_with_user, "The conversation must end with a user message.")?;
    let of_type = |at: usize, kind: &'static str| {
        let blocks = messages.get(at).map_or(&[][..], |message| list(&message["content"]));
        blocks.iter().filter(move |block| block["type"] == kind)
    };
    for (at, message) in messages.iter().enumerate() {
        members(message, "role! content!")?;
        word(message, "role", "user assistant")?;
        require(message["content"] != json!([]), "all messages must have non-empty content")?;
        let calls = of_type(at, "tool_use").map(|call| &call["id"]);
        rules::answered(
            calls,
            of_type(at + 1, "tool_result").map(|result| &result["tool_use_id"]),
        )?;
        if let Some(call) = of_type(at, "tool_use").next() {
            require(body.get("tools").is_some(), "tool_use blocks need `tools`")?;
            let ours = call["id"].as_str().is_some_and(|id| id.starts_with("call_"));
            let thought = of_type(at, "thinking").next().is_some();
            require(thought || !ours, "Expected `thinking` before `tool_use`")?;
        }
    }
    let blocks = messages.iter().flat_map(|message| list(&message["content"]));
    let blocks = blocks.chain(list(&body["system"]));
    let marks = blocks.clone().chain([body]).filter(|block| block.get("cache_control").is_some());
    require(marks.count() <= 4, "A maximum of 4 blocks with cache_control may be provided.")?;
    blocks.into_iter().try_for_each(check_block)
}

fn check_block(block: &Json) -> Checked {
    match block["type"].as_str().unwrap_or_default() {
        "text" => {
            members(block, "type text! cache_control")?;
            let blank = block["text"].as_str().is_none_or(|text| text.trim().is_empty());
            require(!blank, "text content blocks must contain non-whitespace text")
        }
        "thinking" => {
            let intact = block["signature"] == SIGNATURE && block["thinking"] == THOUGHT;
            require(intact, "Invalid `signature` in `thinking` block")
        }
        "tool_use" => {
            members(block, "type id! name! input! cache_control")?;
            require(block["input"].is_object(), "input: Input should be a valid dictionary")
        }
        "tool_result" => members(block, "type tool_use_id! content is_error cache_control"),
        kind @ ("image" | "document") => {
            members(block, "type source! title cache_control")?;
            members(&block["source"], "type! media_type! data!")?;
            let images = "image/jpeg image/png image/gif image/webp";
            word(
                &block["source"],
                "media_type",
                if kind == "image" { images } else { "application/pdf" },
            )?;
            rules::base64(block["source"]["data"].as_str())
        }
        other => require(false, format!("Input tag '{other}' is not expected")),
    }
}
