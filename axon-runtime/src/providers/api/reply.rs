//! A reply as it is put together, in no provider's format.

use serde_json::Value as Json;

use crate::model::{ModelFault, ModelRequest, Stop, TextEvent, ToolCall, Usage};
use crate::providers::failure::Failure;

/// What begins the id that we give to a call that came without one.
pub(super) const OWN_ID: &str = "axon_";

pub(in crate::providers) struct Reply<'a> {
    pub request: &'a ModelRequest,
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The pieces of the turn that the provider wants back with the results of tools.
    pub turn: Vec<Json>,
    /// The stream's own number for each piece or call that it has begun.
    pub begun: Vec<u64>,
    /// Why it stopped, once it has said.
    pub stop: Option<Stop>,
    /// The provider's words for a refusal.
    pub refusal: String,
    /// Whether the stream's last event has come.
    pub closed: bool,
    pub continuation: Option<String>,
    /// The bytes kept, which are limited.
    pub size: usize,
    /// Of the latest request.
    pub usage: Usage,
    earlier_usage: Usage,
}

impl<'a> Reply<'a> {
    pub fn new(request: &'a ModelRequest) -> Self {
        Self {
            request,
            text: String::new(),
            calls: Vec::new(),
            turn: Vec::new(),
            begun: Vec::new(),
            stop: None,
            refusal: String::new(),
            closed: false,
            continuation: None,
            size: 0,
            usage: Usage::default(),
            earlier_usage: Usage::default(),
        }
    }

    pub fn push_text(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        self.size += text.len();
        self.text.push_str(text);
        if let Some(sink) = &self.request.on_text {
            sink.send(TextEvent::Delta(text));
        }
    }

    pub fn withdraw_text(&mut self) {
        if let Some(sink) = self.request.on_text.as_ref().filter(|_| !self.text.is_empty()) {
            sink.send(TextEvent::Reset);
        }
        self.text.clear();
    }

    /// A new block of text begins. Under a schema, only the last block is the answer.
    pub fn begin_text(&mut self) {
        if self.request.output_schema.is_some() {
            self.withdraw_text();
        }
    }

    pub fn push_call(&mut self, id: &str, name: &str, arguments: String) {
        let id = match id {
            "" => format!("{OWN_ID}{}_{}", self.request.messages.len(), self.calls.len()),
            id => id.to_owned(),
        };
        self.size += size_of::<ToolCall>() + id.len() + name.len() + arguments.len();
        self.calls.push(ToolCall { id, name: name.to_owned(), arguments });
    }

    /// Ends the reply, with the provider's reason in place of any text.
    pub fn refuse(&mut self, why: String) -> Stop {
        self.withdraw_text();
        self.text = why;
        Stop::Refused
    }

    /// Judges the reply, now that nothing more will come.
    pub fn outcome(&mut self) -> Result<Stop, Failure> {
        let unfinished = |why| Err(Failure::transient(ModelFault::BadResponse, why));
        match self.stop {
            None => unfinished("the reply ended before the model had finished"),
            Some(stop) if stop == Stop::Refused || !self.refusal.is_empty() => {
                let why = std::mem::take(&mut self.refusal);
                Ok(self.refuse(why))
            }
            Some(Stop::Finished) if self.calls.is_empty() && self.text.trim_start().is_empty() => {
                unfinished("the reply was empty")
            }
            Some(stop) => Ok(stop),
        }
    }

    /// Forgets all but what was spent.
    pub fn restart(&mut self) {
        self.withdraw_text();
        *self = Self { earlier_usage: self.total_usage(), ..Self::new(self.request) };
    }

    /// Makes ready for a request that goes on with the same reply.
    pub fn carry_on(&mut self) {
        self.earlier_usage += std::mem::take(&mut self.usage);
        (self.stop, self.closed) = (None, false);
    }

    pub fn total_usage(&self) -> Usage {
        let mut total = self.earlier_usage;
        total += self.usage;
        total
    }
}

/// Adds to a string in an object, which may not have it yet.
pub(super) fn append(object: &mut Json, name: &str, more: &str) {
    if let Some(object) = object.as_object_mut() {
        match object.entry(name).or_insert(Json::Null) {
            Json::String(text) => text.push_str(more),
            other => *other = more.into(),
        }
    }
}
