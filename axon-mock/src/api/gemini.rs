//! Google's `generateContent` API.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::rules::{self, list, members, require, word};
use super::{Checked, Format, Kind, SIGNATURE, THOUGHT, fragments};
use crate::reply::Ending;
use crate::{Reply, Request};

pub struct Gemini;

impl Format for Gemini {
    fn schema_pointer(&self) -> &'static str {
        "/generationConfig/responseJsonSchema"
    }

    fn check(&self, request: &Request) -> Checked {
        let (body, config) = (&request.body, &request.body["generationConfig"]);
        let method = if request.streams() { "streamGenerateContent" } else { "generateContent" };
        rules::path(request, &format!("/v1beta/models/{}:{method}", request.model()))?;
        require(!request.streams() || request.path.ends_with("alt=sse"), "only SSE is mocked")?;
        members(
            body,
            "contents! systemInstruction generationConfig tools toolConfig continuationToken",
        )?;
        members(
            config,
            "responseMimeType responseJsonSchema maxOutputTokens temperature seed thinkingConfig",
        )?;
        members(&config["thinkingConfig"], "thinkingLevel includeThoughts")?;
        let newest = request.model().starts_with("gemini-4");
        let levels = if newest { "LOW MEDIUM HIGH XHIGH" } else { "LOW MEDIUM HIGH" };
        word(&config["thinkingConfig"], "thinkingLevel", levels)?;
        word(&body["toolConfig"]["functionCallingConfig"], "mode", "AUTO ANY NONE")?;
        if let Some(schema) = request.schema() {
            require(
                config["responseMimeType"] == "application/json",
                "a schema needs a MIME type",
            )?;
            rules::keywords(schema, "title format minimum maximum minItems maxItems")?;
            rules::no_recursion(schema)?;
        }
        for tool in list(&body["tools"]).iter().flat_map(|tool| list(&tool["functionDeclarations"]))
        {
            members(tool, "name! description parametersJsonSchema")?;
            rules::tool(tool, "parametersJsonSchema")?;
        }
        let contents = list(&body["contents"]);
        let ends_with_user = contents.last().is_some_and(|last| last["role"] == "user");
        require(ends_with_user, "Requests ending with a model turn are not supported.")?;
        let parts = |at: usize| contents.get(at).map_or(&[][..], |content| list(&content["parts"]));
        for (at, content) in contents.iter().enumerate() {
            members(content, "role! parts!")?;
            word(content, "role", "user model")?;
            require(!parts(at).is_empty(), "contents.parts must not be empty.")?;
            parts(at).iter().try_for_each(check_part)?;
            let names = |at, kind: &'static str| {
                parts(at).iter().filter_map(move |part| part.get(kind)?.get("name"))
            };
            rules::answered(names(at, "functionCall"), names(at + 1, "functionResponse"))?;
            if let Some(first) = parts(at).iter().find(|part| part.get("functionCall").is_some()) {
                let signatures = [SIGNATURE, "skip_thought_signature_validator"];
                let signed = signatures.iter().any(|known| first["thoughtSignature"] == *known);
                require(signed, "Function call is missing a thought_signature.")?;
            }
        }
        Ok(())
    }

    fn whole(&self, _request: &Request, reply: &Reply) -> Json {
        finished(parts(reply, vec![reply.text.clone()]), reply)
    }

    fn events(&self, _request: &Request, reply: &Reply) -> (Vec<Json>, Vec<Json>) {
        let event = |part| {
            json!({
                "candidates": [{ "content": { "role": "model", "parts": [part] } }],
                "usageMetadata": { "promptTokenCount": reply.tokens.input },
            })
        };
        let events = parts(reply, fragments(&reply.text)).into_iter().map(event).collect();
        (events, vec![finished(vec![json!({ "text": "" })], reply)])
    }

    fn error(&self, kind: Kind, message: &str) -> (u16, Json) {
        let (code, status, message) = match kind {
            Kind::Invalid | Kind::BadKey => (400, "INVALID_ARGUMENT", message),
            Kind::TooLong => {
                (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum.")
            }
            Kind::NotFound => (404, "NOT_FOUND", message),
            Kind::RateLimited | Kind::OutOfCredit => (429, "RESOURCE_EXHAUSTED", message),
            Kind::Internal => (500, "INTERNAL", message),
            Kind::Overloaded => (503, "UNAVAILABLE", message),
        };
        let details = match kind {
            Kind::BadKey => json!([{ "reason": "API_KEY_INVALID" }]),
            Kind::OutOfCredit => {
                json!([{ "violations": [{ "quotaId": "GenerateRequestsPerDayPerProject" }] }])
            }
            _ => json!([]),
        };
        let error =
            json!({ "code": code, "status": status, "message": message, "details": details });
        (code, json!({ "error": error }))
    }
}

pub fn retry_info(wait: Duration) -> Json {
    let delay = format!("{}s", wait.as_secs_f64());
    json!([{ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay }])
}

fn parts(reply: &Reply, texts: Vec<String>) -> Vec<Json> {
    let mut parts = vec![json!({ "text": THOUGHT, "thought": true })];
    if reply.ending != Ending::Refused {
        parts.extend(texts.into_iter().map(|text| json!({ "text": text })));
    }
    for (at, (name, arguments)) in reply.calls.iter().enumerate() {
        let mut part = json!({ "functionCall": { "name": name, "args": arguments } });
        if at == 0 {
            part["thoughtSignature"] = SIGNATURE.into();
        }
        parts.push(part);
    }
    parts
}

fn finished(parts: Vec<Json>, reply: &Reply) -> Json {
    let content = json!({ "role": "model", "parts": parts });
    let thoughts = reply.tokens.output / 2;
    json!({
        "candidates": [match reply.ending {
            Ending::Finished => json!({ "content": content, "finishReason": "STOP" }),
            Ending::CutOff => json!({ "content": content, "finishReason": "MAX_TOKENS" }),
            Ending::Refused => json!({ "finishReason": "SAFETY", "finishMessage": reply.text }),
        }],
        "usageMetadata": {
            "promptTokenCount": reply.tokens.input,
            "cachedContentTokenCount": reply.tokens.cached,
            "candidatesTokenCount": reply.tokens.output - thoughts,
            "thoughtsTokenCount": thoughts,
        },
    })
}

fn check_part(part: &Json) -> Checked {
    members(part, "text thought thoughtSignature inlineData functionCall functionResponse")?;
    let blank = part["text"] == "" && part.get("thoughtSignature").is_none();
    require(!blank, "a part must have one initialized field")?;
    members(&part["functionCall"], "id name! args")?;
    members(&part["functionResponse"], "id name! response!")?;
    members(&part["inlineData"], "mimeType! data!")?;
    part.get("inlineData").map_or(Ok(()), |file| rules::base64(file["data"].as_str()))
}
