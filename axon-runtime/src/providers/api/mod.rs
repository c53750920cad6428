//! Each provider's mapping: how it wants a request written, and how to read its reply.

#[macro_use]
mod body;

mod anthropic;
mod compat;
mod gemini;
mod ollama;
mod openai;
mod outgoing;
mod reply;

pub(super) use anthropic::Anthropic;
pub(super) use body::Body;
pub(super) use compat::Compat;
pub(super) use gemini::Gemini;
pub(super) use ollama::Ollama;
pub(super) use openai::OpenAi;
pub(super) use outgoing::{Outgoing, SEED};
pub(super) use reply::Reply;
use serde_json::Value as Json;

use super::failure::Failure;
use crate::model::ModelRequest;

/// A wire format.
pub(super) trait Api: Sync {
    /// Where requests go, below the base URL.
    fn path(&self, model: &str, stream: bool) -> String;

    /// Whether to stream even though nobody is watching.
    fn must_stream(&self, _request: &ModelRequest) -> bool {
        false
    }

    fn streams(&self, request: &ModelRequest) -> bool {
        request.on_text.is_some() || self.must_stream(request)
    }

    fn write<'a>(&self, out: &mut Outgoing<'a, '_>) -> Result<Body<'a>, Failure>;

    /// Reads one event of a stream.
    fn read_event(&self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure>;

    /// Reads a reply that came all at once. For most, that is a stream of one event.
    fn read_whole(&self, body: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        self.read_event(body, reply)
    }
}

/// Parses an event or a whole reply, either of which may be an error despite its status.
fn parse(data: &str) -> Result<Json, Failure> {
    let json: Json = serde_json::from_str(data)?;
    match &json["error"] {
        _ if !json.is_object() => Err(Failure::garbled("it is not a JSON object")),
        Json::Null => Ok(json),
        error => Err(Failure::from_error(error)),
    }
}

/// A string, or nothing.
fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// A count, or 0.
fn count(json: &Json) -> u64 {
    json.as_u64().unwrap_or_default()
}

/// Moves out the items of the list at a JSON pointer, if there is one.
fn take_list(json: &mut Json, pointer: &str) -> Vec<Json> {
    json.pointer_mut(pointer).and_then(Json::as_array_mut).map(std::mem::take).unwrap_or_default()
}
