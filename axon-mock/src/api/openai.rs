//! OpenAI's Responses API.

use serde_json::{Value as Json, json};

use super::rules::{self, list, members, require, word};
use super::{Checked, Format, Kind, SIGNATURE, THOUGHT, calls, fragments};
use crate::reply::Ending;
use crate::{Reply, Request};

pub struct OpenAi;

impl Format for OpenAi {
    fn schema_pointer(&self) -> &'static str {
        "/text/format/schema"
    }

    fn check(&self, request: &Request) -> Checked {
        let body = &request.body;
        rules::path(request, "/v1/responses")?;
        members(
            body,
            "model! input! instructions store stream text tools tool_choice max_output_tokens \
             temperature reasoning include prompt_cache_key prompt_cache_options",
        )?;
        let unsupported = |name: &str| {
            let message =
                format!("Unsupported parameter: '{name}' is not supported with this model.");
            require(body.pointer(&format!("/{}", name.replace('.', "/"))).is_none(), message)
        };
        let model = request.model();
        unsupported(if model.starts_with("gpt-4") { "reasoning.effort" } else { "temperature" })?;
        let efforts =
            if model.ends_with("luna") { "low medium high" } else { "low medium high xhigh max" };
        word(&body["reasoning"], "effort", efforts)?;
        let enough = body["max_output_tokens"].as_u64().is_none_or(|most| most >= 16);
        require(enough, "Invalid 'max_output_tokens': integer below minimum value.")?;
        members(&body["text"]["format"], "type! name! schema! strict")?;
        rules::openai_format(&body["text"]["format"])?;
        word(body, "tool_choice", "auto none required")?;
        for tool in list(&body["tools"]) {
            members(tool, "type! name! parameters! strict! description")?;
            rules::tool(tool, "parameters")?;
        }
        let input = list(&body["input"]);
        let of_type = |kind: &'static str| input.iter().filter(move |item| item["type"] == kind);
        let ids = |kind| of_type(kind).map(|item| &item["call_id"]);
        rules::answered(ids("function_call"), ids("function_call_output"))?;
        let ours =
            ids("function_call").any(|id| id.as_str().is_some_and(|id| id.starts_with("call_")));
        let reasoned = of_type("reasoning").next().is_some();
        require(reasoned || !ours, "A 'function_call' was provided without its 'reasoning' item.")?;
        input.iter().try_for_each(check_item)
    }

    fn whole(&self, request: &Request, reply: &Reply) -> Json {
        let text = |text: &str| json!({ "type": "output_text", "text": text, "annotations": [] });
        let message = |phase, part| {
            json!({
                "type": "message", "id": format!("msg_{phase}"), "role": "assistant",
                "status": "completed", "phase": phase, "content": [part],
            })
        };
        let mut output = vec![
            json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE }),
            message("commentary", text(THOUGHT)),
        ];
        if reply.ending == Ending::Refused {
            output
                .push(message("final_answer", json!({ "type": "refusal", "refusal": reply.text })));
        } else if reply.calls.is_empty() {
            output.push(message("final_answer", text(&reply.text)));
        }
        output.extend(calls(request, reply).map(|(id, name, arguments)| {
            json!({
                "type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name,
                "arguments": arguments.to_string(),
            })
        }));
        let cut_off = reply.ending == Ending::CutOff;
        json!({
            "id": "resp_1", "object": "response", "model": request.model(), "error": null,
            "status": if cut_off { "incomplete" } else { "completed" },
            "incomplete_details": cut_off.then(|| json!({ "reason": "max_output_tokens" })),
            "output": output,
            "text": request.body["text"],
            "usage": {
                "input_tokens": reply.tokens.input,
                "input_tokens_details": { "cached_tokens": reply.tokens.cached, "cache_write_tokens": 0 },
                "output_tokens": reply.tokens.output,
            },
        })
    }

    fn events(&self, request: &Request, reply: &Reply) -> (Vec<Json>, Vec<Json>) {
        let response = self.whole(request, reply);
        let begun = json!({ "status": "in_progress", "output": [], "usage": null, "error": null });
        let mut events = vec![json!({ "type": "response.created", "response": begun })];
        for (index, item) in list(&response["output"]).iter().enumerate() {
            let event = |kind: &str, name: &str, value: Json| json!({ "type": format!("response.{kind}"), "output_index": index, name: value });
            let start = json!({ "type": item["type"], "id": item["id"], "phase": item["phase"] });
            events.push(event("output_item.added", "item", start));
            let part = &item["content"][0];
            let streamed = [
                ("output_text.delta", &part["text"]),
                ("refusal.delta", &part["refusal"]),
                ("function_call_arguments.delta", &item["arguments"]),
            ];
            for (kind, text) in streamed {
                let pieces = fragments(text.as_str().unwrap_or_default());
                events.extend(pieces.into_iter().map(|piece| event(kind, "delta", piece.into())));
            }
            events.push(event("output_item.done", "item", item.clone()));
        }
        let kind = format!("response.{}", response["status"].as_str().unwrap_or_default());
        (events, vec![json!({ "type": kind, "response": response })])
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Json) {
        let invalid = "invalid_request_error";
        let (status, name, code) = match kind {
            Kind::Invalid => (400, invalid, None),
            Kind::TooLong => (400, invalid, Some("context_length_exceeded")),
            Kind::BadKey => (401, invalid, Some("invalid_api_key")),
            Kind::NotFound => (404, invalid, None),
            Kind::RateLimited => (429, "requests", Some("rate_limit_exceeded")),
            Kind::OutOfCredit => (429, "insufficient_quota", Some("credit_balance_exhausted")),
            Kind::Internal => (500, "server_error", None),
            Kind::Overloaded => (503, "server_error", Some("server_is_overloaded")),
        };
        let message =
            if kind == Kind::TooLong { "Your input is too long for this model." } else { message };
        (
            status,
            json!({ "error": { "type": name, "code": code, "message": message, "param": null } }),
        )
    }
}

fn check_item(item: &Json) -> Checked {
    match item["type"].as_str().unwrap_or("message") {
        "reasoning" => require(
            item["encrypted_content"] == SIGNATURE,
            "Items are not persisted when `store` is false.",
        ),
        "function_call" => {
            members(item, "type id call_id! name! arguments! status")?;
            require(item["arguments"].is_string(), "arguments: expected a string")
        }
        "function_call_output" => members(item, "type call_id! output!"),
        "message" => {
            members(item, "type id role! content! status phase")?;
            word(item, "role", "user assistant system developer")?;
            list(&item["content"])
                .iter()
                .try_for_each(|part| check_part(part, item["role"] == "assistant"))
        }
        other => require(false, format!("Invalid value: '{other}'")),
    }
}

fn check_part(part: &Json, from_assistant: bool) -> Checked {
    match (part["type"].as_str().unwrap_or_default(), from_assistant) {
        ("output_text" | "refusal", true) => Ok(()),
        ("input_text", false) => members(part, "type text! prompt_cache_breakpoint"),
        ("input_image", false) => {
            members(part, "type image_url! detail! prompt_cache_breakpoint")?;
            rules::data_url(&part["image_url"])
        }
        ("input_file", false) => {
            members(part, "type filename! file_data! prompt_cache_breakpoint")?;
            rules::data_url(&part["file_data"])
        }
        (other, _) => require(false, format!("Invalid value: '{other}'")),
    }
}
