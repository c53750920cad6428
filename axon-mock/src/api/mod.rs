//! The APIs. Each has its own rules and formats, taken from its vendor's SDK and reference.

mod anthropic;
mod compat;
mod gemini;
mod ollama;
mod openai;
mod rules;

use serde_json::Value as Json;

use crate::http::Response;
use crate::{Fault, Reply, Request};

/// The signature on every mock's thinking, which must come back with a call of a tool.
const SIGNATURE: &str = "c2lnbmVkIGJ5IHRoZSBtb2Nr";
/// What every mock thinks before it answers. It must never reach an answer.
const THOUGHT: &str = "Let me think.";

/// An API that can be mocked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    /// Anthropic's Messages.
    Anthropic,
    /// OpenAI's Responses.
    OpenAi,
    /// Google's `generateContent`.
    Gemini,
    /// Ollama's own. It has the model `mock`, with a context of 32,768 tokens of four bytes each.
    Ollama,
    /// Chat Completions. A model named `gpt-6…` is as strict as OpenAI's.
    Compat,
}

trait Format: Sync {
    fn schema_pointer(&self) -> &'static str;

    /// The status and body for a request that is not to a model.
    fn look_up(&self, _request: &Request) -> Option<(u16, Json)> {
        None
    }

    fn check(&self, request: &Request) -> Checked;

    fn whole(&self, request: &Request, reply: &Reply) -> Json;

    /// The events that carry the reply, and those that say it is finished.
    fn events(&self, request: &Request, reply: &Reply) -> (Vec<Json>, Vec<Json>);

    /// The status and body of an error.
    fn error(&self, kind: Kind, message: &str) -> (u16, Json);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Invalid,
    NotFound,
    BadKey,
    TooLong,
    RateLimited,
    OutOfCredit,
    Internal,
    Overloaded,
}

struct Rejection {
    kind: Kind,
    message: String,
}

type Checked = Result<(), Rejection>;

impl Api {
    /// Every API.
    pub const ALL: [Self; 5] =
        [Self::Anthropic, Self::OpenAi, Self::Gemini, Self::Ollama, Self::Compat];

    /// Its provider's name, as in `AXON_MODEL`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
            Self::Compat => "compat",
        }
    }

    fn format(self) -> &'static dyn Format {
        match self {
            Self::Anthropic => &anthropic::Anthropic,
            Self::OpenAi => &openai::OpenAi,
            Self::Gemini => &gemini::Gemini,
            Self::Ollama => &ollama::Ollama,
            Self::Compat => &compat::Compat,
        }
    }

    pub(crate) fn schema_pointer(self) -> &'static str {
        self.format().schema_pointer()
    }

    /// The response to a request that never reaches a model: a look-up, or one that is rejected.
    pub(crate) fn screen(self, request: &Request) -> Option<(Response, Option<String>)> {
        let format = self.format();
        let ((status, body), rejection) = match format.look_up(request) {
            Some(found) => (found, None),
            None => {
                let Rejection { kind, message } = self.check(request).err()?;
                (format.error(kind, &message), Some(message))
            }
        };
        Some((Response::json(status, Vec::new(), &body), rejection))
    }

    fn check(self, request: &Request) -> Checked {
        let keyless = matches!(self, Self::Ollama | Self::Compat);
        if request.key().map_or(!keyless, |key| key.starts_with("bad")) {
            // Real servers repeat the key too.
            let message =
                format!("Incorrect API key provided: {}", request.key().unwrap_or("none"));
            return Err(Rejection { kind: Kind::BadKey, message });
        }
        let is_json = request.header("content-type") == Some("application/json");
        rules::require(is_json && request.body.is_object(), "the body is not a JSON object")?;
        self.format().check(request)
    }

    pub(crate) fn response(self, request: &Request, reply: &Reply) -> Response {
        let format = self.format();
        let mut headers = Vec::new();
        let (kind, message) = match &reply.fault {
            Some(Fault::Raw { status, headers, body }) => {
                return Response::whole(*status, headers, body);
            }
            Some(Fault::Garbage) => {
                let headers = [("content-type".into(), "text/html".into())];
                return Response::whole(200, &headers, "<html><h1>Sign in to the network</h1>");
            }
            Some(Fault::RateLimited(_)) => (Kind::RateLimited, "Too many requests."),
            Some(Fault::OutOfCredit) => (Kind::OutOfCredit, "There is nothing left to spend."),
            Some(Fault::Internal) => (Kind::Internal, "Something went wrong."),
            Some(Fault::Overloaded) => (Kind::Overloaded, "Overloaded."),
            Some(Fault::TooLong) => (Kind::TooLong, ""),
            Some(Fault::Invalid(message)) => (Kind::Invalid, message.as_str()),
            _ => return self.success(request, reply),
        };
        let (status, mut body) = format.error(kind, message);
        match reply.fault {
            Some(Fault::RateLimited(Some(wait))) if self == Self::Gemini => {
                body["error"]["details"] = gemini::retry_info(wait);
            }
            Some(Fault::RateLimited(Some(wait))) => {
                headers.push(("retry-after".into(), wait.as_secs_f64().to_string()));
            }
            _ => {}
        }
        Response::json(status, headers, &body)
    }

    fn success(self, request: &Request, reply: &Reply) -> Response {
        let format = self.format();
        let overloaded = || format.error(Kind::Overloaded, "Overloaded.").1;
        if !request.streams() {
            let mut body = format.whole(request, reply);
            match reply.fault {
                Some(Fault::ErrorMidway) => body = overloaded(),
                Some(Fault::Unfinished) => forget_stop(&mut body),
                _ => {}
            }
            return Response::json(200, Vec::new(), &body);
        }
        let (mut events, ending) = format.events(request, reply);
        match reply.fault {
            Some(Fault::Unfinished) => {}
            Some(Fault::ErrorMidway) => {
                events.truncate(events.len().div_ceil(2));
                events.push(overloaded());
            }
            _ => events.extend(ending),
        }
        let framed =
            events.iter().map(|event| match (self, event["type"].as_str(), event.as_str()) {
                (Self::Ollama, ..) => format!("{event}\n"),
                (Self::Gemini, ..) => format!("data: {event}\r\n\r\n"),
                (_, Some(name), _) => format!("event: {name}\ndata: {event}\n\n"),
                (.., Some(marker)) => format!(": keep-alive\n\ndata: {marker}\n\n"),
                _ => format!("data: {event}\n\n"),
            });
        let kind = if self == Self::Ollama { "application/x-ndjson" } else { "text/event-stream" };
        Response::chunked(kind, framed)
    }
}

fn forget_stop(body: &mut Json) {
    let places = [
        "/stop_reason",
        "/status",
        "/candidates/0/finishReason",
        "/done",
        "/choices/0/finish_reason",
    ];
    for place in places {
        body.pointer_mut(place).map(Json::take);
    }
}

/// A text in pieces the size of a few tokens.
fn fragments(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(8).map(String::from_iter).collect()
}

/// Each call with an id that no other request's call has.
fn calls<'a>(
    request: &Request,
    reply: &'a Reply,
) -> impl Iterator<Item = (String, &'a str, &'a Json)> {
    let number = request.number;
    (reply.calls.iter().enumerate()).map(move |(at, (name, arguments))| {
        (format!("call_{number}_{at}"), name.as_str(), arguments)
    })
}
