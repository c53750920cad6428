//! What is stored and served. The JSON names are Axion's. Times are in milliseconds since 1970.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::Belief;

/// What a confidence is multiplied by for each later call in its session.
const DECAY: f64 = 0.9;

pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as i64)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    OpenAi,
    Anthropic,
}

impl Vendor {
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
        }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    /// With those that were read from, or written to, a cache.
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub total_tokens: u64,
}

impl Usage {
    pub fn plus(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens.saturating_add(other.prompt_tokens),
            completion_tokens: self.completion_tokens.saturating_add(other.completion_tokens),
            total_tokens: self.total_tokens.saturating_add(other.total_tokens),
        }
    }
}

/// A session's totals, which retention leaves alone.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: String,
    pub created_at: i64,
    pub updated_at: i64,
    pub model_name: Option<String>,
    pub provider: Vendor,
    pub session_name: String,
    #[serde(rename = "messageCount")]
    pub calls: u32,
    pub token_usage: Usage,
    /// How many of the first calls no longer have their batch.
    pub evicted_calls: u32,
}

/// What one call said and did.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    /// Its number in the session, from 1.
    pub call: u32,
    pub beliefs: Vec<SessionBelief>,
    /// Stored apart, and empty unless an export asks for it.
    pub raw_text: String,
    pub timestamp: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_name: Option<String>,
    pub provider: Vendor,
    pub message_count: usize,
    pub inbound_message_count: usize,
    pub redactions: usize,
    pub actions: Vec<Action>,
}

impl Batch {
    /// Its beliefs, weaker for each call that the session has made since.
    pub fn decayed(&self, session: &Session) -> impl Iterator<Item = SessionBelief> {
        let factor = DECAY.powf(session.calls.saturating_sub(self.call).into());
        self.beliefs.iter().cloned().map(move |mut belief| {
            belief.found.confidence *= factor;
            belief
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionBelief {
    pub id: String,
    pub session_id: String,
    #[serde(flatten)]
    pub found: Belief,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action_taken: Option<String>,
    pub timestamp: i64,
    /// Always empty: the wire format has the key, and a webhook leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw_text: Option<String>,
}

/// A call of a tool.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    pub id: String,
    pub name: String,
    pub provider: Vendor,
    pub source: ActionSource,
    pub argument_fingerprint: String,
    pub argument_fingerprint_source: FingerprintSource,
    pub argument_bytes: usize,
    pub source_class: SourceClass,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments_redacted: Option<String>,
    /// The intention or plan that led to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub belief_id: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionSource {
    ToolCalls,
    ToolUse,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FingerprintSource {
    Canonical,
    Raw,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceClass {
    ToolObserved,
}
