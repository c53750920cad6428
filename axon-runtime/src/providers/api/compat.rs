//! Chat Completions, as vLLM, llama.cpp, OpenRouter, Azure and others serve it.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::outgoing::{Block, Takes, Turn};
use super::reply::append;
use super::{Api, Body, Outgoing, Reply, take_list, text};
use crate::model::{ModelFault, Role, Stop};
use crate::providers::dialect::Dialect;
use crate::providers::failure::Failure;
use crate::providers::setting::Setting;

pub(in crate::providers) struct Compat;

impl Dialect for Compat {}

impl Api for Compat {
    fn path(&self, _model: &str, _stream: bool) -> String {
        "chat/completions".to_owned()
    }

    fn write<'a>(&self, out: &mut Outgoing<'a, '_>) -> Result<Body<'a>, Failure> {
        let mut messages = Vec::new();
        for turn in out.turns(Takes { cache_marks: false, pdf: true })? {
            write_turn(turn, &mut messages);
        }
        // On most servers a schema's grammar would keep the model from calling a tool.
        let schema = if out.may_call_tools() { None } else { out.schema::<Self>() };
        let format = schema.map(|schema| {
            let schema = object! { "name": "reply", "strict": schema.strict, "schema": schema };
            object! { "type": "json_schema", "json_schema": schema }
        });
        // Some servers ignore the newer name; those that insist on it say so.
        let limit = out.request.max_tokens;
        let old_name = limit.is_some() && out.choices.send(Setting::MaxTokensName);
        let usage = out.stream && out.choices.send(Setting::StreamUsage);
        Ok(object! {
            "model": out.model,
            "messages": messages,
            "response_format": format,
            "tools": out.function_tools(),
            "tool_choice": out.forbids_tools().then_some("none"),
            "temperature": out.temperature(),
            "seed": out.seed(),
            "reasoning_effort": out.effort(["low", "medium", "high", "max"]),
            "stream": out.stream.then_some(true),
            "stream_options": usage.then(|| object! { "include_usage": true }),
        }
        .with(if old_name { "max_tokens" } else { "max_completion_tokens" }, limit))
    }

    fn read_event(&self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        let chunk: Chunk<'_> = serde_json::from_str(data)?;
        if let Some(usage) = chunk.usage {
            reply.usage.input_tokens = usage.prompt_tokens.unwrap_or(0);
            reply.usage.output_tokens = usage.completion_tokens.unwrap_or(0);
            let details = usage.prompt_tokens_details;
            reply.usage.cached_tokens = details.and_then(|of| of.cached_tokens).unwrap_or(0);
            if chunk.system_fingerprint.is_some_and(|server| server.0 == "fp_ollama") {
                notice_cut_prompt(reply)?;
            }
        }
        let choice = chunk.choices.into_iter().flatten().next().unwrap_or_default();
        if let Some(error) = chunk.error.or(choice.error) {
            return Err(Failure::from_error(&error));
        }
        let whole = choice.message.is_some();
        if let Some(message) = choice.message.or(choice.delta) {
            read_message(*message, whole, reply);
        }
        reply.stop = match choice.finish_reason.as_ref().map_or("", |reason| &reason.0) {
            "" => reply.stop,
            "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "end_turn"
            | "stop_sequence" => Some(Stop::Finished),
            "length" | "model_length" | "max_tokens" => Some(Stop::CutOff),
            "content_filter" => Some(Stop::Refused),
            other => return Err(Failure::stopped(other)),
        };
        Ok(())
    }
}

fn write_turn<'a>(turn: Turn<'a>, messages: &mut Vec<Body<'a>>) {
    messages.extend(turn.results().map(|result| {
        object! { "role": "tool", "tool_call_id": &result.id, "content": &result.content }
    }));
    let has_files =
        turn.blocks.iter().any(|(block, _)| matches!(block, Block::Image(_) | Block::Pdf { .. }));
    messages.push(match (turn.role, turn.text()) {
        (Role::System, text) => object! { "role": "system", "content": text },
        (Role::Assistant, text) => {
            let calls = turn.calls().map(|call| {
                let function = object! { "name": &call.name, "arguments": &call.arguments };
                object! { "id": &call.id, "type": "function", "function": function }
            });
            let thought = |name| turn.echo.and_then(|echo| echo.first()?.get(name));
            object! {
                "role": "assistant",
                "content": text.unwrap_or(Body::Str("")),
                "tool_calls": calls.collect::<Body<'a>>().unless_empty(),
                "reasoning_content": thought("reasoning_content"),
                "reasoning_details": thought("reasoning_details"),
            }
        }
        (Role::User, _) if has_files => {
            let content = turn.blocks.into_iter().filter_map(|(block, _)| write_block(block));
            object! { "role": "user", "content": content.collect::<Body<'a>>() }
        }
        (Role::User, Some(text)) => object! { "role": "user", "content": text },
        (Role::User, None) => return,
    });
}

