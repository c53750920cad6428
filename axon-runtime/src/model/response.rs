//! What a model sends back.

use std::borrow::Cow;
use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{Echo, ToolCall};

/// The most bytes in a reply, unless the executor has another limit.
pub const MAX_REPLY_BYTES: usize = 16 << 20;

/// A model's reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelResponse {
    /// Its text, without any thinking.
    pub content: String,
    /// The reply as data, from a client that has parsed it already. It is read in place of `content`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured: Option<serde_json::Value>,
    /// Tools that the model wants called.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The client's own confidence figure, which counts if the reply reports none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// Why the model stopped.
    pub stop: Stop,
    /// The tokens spent, on tries that the client repeated too.
    pub usage: Usage,
    /// The model that answered, as `provider/model`; empty for the client's name.
    pub model: String,
    /// The seed that the reply was sampled with, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The turn as the provider sent it, if it must go back that way with tool results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Option<Echo>,
    /// Things for the caller to know, such as a setting that was left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Whether it came from a file, and not from a model.
    #[serde(skip)]
    pub stored: bool,
}

impl ModelResponse {
    /// What it says: its data as JSON if it has any, and else its text.
    pub(crate) fn said(&self) -> Cow<'_, str> {
        self.structured
            .as_ref()
            .map_or(Cow::Borrowed(&self.content), |data| data.to_string().into())
    }

    /// A finished reply of this text.
    pub fn text(content: impl Into<String>) -> Self {
        Self { content: content.into(), ..Self::default() }
    }
}

/// Why a model stopped.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// It finished its answer, or its calls of tools.
    #[default]
    Finished,
    /// It ran out of tokens.
    CutOff,
    /// The provider refused or filtered the request; `content` says why, if it said.
    Refused,
}

/// Tokens and calls spent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Tokens of prompts, cached ones included.
    pub input_tokens: u64,
    /// Those of them that came from a cache.
    pub cached_tokens: u64,
    /// Tokens of replies, thinking included.
    pub output_tokens: u64,
    /// Model calls. The executor counts them; a client leaves this 0.
    pub calls: u64,
}

impl Usage {
    /// Input and output tokens together.
    pub fn total_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.calls = self.calls.saturating_add(more.calls);
    }
}

/// A call that gave no reply. Its text never holds a key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelError {
    /// The kind of fault.
    pub fault: ModelFault,
    /// What happened, and what to do about it.
    pub message: String,
    /// The tokens that were spent all the same.
    pub usage: Usage,
}

/// The kinds of failed call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelFault {
    /// The key is missing, wrong or not allowed.
    Unauthorized,
    /// The account has no credit or quota left.
    OutOfCredit,
    /// The provider still limited the rate after every retry.
    RateLimited,
    /// The provider or the network still failed after every retry.
    Unavailable,
    /// A connect, idle or total timeout passed.
    Timeout,
    /// The prompt is longer than the model's context.
    InputTooLong,
    /// The model cannot do what the request needs, such as read an image.
    Unsupported,
    /// The provider rejected the request, or does not know the model.
    BadRequest,
    /// What came back was no reply in the provider's format.
    BadResponse,
    /// The client is not set up to make the call.
    Setup,
}

impl ModelError {
    /// An error with no usage.
    pub fn new(fault: ModelFault, message: impl Into<String>) -> Self {
        Self { fault, message: message.into(), usage: Usage::default() }
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ModelError {}
