//! Ollama's own API.

use serde_json::{Value as Json, json};

use super::outgoing::{Block, Takes, Turn, arguments};
use super::reply::append;
use super::{Api, Body, Outgoing, Reply, count, parse, text};
use crate::model::{ModelRequest, Role, Stop};
use crate::providers::dialect::Dialect;
use crate::providers::failure::Failure;

pub(in crate::providers) struct Ollama;

impl Dialect for Ollama {}

impl Api for Ollama {
    fn path(&self, _model: &str, _stream: bool) -> String {
        "api/chat".to_owned()
    }

    /// A slow machine then shows that it is at work, and does not time out.
    fn must_stream(&self, _request: &ModelRequest) -> bool {
        true
    }

    fn write<'a>(&self, out: &mut Outgoing<'a, '_>) -> Result<Body<'a>, Failure> {
        let mut messages = Vec::new();
        for turn in out.turns(Takes { cache_marks: false, pdf: false })? {
            write_turn(&turn, &mut messages);
        }
        // A format would keep the model from calling a tool, and nothing else can.
        let calls = out.may_call_tools();
        Ok(object! {
            "model": out.model,
            "messages": messages,
            "format": if calls { None } else { out.schema::<Self>() },
            "tools": calls.then(|| out.function_tools()),
            "think": out.effort(["low", "medium", "high", "max"]),
            "options": object! {
                "num_ctx": out.window,
                "num_predict": out.request.max_tokens,
                "temperature": out.temperature(),
                "seed": out.seed(),
            },
            // Otherwise Ollama drops whatever does not fit, and reports success.
            "truncate": false,
            "shift": false,
        })
    }

    fn read_event(&self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        let event = parse(data)?;
        let message = &event["message"];
        reply.push_text(text(&message["content"]));
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            let function = &call["function"];
            let arguments = function.get("arguments").map_or("{}".to_owned(), Json::to_string);
            reply.push_call(text(&call["id"]), text(&function["name"]), arguments);
        }
        if let Some(thinking) = message["thinking"].as_str() {
            if reply.turn.is_empty() {
                reply.turn.push(json!({}));
            }
            reply.size += thinking.len();
            append(&mut reply.turn[0], "thinking", thinking);
        }
        if event["done"] == true {
            reply.closed = true;
            reply.usage.input_tokens = count(&event["prompt_eval_count"]);
            reply.usage.output_tokens = count(&event["eval_count"]);
            reply.stop = Some(match event["done_reason"].as_str() {
                Some("stop") => Stop::Finished,
                Some("length") => Stop::CutOff,
                other => return Err(Failure::stopped(other.unwrap_or("no reason"))),
            });
        }
        Ok(())
    }
}

fn write_turn<'a>(turn: &Turn<'a>, messages: &mut Vec<Body<'a>>) {
    messages.extend(turn.results().map(|result| {
        object! { "role": "tool", "tool_name": &result.name, "content": &result.content }
    }));
    if turn.results().count() == turn.blocks.len() {
        return;
    }
    let images = turn.blocks.iter().filter_map(|(block, _)| match block {
        Block::Image(image) => Some(Body::Base64(None, &image.bytes)),
        _ => None,
    });
    let calls = turn.calls().map(|call| {
        object! { "function": object! { "name": &call.name, "arguments": arguments(call) } }
    });
    messages.push(object! {
        "role": match turn.role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
        },
        "content": turn.text(),
        "images": images.collect::<Body<'a>>().unless_empty(),
        "tool_calls": calls.collect::<Body<'a>>().unless_empty(),
        "thinking": turn.echo.and_then(|echo| echo.first()?.get("thinking")),
    });
}
