//! What the executor sends to a model.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use arcstr::Substr;
use axon_core::ir::{Effort, Str};
use axon_core::value::Media;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::MAX_REPLY_BYTES;

/// One call to a model. A clone is cheap: large text is shared.
#[derive(Debug, Clone, Default)]
pub struct ModelRequest {
    /// The flow that asks.
    pub flow: Str,
    /// The step that asks.
    pub step: Str,
    /// Why it asks.
    pub purpose: Purpose,
    /// The step's attempt, from 1.
    pub attempt: u32,
    /// The prompt. A system message, if there is one, is first; two messages in a row may have the
    /// same role; the last is never the assistant's.
    pub messages: Vec<Message>,
    /// The shape of the reply. The prompt describes it too.
    pub output_schema: Option<Arc<Schema>>,
    /// The texts that strings marked with [`QUOTE_KEYWORD`] must be part of.
    pub quotable: Vec<Substr>,
    /// Tools that the model may call.
    pub tools: Vec<Arc<ToolSpec>>,
    /// Whether the model must answer now: `tools` are then only there to explain earlier turns.
    pub tools_spent: bool,
    /// How hard to work. `Strict` asks for greedy decoding and a fixed seed, where they exist.
    pub effort: Option<Effort>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The most tokens in the reply.
    pub max_tokens: Option<u32>,
    /// The most bytes in the reply, if the executor allows more than [`MAX_REPLY_BYTES`].
    pub max_bytes: Option<usize>,
    /// Where the reply's text goes as it arrives. With none, the client need not stream.
    pub on_text: Option<TextSink>,
}

/// Why a step calls a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// For the step's answer.
    #[default]
    Answer,
    /// For a weave's list of which source backs what.
    Tally,
    /// To judge an answer by sentences.
    Judge,
}

/// One turn of a prompt.
#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    /// Whose turn it is.
    pub role: Role,
    /// Its content. Texts that follow each other are one text, joined with nothing between.
    pub parts: Vec<Part>,
}

/// Whose turn a message is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The program's standing instructions.
    System,
    /// The inputs, the question, and tool results.
    User,
    /// The model.
    Assistant,
}

/// A piece of a message.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    /// Text.
    Text(Substr),
    /// Other steps are likely to send all that comes before this point too.
    CacheBreak,
    /// A PDF or an image.
    Media {
        /// Its name.
        name: String,
        /// The file.
        media: Media,
        /// Whether the message also has its text, so that a model that cannot read it can do without.
        has_text: bool,
    },
    /// In an assistant's turn, a call of a tool.
    ToolCall(ToolCall),
    /// In a user's turn that holds nothing else, the answer to a call.
    ToolResult(ToolResult),
    /// In an assistant's turn, that turn as its provider sent it. That provider sends this back in
    /// place of the other parts; any other ignores it.
    Echo(Echo),
}

/// An assistant's turn as a provider sent it, signatures and all.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Echo {
    /// The model that sent it, as `provider/model`.
    pub model: String,
    /// The turn.
    pub turn: Json,
}

/// A model's call of a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// What the result refers to.
    pub id: String,
    /// The tool.
    pub name: String,
    /// The arguments as the model wrote them: JSON, unless it erred.
    pub arguments: String,
}

/// What a tool gave back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// The id of the call.
    pub id: String,
    /// The tool.
    pub name: String,
    /// The result, fenced as data, or the error.
    pub content: String,
    /// Whether the call failed.
    pub is_error: bool,
}

/// A tool, as a model sees it.
#[derive(Debug)]
pub struct ToolSpec {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// Its arguments: an object.
    pub parameters: Schema,
}

/// The keyword that is `true` on the schema of a string that must be a quote. A client that cannot
/// enforce it leaves it out.
pub const QUOTE_KEYWORD: &str = "x-axon-quote";

/// A JSON Schema with an object at its root, and what has been derived from it.
///
/// It is in no provider's dialect: a field may be left out of `required`, `T?` is an `anyOf` with
/// `{"type": "null"}`, and it may have bounds, maps, and recursion through `$defs`.
pub struct Schema {
    json: Json,
    derived: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Schema {
    /// Wraps a schema.
    pub fn new(json: Json) -> Self {
        Self { json, derived: Mutex::default() }
    }

    /// The schema.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// Something made from the schema, such as a provider's dialect of it: made once for each `T`.
    pub fn derived<T: Any + Send + Sync>(&self, derive: impl FnOnce(&Json) -> T) -> Arc<T> {
        let mut derived = self.derived.lock().unwrap_or_else(PoisonError::into_inner);
        let known = derived.iter().find_map(|known| Arc::clone(known).downcast().ok());
        known.unwrap_or_else(|| {
            let made = Arc::new(derive(&self.json));
            derived.push(made.clone());
            made
        })
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.json)
    }
}

/// News of a reply that is on its way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextEvent<'a> {
    /// More of its text.
    Delta(&'a str),
    /// The text so far is void: the request is being sent again.
    Reset,
}

/// Receives a reply's text as it arrives.
#[derive(Clone)]
pub struct TextSink(Arc<dyn Fn(TextEvent<'_>) + Send + Sync>);

impl TextSink {
    /// A sink that calls this function, which must not block.
    pub fn new(receive: impl Fn(TextEvent<'_>) + Send + Sync + 'static) -> Self {
        Self(Arc::new(receive))
    }

    /// Passes on an event.
    pub fn send(&self, event: TextEvent<'_>) {
        (self.0)(event);
    }
}

impl fmt::Debug for TextSink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TextSink")
    }
}

impl Message {
    /// A message of one text.
    pub fn new(role: Role, text: impl Into<Substr>) -> Self {
        Self { role, parts: vec![Part::Text(text.into())] }
    }

    /// Its text, tool results included.
    pub fn text(&self) -> String {
        self.texts().collect()
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        (self.parts.iter()).map(|part| match part {
            Part::Text(text) => text.as_str(),
            Part::ToolResult(result) => &result.content,
            _ => "",
        })
    }
}

impl ModelRequest {
    /// The most bytes that a client should read of the reply.
    pub fn reply_limit(&self) -> usize {
        self.max_bytes.unwrap_or_default().max(MAX_REPLY_BYTES)
    }

    /// How many bytes of text its messages hold.
    pub(crate) fn text_bytes(&self) -> u64 {
        self.messages.iter().flat_map(Message::texts).map(|text| text.len() as u64).sum()
    }

    /// The text of every message, with a blank line between them.
    pub fn text(&self) -> String {
        self.messages.iter().map(Message::text).collect::<Vec<_>>().join("\n\n")
    }
}
