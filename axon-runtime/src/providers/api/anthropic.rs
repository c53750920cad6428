//! Anthropic's Messages API.

use axon_core::ir::Effort;
use serde_json::Value as Json;

use super::outgoing::{Block, Takes, arguments};
use super::reply::append;
use super::{Api, Body, Outgoing, Reply, count, parse, take_list, text};
use crate::model::{ModelRequest, Role, Stop};
use crate::providers::dialect::{Counts, Dialect};
use crate::providers::failure::Failure;
use crate::providers::setting::Setting;

/// The highest limit of a request that is not streamed.
const LONGEST_WHOLE_REPLY: u32 = 21_333;

pub(in crate::providers) struct Anthropic;

impl Dialect for Anthropic {
    const CONSTRAINTS: &[&str] = &["format"];
    const RECURSION: bool = false;
    const MOST: Counts = Counts { open: 0, optional_fields: 24, unions: 16, ..Counts::UNLIMITED };
}

/// The API needs a limit, and thinking counts against it.
fn max_tokens(request: &ModelRequest) -> u32 {
    let thinks_long = matches!(request.effort, Some(Effort::High | Effort::Max));
    request.max_tokens.unwrap_or(if thinks_long { 64_000 } else { LONGEST_WHOLE_REPLY })
}

impl Api for Anthropic {
    fn path(&self, _model: &str, _stream: bool) -> String {
        "v1/messages".to_owned()
    }

    fn must_stream(&self, request: &ModelRequest) -> bool {
        max_tokens(request) > LONGEST_WHOLE_REPLY
    }

    fn write<'a>(&self, out: &mut Outgoing<'a, '_>) -> Result<Body<'a>, Failure> {
        let (mut system, mut messages) = (Body::Absent, Vec::new());
        for turn in out.turns(Takes { cache_marks: true, pdf: true })? {
            let content: Body<'a> = match turn.echo {
                Some(echo) => echo.iter().map(Body::from).collect(),
                None => turn.blocks.into_iter().map(write_block).collect(),
            };
            match turn.role {
                Role::System => system = content,
                Role::User => messages.push(object! { "role": "user", "content": content }),
                Role::Assistant => {
                    messages.push(object! { "role": "assistant", "content": content })
                }
            }
        }
        let output = object! {
            "effort": out.effort(["low", "medium", "high", "max"]),
            "format": out.schema::<Self>().map(|s| object! { "type": "json_schema", "schema": s }),
        };
        // Each round of tools sends all the rounds before it.
        let cache_all = out.may_call_tools() && out.choices.send(Setting::CacheMarks);
        Ok(object! {
            "model": out.model,
            "max_tokens": max_tokens(out.request),
            "system": system,
            "messages": messages,
            "output_config": output.unless_empty(),
            "tools": out.tools("input_schema").collect::<Body<'a>>().unless_empty(),
            "tool_choice": out.forbids_tools().then(|| object! { "type": "none" }),
            "cache_control": cache_mark(cache_all),
            "temperature": out.no_temperature(),
            "stream": out.stream.then_some(true),
        })
    }

    fn read_whole(&self, body: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        let mut message = parse(body)?;
        read_usage(&message["usage"], reply);
        take_list(&mut message, "/content").into_iter().for_each(|block| begin_block(block, reply));
        read_stop(&message, reply)
    }

    fn read_event(&self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        let event = parse(data)?;
        match text(&event["type"]) {
            "message_start" => read_usage(&event["message"]["usage"], reply),
            "content_block_start" => {
                reply.size += data.len();
                reply.begun.push(count(&event["index"]));
                begin_block(event["content_block"].clone(), reply);
            }
            "content_block_delta" => extend_block(&event, reply)?,
            "message_delta" => {
                read_usage(&event["usage"], reply);
                read_stop(&event["delta"], reply)?;
            }
            "message_stop" => reply.closed = true,
            _ => {}
        }
        Ok(())
    }
}

fn cache_mark(marked: bool) -> Option<Body<'static>> {
    marked.then(|| object! { "type": "ephemeral" })
}

