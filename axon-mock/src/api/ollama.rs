//! Ollama's own API.

use serde_json::{Value as Json, json};

use super::rules::{self, list, members, require, word};
use super::{Checked, Format, Kind, Rejection, THOUGHT, fragments};
use crate::reply::Ending;
use crate::{Reply, Request};

const CONTEXT: u64 = 32_768;
const TOO_LONG: &str = "the input length exceeds the context length";

pub struct Ollama;

impl Format for Ollama {
    fn schema_pointer(&self) -> &'static str {
        "/format"
    }

    fn look_up(&self, request: &Request) -> Option<(u16, Json)> {
        let shown = |capability| {
            let info = json!({ "general.architecture": "llama", "llama.context_length": CONTEXT });
            (200, json!({ "capabilities": [capability], "model_info": info }))
        };
        Some(match (request.path.as_str(), request.model()) {
            ("/api/tags", _) => {
                (200, json!({ "models": [{ "name": "embedder" }, { "name": "mock" }] }))
            }
            ("/api/show", "embedder") => shown("embedding"),
            ("/api/show", "missing") => self.error(Kind::NotFound, "model 'missing' not found"),
            ("/api/show", _) => shown("completion"),
            _ => return None,
        })
    }

    fn check(&self, request: &Request) -> Checked {
        let body = &request.body;
        rules::path(request, "/api/chat")?;
        members(
            body,
            "model! messages! stream format tools think options keep_alive truncate shift",
        )?;
        members(&body["options"], "num_ctx num_predict temperature seed")?;
        word(body, "think", "low medium high max")?;
        let thinks = request.model() != "plain" || body.get("think").is_none();
        require(thinks, "\"plain\" does not support thinking")?;
        list(&body["tools"])
            .iter()
            .try_for_each(|tool| rules::tool(&tool["function"], "parameters"))?;
        for message in list(&body["messages"]) {
            members(message, "role! content images tool_calls tool_name thinking")?;
            require(!message["content"].is_array(), "cannot unmarshal array into content")?;
            list(&message["images"]).iter().try_for_each(|image| rules::base64(image.as_str()))?;
            for call in list(&message["tool_calls"]) {
                require(call["function"]["arguments"].is_object(), "cannot unmarshal arguments")?;
            }
        }
        // Unless told otherwise, it cuts the prompt and says nothing.
        let window = body["options"]["num_ctx"].as_u64().unwrap_or(4096).min(CONTEXT);
        if body["truncate"] == false && request.text().len() as u64 / 4 > window {
            return Err(Rejection { kind: Kind::TooLong, message: TOO_LONG.into() });
        }
        Ok(())
    }

    fn whole(&self, request: &Request, reply: &Reply) -> Json {
        let mut message =
            json!({ "role": "assistant", "content": reply.text, "thinking": THOUGHT });
        if !reply.calls.is_empty() {
            message["tool_calls"] = (reply.calls.iter())
                .map(|(name, arguments)| json!({ "function": { "name": name, "arguments": arguments } }))
                .collect();
        }
        json!({
            "model": request.model(), "message": message, "done": true,
            "done_reason": if reply.ending == Ending::CutOff { "length" } else { "stop" },
            "prompt_eval_count": reply.tokens.input, "eval_count": reply.tokens.output,
        })
    }

    fn events(&self, request: &Request, reply: &Reply) -> (Vec<Json>, Vec<Json>) {
        let mut last = self.whole(request, reply);
        let message = std::mem::replace(&mut last["message"], json!({ "content": "" }));
        let mut messages = vec![json!({ "content": "", "thinking": THOUGHT })];
        messages
            .extend(fragments(&reply.text).into_iter().map(|piece| json!({ "content": piece })));
        let calls = list(&message["tool_calls"]).iter();
        messages.extend(calls.map(|call| json!({ "content": "", "tool_calls": [call] })));
        let line = |message| json!({ "model": request.model(), "message": message, "done": false });
        (messages.into_iter().map(line).collect(), vec![last])
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Json) {
        let status = match kind {
            Kind::Invalid | Kind::TooLong => 400,
            Kind::BadKey => 401,
            Kind::OutOfCredit => 402,
            Kind::NotFound => 404,
            Kind::RateLimited => 429,
            Kind::Internal => 500,
            Kind::Overloaded => 503,
        };
        (status, json!({ "error": if kind == Kind::TooLong { TOO_LONG } else { message } }))
    }
}
