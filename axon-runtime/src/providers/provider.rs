//! The providers, and where each is found.

use std::fmt;
use std::str::FromStr;

use super::api::{self, Api};
use crate::model::{ModelError, ModelFault};

/// A service that hosts models.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Provider {
    /// `anthropic`: the Messages API.
    Anthropic,
    /// `openai`: the Responses API.
    OpenAi,
    /// `gemini`: Google's `generateContent` API.
    Gemini,
    /// `ollama`: Ollama's own API.
    Ollama,
    /// `compat`: any server that speaks Chat Completions.
    Compat,
}

/// What a client needs to know of a provider.
pub(super) struct Facts {
    pub name: &'static str,
    pub api: &'static dyn Api,
    /// The first that is set holds the key.
    pub key_variables: &'static [&'static str],
    pub needs_key: bool,
    /// The header that carries the key, and what comes before the key in it.
    pub key_header: (&'static str, &'static str),
    pub fixed_headers: &'static [(&'static str, &'static str)],
    /// Variables that go with the environment's key, and the header that each fills.
    pub account_variables: &'static [(&'static str, &'static str)],
    pub url_variable: &'static str,
    pub default_url: Option<&'static str>,
    pub default_model: Option<&'static str>,
    pub max_concurrency: usize,
}

const COMPAT: Facts = Facts {
    name: "compat",
    api: &api::Compat,
    key_variables: &["OPENAI_API_KEY"],
    needs_key: false,
    key_header: ("authorization", "Bearer "),
    fixed_headers: &[],
    account_variables: &[],
    url_variable: "OPENAI_BASE_URL",
    default_url: None,
    default_model: None,
    max_concurrency: 128,
};

const ANTHROPIC: Facts = Facts {
    name: "anthropic",
    api: &api::Anthropic,
    key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    needs_key: true,
    fixed_headers: &[("anthropic-version", "2026-10-21")],
    url_variable: "ANTHROPIC_BASE_URL",
    default_url: Some("https://api.anthropic.com"),
    default_model: Some("claude-sonnet-5-6"),
    ..COMPAT
};

const OPENAI: Facts = Facts {
    name: "openai",
    api: &api::OpenAi,
    needs_key: true,
    account_variables: &[
        ("OPENAI_ORG_ID", "openai-organization"),
        ("OPENAI_PROJECT_ID", "openai-project"),
    ],
    default_url: Some("https://api.openai.com/v1"),
    default_model: Some("gpt-6.2-sol"),
    ..COMPAT
};

const GEMINI: Facts = Facts {
    name: "gemini",
    api: &api::Gemini,
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    needs_key: true,
    key_header: ("x-goog-api-key", ""),
    url_variable: "GOOGLE_GEMINI_BASE_URL",
    default_url: Some("https://generativelanguage.googleapis.com"),
    default_model: Some("gemini-3.8-flash"),
    ..COMPAT
};

const OLLAMA: Facts = Facts {
    name: "ollama",
    api: &api::Ollama,
    key_variables: &["OLLAMA_API_KEY"],
    url_variable: "OLLAMA_HOST",
    default_url: Some("http://127.0.0.1:11434"),
    // Ollama answers few requests at once; the rest would sit silent in its queue and time out.
    max_concurrency: 4,
    ..COMPAT
};

impl Provider {
    /// Every provider.
    pub const ALL: [Self; 5] =
        [Self::Anthropic, Self::OpenAi, Self::Gemini, Self::Ollama, Self::Compat];

    /// Its name, as it stands in `provider/model`.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The first of Anthropic, OpenAI and Gemini whose key is in the environment.
    pub fn with_key_in_env() -> Option<Self> {
        Self::with_key_in(&variable)
    }

    pub(super) fn with_key_in(environment: Environment<'_>) -> Option<Self> {
        (Self::ALL.into_iter())
            .find(|provider| provider.facts().needs_key && provider.key_in(environment).is_some())
    }

    pub(super) fn key_in(self, environment: Environment<'_>) -> Option<String> {
        self.facts().key_variables.iter().find_map(|name| environment(name))
    }

    pub(super) fn facts(self) -> &'static Facts {
        match self {
            Self::Anthropic => &ANTHROPIC,
            Self::OpenAi => &OPENAI,
            Self::Gemini => &GEMINI,
            Self::Ollama => &OLLAMA,
            Self::Compat => &COMPAT,
        }
    }
}

/// Looks up a variable.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A variable of this process; a blank one is unset.
pub(super) fn variable(name: &str) -> Option<String> {
    filled(&std::env::var(name).ok()?)
}

/// The text without the space around it, unless nothing is left.
pub(super) fn filled(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.facts().name)
    }
}

impl FromStr for Provider {
    type Err = ModelError;

    fn from_str(name: &str) -> Result<Self, ModelError> {
        let named = |provider: &Self| provider.facts().name.eq_ignore_ascii_case(name.trim());
        Self::ALL.into_iter().find(named).ok_or_else(|| {
            let choices = Self::ALL.map(|provider| provider.facts().name).join(", ");
            let message = format!(
                "there is no provider named {name:?}: write provider/model, with one of {choices}"
            );
            ModelError::new(ModelFault::Setup, message)
        })
    }
}
