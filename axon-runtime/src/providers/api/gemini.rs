//! Google's `generateContent` API.

use serde_json::Value as Json;

use super::outgoing::{Block, Takes, arguments};
use super::reply::OWN_ID;
use super::{Api, Body, Outgoing, Reply, count, parse, take_list, text};
use crate::model::{ModelFault, Role, Stop};
use crate::providers::dialect::Dialect;
use crate::providers::failure::Failure;

/// What Google takes in place of the signature of a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub(in crate::providers) struct Gemini;

impl Dialect for Gemini {
    // It takes recursion only through fields that are not required.
    const RECURSION: bool = false;
}

impl Api for Gemini {
    fn path(&self, model: &str, stream: bool) -> String {
        let model = model.strip_prefix("models/").unwrap_or(model);
        // A name must not lead to another part of the server.
        let model = model.replace('%', "%25").replace(['/', '\\'], "%2F").replace('?', "%3F");
        let method = if stream { "streamGenerateContent?alt=sse" } else { "generateContent" };
        format!("v1beta/models/{model}:{method}")
    }

    fn write<'a>(&self, out: &mut Outgoing<'a, '_>) -> Result<Body<'a>, Failure> {
        let (mut system, mut contents) = (Body::Absent, Vec::new());
        for turn in out.turns(Takes { cache_marks: false, pdf: true })? {
            let parts: Body<'a> = match turn.echo {
                Some(echo) => echo.iter().map(Body::from).collect(),
                None => turn.blocks.into_iter().map(|(block, _)| write_block(block)).collect(),
            };
            match turn.role {
                Role::System => system = object! { "parts": parts },
                Role::User => contents.push(object! { "role": "user", "parts": parts }),
                Role::Assistant => contents.push(object! { "role": "model", "parts": parts }),
            }
        }
        let schema = out.schema::<Self>();
        let level = out.effort(["LOW", "MEDIUM", "HIGH", "XHIGH"]);
        let generation = object! {
            "responseMimeType": schema.is_some().then_some("application/json"),
            "responseJsonSchema": schema,
            "maxOutputTokens": out.request.max_tokens,
            "temperature": out.temperature(),
            "seed": out.seed(),
            "thinkingConfig": object! { "thinkingLevel": level }.unless_empty(),
        };
        let tools: Vec<_> = out.tools("parametersJsonSchema").collect();
        let no_calls = || object! { "functionCallingConfig": object! { "mode": "NONE" } };
        Ok(object! {
            "systemInstruction": system,
            "contents": contents,
            "generationConfig": generation.unless_empty(),
            "tools": (!tools.is_empty()).then(|| vec![object! { "functionDeclarations": tools }]),
            "toolConfig": out.forbids_tools().then(no_calls),
            "continuationToken": out.continuation,
        })
    }

    fn read_event(&self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        let mut response = parse(data)?;
        if let Some(usage) = response.get("usageMetadata") {
            reply.usage.input_tokens = count(&usage["promptTokenCount"]);
            reply.usage.cached_tokens = count(&usage["cachedContentTokenCount"]);
            let thoughts = count(&usage["thoughtsTokenCount"]);
            reply.usage.output_tokens =
                count(&usage["candidatesTokenCount"]).saturating_add(thoughts);
        }
        for part in take_list(&mut response, "/candidates/0/content/parts") {
            read_part(part, reply);
        }
        let candidate = &response["candidates"][0];
        let blocked = response["promptFeedback"]["blockReason"].as_str();
        let reason = blocked.unwrap_or(text(&candidate["finishReason"]));
        reply.stop = Some(match reason {
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(()),
            "STOP" => Stop::Finished,
            "MAX_TOKENS" => Stop::CutOff,
            "CONTINUATION" => {
                reply.continuation = candidate["continuationToken"].as_str().map(str::to_owned);
                Stop::CutOff
            }
            "MISSING_THOUGHT_SIGNATURE" => {
                let message = "a call of a tool was sent back without its signature";
                return Err(Failure::lasting(ModelFault::BadRequest, message));
            }
            _ if blocked.is_some() || is_refusal(reason) => {
                reply.refusal =
                    format!("{reason} {}", text(&candidate["finishMessage"])).trim().to_owned();
                Stop::Refused
            }
            other => return Err(Failure::stopped(other)),
        });
        Ok(())
    }
}

fn is_refusal(reason: &str) -> bool {
    let refusals = [
        "SAFETY",
        "RECITATION",
        "LANGUAGE",
        "BLOCKLIST",
        "PROHIBITED_CONTENT",
        "SPII",
        "ESCALATION",
        "PUP_LIMITED_DISABLED",
        "MODEL_ARMOR",
    ];
    refusals.contains(&reason.trim_start_matches("IMAGE_"))
}

fn write_block(block: Block<'_>) -> Body<'_> {
    let file = |media_type, bytes| {
        object! { "inlineData": object! { "mimeType": media_type, "data": Body::Base64(None, bytes) } }
    };
    let given = |id| Some(id).filter(|id: &&String| !id.starts_with(OWN_ID));
    match block {
        Block::Text(text) => object! { "text": text },
        Block::Image(image) => file(image.media_type, &image.bytes),
        Block::Pdf { bytes, .. } => file("application/pdf", bytes),
        Block::Call(call) => {
            let call =
                object! { "id": given(&call.id), "name": &call.name, "args": arguments(call) };
            object! { "functionCall": call, "thoughtSignature": NO_SIGNATURE }
        }
        Block::Result(result) => {
            let response =
                object! {}.with(if result.is_error { "error" } else { "output" }, &result.content);
            let result =
                object! { "id": given(&result.id), "name": &result.name, "response": response };
            object! { "functionResponse": result }
        }
    }
}

fn read_part(part: Json, reply: &mut Reply<'_>) {
    if let Some(call) = part.get("functionCall") {
        let arguments = call.get("args").map_or("{}".to_owned(), Json::to_string);
        reply.push_call(text(&call["id"]), text(&call["name"]), arguments);
    } else if part["thought"] != true {
        reply.push_text(text(&part["text"]));
    }
    // An empty text matters only as the carrier of a signature.
    let says_something = part["text"] != "" || part.get("thoughtSignature").is_some();
    if says_something && !reply.request.tools.is_empty() {
        reply.size += part.to_string().len();
        reply.turn.push(part);
    }
}