fn write_block((block, marked): (Block<'_>, bool)) -> Body<'_> {
    let source = |media_type, bytes| {
        object! { "type": "base64", "media_type": media_type, "data": Body::Base64(None, bytes) }
    };
    let block = match block {
        Block::Text(text) => object! { "type": "text", "text": text },
        Block::Image(image) => {
            object! { "type": "image", "source": source(image.media_type, &image.bytes) }
        }
        Block::Pdf { bytes, .. } => {
            object! { "type": "document", "source": source("application/pdf", bytes) }
        }
        Block::Call(call) => object! {
            "type": "tool_use", "id": &call.id, "name": &call.name, "input": arguments(call),
        },
        Block::Result(result) => object! {
            "type": "tool_result",
            "tool_use_id": &result.id,
            "content": &result.content,
            "is_error": result.is_error.then_some(true),
        },
    };
    block.with("cache_control", cache_mark(marked))
}

fn begin_block(block: Json, reply: &mut Reply<'_>) {
    if block["type"] == "text" {
        reply.begin_text();
        reply.push_text(text(&block["text"]));
    }
    reply.turn.push(block);
}

fn extend_block(event: &Json, reply: &mut Reply<'_>) -> Result<(), Failure> {
    let delta = &event["delta"];
    let field = match text(&delta["type"]) {
        "text_delta" => "text",
        "input_json_delta" => "partial_json",
        "thinking_delta" => "thinking",
        "signature_delta" => "signature",
        _ => return Ok(()),
    };
    let more = text(&delta[field]);
    let at = reply.begun.iter().rposition(|&begun| begun == count(&event["index"]));
    let block = at.and_then(|at| reply.turn.get_mut(at));
    append(block.ok_or_else(|| Failure::garbled("a block has no start"))?, field, more);
    match field {
        "text" => reply.push_text(more),
        _ => reply.size += more.len(),
    }
    Ok(())
}

/// A stream's later counts replace its earlier ones, where it gives them.
fn read_usage(usage: &Json, reply: &mut Reply<'_>) {
    if let Some(fresh) = usage["input_tokens"].as_u64() {
        let cached = usage["cache_read_input_tokens"].as_u64().unwrap_or(reply.usage.cached_tokens);
        let written = count(&usage["cache_creation_input_tokens"]);
        let input = fresh.saturating_add(cached).saturating_add(written);
        reply.usage.input_tokens = reply.usage.input_tokens.max(input);
        reply.usage.cached_tokens = cached;
    }
    reply.usage.output_tokens = reply.usage.output_tokens.max(count(&usage["output_tokens"]));
}

fn read_stop(message: &Json, reply: &mut Reply<'_>) -> Result<(), Failure> {
    reply.stop = Some(match text(&message["stop_reason"]) {
        "" => return Ok(()),
        "end_turn" | "tool_use" | "stop_sequence" => {
            read_calls(reply)?;
            Stop::Finished
        }
        "max_tokens" | "model_context_window_exceeded" => Stop::CutOff,
        "refusal" => {
            text(&message["stop_details"]["explanation"]).clone_into(&mut reply.refusal);
            Stop::Refused
        }
        other => return Err(Failure::stopped(other)),
    });
    Ok(())
}

fn read_calls(reply: &mut Reply<'_>) -> Result<(), Failure> {
    let mut turn = std::mem::take(&mut reply.turn);
    // The API sends empty blocks that it will not take back.
    turn.retain(|block| block["type"] != "text" || !text(&block["text"]).trim_start().is_empty());
    reply.calls.clear();
    for block in turn.iter_mut().filter(|block| block["type"] == "tool_use") {
        let streamed = block.as_object_mut().and_then(|block| block.shift_remove("partial_json"));
        if let Some(input) = streamed.as_ref().map(text).filter(|input| !input.is_empty()) {
            block["input"] = serde_json::from_str(input)?;
        }
        reply.push_call(text(&block["id"]), text(&block["name"]), block["input"].to_string());
    }
    reply.turn = turn;
    Ok(())
}
