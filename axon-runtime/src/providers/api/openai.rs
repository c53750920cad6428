//! OpenAI's Responses API.

use serde::Deserialize;
use serde_json::Value as Json;

use super::outgoing::{Block, Takes, Turn};
use super::{Api, Body, Outgoing, Reply, count, text};
use crate::model::{Role, Stop};
use crate::providers::dialect::Dialect;
use crate::providers::failure::Failure;

/// The API rejects a lower limit.
const LEAST_MAX_TOKENS: u32 = 16;

pub(in crate::providers) struct OpenAi;

impl Dialect for OpenAi {
    const CONSTRAINTS: &[&str] = &["minimum", "maximum", "minItems", "maxItems", "format"];
}

impl Api for OpenAi {
    fn path(&self, _model: &str, _stream: bool) -> String {
        "responses".to_owned()
    }

    fn write<'a>(&self, out: &mut Outgoing<'a, '_>) -> Result<Body<'a>, Failure> {
        let model = out.model.unwrap_or_default();
        let older = |families: &[&str]| families.iter().any(|family| model.starts_with(family));
        // A model of any other name is tried with everything, and its errors are learned from.
        let reasons = model.starts_with("gpt-") && !older(&["gpt-3", "gpt-4", "gpt-oss"]);
        let mut input = Vec::new();
        for turn in out.turns(Takes { cache_marks: !older(&["gpt-3", "gpt-4"]), pdf: true })? {
            write_turn(turn, &mut input);
        }
        let format = out.schema::<Self>().map(|schema| {
            object! {
                "type": "json_schema", "name": "reply", "strict": schema.strict, "schema": schema,
            }
        });
        let tools = out.tools("parameters");
        let tools = tools.map(|tool| tool.with("type", "function").with("strict", false));
        let effort = out.effort(["low", "medium", "high", "max"]);
        Ok(object! {
            "model": out.model,
            "input": input,
            "store": false,
            "text": object! { "format": format }.unless_empty(),
            "tools": tools.collect::<Body<'a>>().unless_empty(),
            "tool_choice": out.forbids_tools().then_some("none"),
            "max_output_tokens": out.request.max_tokens.map(|most| most.max(LEAST_MAX_TOKENS)),
            "temperature": if reasons { out.no_temperature() } else { out.temperature() },
            "reasoning": object! { "effort": effort }.unless_empty(),
            "stream": out.stream.then_some(true),
        })
    }

    fn read_whole(&self, body: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        finish(serde_json::from_str(body)?, reply)
    }

    fn read_event(&self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        let event: Event = serde_json::from_str(data)?;
        match event.kind.as_str() {
            "response.output_item.added" => {
                reply.size += data.len();
                if is_answer(&event.item) {
                    reply.begin_text();
                }
                reply.begun.push(event.output_index);
                reply.turn.push(event.item);
            }
            "response.output_text.delta" if reply.turn.last().is_none_or(is_answer) => {
                reply.push_text(text(&event.delta));
            }
            "response.output_item.done" => {
                match reply.begun.iter().rposition(|&begun| begun == event.output_index) {
                    Some(at) => reply.turn[at] = event.item,
                    None => return Err(Failure::garbled("an item has no start")),
                }
                // Its text has been counted.
                reply.size += data.len().saturating_sub(reply.text.len());
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                reply.closed = true;
                return finish(event.response, reply);
            }
            "error" | "" => {
                let flat = serde_json::from_str(data)?;
                return Err(Failure::from_error(event.error.as_ref().unwrap_or(&flat)));
            }
            _ => {}
        }
        Ok(())
    }
}

fn write_turn<'a>(turn: Turn<'a>, input: &mut Vec<Body<'a>>) {
    if let Some(echo) = turn.echo {
        return input.extend(echo.iter().map(Body::from));
    }
    if turn.role == Role::Assistant {
        input.extend(turn.text().map(|text| object! { "role": "assistant", "content": text }));
        return input.extend(turn.calls().map(|call| {
            object! {
                "type": "function_call",
                "call_id": &call.id,
                "name": &call.name,
                "arguments": &call.arguments,
            }
        }));
    }
    input.extend(turn.results().map(|result| {
        object! {
            "type": "function_call_output", "call_id": &result.id, "output": &result.content,
        }
    }));
    let content: Vec<_> = turn.blocks.into_iter().filter_map(write_block).collect();
    if !content.is_empty() {
        let role = if turn.role == Role::System { "developer" } else { "user" };
        input.push(object! { "role": role, "content": content });
    }
}

fn write_block((block, marked): (Block<'_>, bool)) -> Option<Body<'_>> {
    let block = match block {
        Block::Text(text) => object! { "type": "input_text", "text": text },
        Block::Image(image) => object! {
            "type": "input_image",
            "image_url": Body::Base64(Some(image.media_type), &image.bytes),
            "detail": "auto",
        },
        Block::Pdf { name, bytes } => object! {
            "type": "input_file",
            "filename": name,
            "file_data": Body::Base64(Some("application/pdf"), bytes),
        },
        Block::Call(_) | Block::Result(_) => return None,
    };
    Some(block.with("prompt_cache_breakpoint", marked.then(|| object! { "mode": "explicit" })))
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    output_index: u64,
    delta: Json,
    item: Json,
    response: Response,
    error: Option<Json>,
}

/// What we read of a response, which also repeats most of the request.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Response {
    status: Option<String>,
    output: Option<Vec<Json>>,
    incomplete_details: Json,
    usage: Json,
    error: Option<Json>,
}

fn is_answer(item: &Json) -> bool {
    item["type"] == "message" && item["phase"] != "commentary"
}

fn finish(response: Response, reply: &mut Reply<'_>) -> Result<(), Failure> {
    reply.usage.input_tokens = count(&response.usage["input_tokens"]);
    reply.usage.cached_tokens = count(&response.usage["input_tokens_details"]["cached_tokens"]);
    reply.usage.output_tokens = count(&response.usage["output_tokens"]);
    if let Some(error) = response.error {
        return Err(Failure::from_error(&error));
    }
    let status = response.status.as_deref().unwrap_or("no status");
    reply.stop = Some(match (status, text(&response.incomplete_details["reason"])) {
        ("completed", _) => Stop::Finished,
        ("incomplete", "content_filter") => Stop::Refused,
        ("incomplete", _) => Stop::CutOff,
        (other, _) => return Err(Failure::stopped(other)),
    });
    // Only a stream's own items are sure to have their reasoning whole.
    let streamed = !reply.turn.is_empty() || !reply.text.is_empty();
    let items = if streamed {
        std::mem::take(&mut reply.turn)
    } else {
        response.output.unwrap_or_default()
    };
    for item in &items {
        if item["type"] == "function_call" {
            let arguments = text(&item["arguments"]).to_owned();
            reply.push_call(text(&item["call_id"]), text(&item["name"]), arguments);
        }
        let unread = !streamed && is_answer(item);
        if unread {
            reply.begin_text();
        }
        for part in item["content"].as_array().into_iter().flatten() {
            reply.refusal += text(&part["refusal"]);
            if unread {
                reply.push_text(text(&part["text"]));
            }
        }
    }
    reply.turn = items;
    Ok(())
}