fn write_block(block: Block<'_>) -> Option<Body<'_>> {
    Some(match block {
        Block::Text(text) => object! { "type": "text", "text": text },
        Block::Image(image) => {
            let url = Body::Base64(Some(image.media_type), &image.bytes);
            object! { "type": "image_url", "image_url": object! { "url": url } }
        }
        Block::Pdf { name, bytes } => {
            let data = Body::Base64(Some("application/pdf"), bytes);
            object! { "type": "file", "file": object! { "filename": name, "file_data": data } }
        }
        Block::Call(_) | Block::Result(_) => return None,
    })
}

/// A whole reply, or one event of a stream.
#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Tokens>,
    #[serde(borrow)]
    system_fingerprint: Option<Word<'a>>,
    error: Option<Box<Json>>,
}

#[derive(Deserialize, Default)]
struct Choice<'a> {
    message: Option<Box<ChatMessage>>,
    delta: Option<Box<ChatMessage>>,
    #[serde(borrow)]
    finish_reason: Option<Word<'a>>,
    error: Option<Box<Json>>,
}

#[derive(Deserialize)]
struct Word<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize, Default)]
#[serde(default)]
struct ChatMessage {
    /// A string, or a list of parts.
    content: Json,
    refusal: Option<String>,
    tool_calls: Option<Vec<Json>>,
    reasoning_content: Option<String>,
    reasoning_details: Option<Vec<Json>>,
}

#[derive(Deserialize)]
struct Tokens {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    prompt_tokens_details: Option<CachedTokens>,
}

#[derive(Deserialize)]
struct CachedTokens {
    cached_tokens: Option<u64>,
}

fn read_message(mut message: ChatMessage, whole: bool, reply: &mut Reply<'_>) {
    reply.push_text(text(&message.content));
    for part in take_list(&mut message.content, "") {
        reply.push_text(text(&part["text"]));
    }
    if let Some(refusal) = message.refusal {
        reply.size += refusal.len();
        reply.refusal += &refusal;
    }
    for call in message.tool_calls.iter().flatten() {
        read_call(call, whole, reply);
    }
    // DeepSeek and OpenRouter want the thinking behind a call sent back with it.
    if !reply.request.tools.is_empty() {
        if reply.turn.is_empty() {
            reply.turn.push(json!({}));
        }
        if let Some(more) = message.reasoning_content {
            reply.size += more.len();
            append(&mut reply.turn[0], "reasoning_content", &more);
        }
        for detail in message.reasoning_details.into_iter().flatten() {
            reply.size += detail.to_string().len();
            match &mut reply.turn[0]["reasoning_details"] {
                Json::Array(details) => details.push(detail),
                none => *none = json!([detail]),
            }
        }
    }
}

/// A stream sends a call in fragments under one index; some servers give every call the same one.
fn read_call(call: &Json, whole: bool, reply: &mut Reply<'_>) {
    let (id, function) = (text(&call["id"]), &call["function"]);
    let arguments = match &function["arguments"] {
        object @ Json::Object(_) => object.to_string(),
        other => text(other).to_owned(),
    };
    let index = call["index"].as_u64().unwrap_or(0);
    let begun = reply.begun.iter().rposition(|&begun| !whole && begun == index);
    match begun.map(|at| &mut reply.calls[at]).filter(|call| id.is_empty() || call.id == id) {
        Some(call) => {
            reply.size += arguments.len();
            call.arguments += &arguments;
        }
        None => {
            reply.begun.push(index);
            reply.push_call(id, text(&function["name"]), arguments);
        }
    }
}

/// This API gives no way to stop Ollama from cutting a prompt to its context, and no word that it
/// has. The count tells: it is the size of a context, or too small for the text.
fn notice_cut_prompt(reply: &Reply<'_>) -> Result<(), Failure> {
    let (read, sent) = (reply.usage.input_tokens, reply.request.text_bytes());
    let fills_a_context =
        read >= 2047 && [read, read.saturating_add(1)].into_iter().any(u64::is_power_of_two);
    if !fills_a_context && sent <= read.saturating_mul(8).max(4096) {
        return Ok(());
    }
    let message = format!(
        "Ollama seems to have cut the prompt to {read} tokens; \
         use the `ollama` provider, which sizes the context to the prompt"
    );
    Err(Failure::lasting(ModelFault::InputTooLong, message))
}
