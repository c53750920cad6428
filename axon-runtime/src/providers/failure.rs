//! Why one try failed, and whether another might work.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value as Json;

use crate::model::ModelFault;

/// A try that gave no reply. Its message may hold a secret until it is redacted.
#[derive(Debug)]
pub(super) struct Failure {
    pub fault: ModelFault,
    pub message: String,
    pub remedy: Remedy,
}

/// What can be done about a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Remedy {
    /// Nothing.
    None,
    /// Sending the same again, after the server's wait if it named one.
    Retry(Option<Duration>),
    /// Leaving out a setting, if the message names one.
    Simplify,
    /// None is needed: the provider gave its refusal the form of an error.
    Refusal,
}

const OUT_OF_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "spend_limit",
    "billing_error",
    "billing_required",
    "billing_unavailable",
    "perday",
];
const TOO_LONG: &[&str] = &[
    "context_length",
    "context length",
    "context window",
    "context size",
    "prompt is too long",
    "input token count",
    "request_too_large",
    "maximum model length",
];
const BAD_KEY: &[&str] =
    &["api_key_invalid", "invalid_api_key", "authentication_error", "permission_error"];
const FILTERED: &[&str] =
    &["content_filter", "content_policy", "invalid_prompt", "bio_policy", "policy_violation"];
const RATE_LIMITED: &[&str] = &["rate_limit", "slow_down", "resource_exhausted"];
/// What OpenAI reports under HTTP 200 of a request that would fail the same way again.
const BAD_INPUT: &[&str] = &["\"image_", "_image", "data_residency_mismatch"];
const UNSUPPORTED: &[&str] = &["does not support", "not supported", "tool-call-parser"];

impl Failure {
    pub fn lasting(fault: ModelFault, message: impl Into<String>) -> Self {
        Self { fault, message: message.into(), remedy: Remedy::None }
    }

    pub fn transient(fault: ModelFault, message: impl Into<String>) -> Self {
        Self { fault, message: message.into(), remedy: Remedy::Retry(None) }
    }

    pub fn garbled(why: impl std::fmt::Display) -> Self {
        let message = format!("the reply is not in the provider's format: {why}");
        Self::transient(ModelFault::BadResponse, message)
    }

    pub fn too_large(limit: usize) -> Self {
        let message = format!("the reply is over the limit of {} MiB", limit >> 20);
        Self::lasting(ModelFault::BadResponse, message)
    }

    /// A reply that ended for a reason that is neither success, a limit nor a refusal.
    pub fn stopped(reason: &str) -> Self {
        Self::transient(ModelFault::BadResponse, format!("the model stopped early ({reason})"))
    }

    /// From a response whose status is an error.
    pub fn from_status(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let json = serde_json::from_slice(body)
            .unwrap_or_else(|_| Json::from(String::from_utf8_lossy(body).trim()));
        let json = json.get(0).unwrap_or(&json);
        let mut failure = Self::classify(Some(status), json.get("error").unwrap_or(json));
        failure.message = format!("HTTP {status}: {}", failure.message);
        let header = |name: &str| headers.get(name)?.to_str().ok();
        failure.remedy = match (header("x-should-retry"), failure.remedy) {
            (Some("false"), Remedy::Retry(_)) => Remedy::None,
            (_, Remedy::Retry(wait)) => Remedy::Retry(wait_in(header).or(wait)),
            (Some("true"), _) if failure.fault == ModelFault::BadRequest => {
                Remedy::Retry(wait_in(header))
            }
            (_, remedy) => remedy,
        };
        failure
    }

    /// From an error inside a response whose status is success.
    pub fn from_error(error: &Json) -> Self {
        Self::classify(error["code"].as_u64().and_then(|code| code.try_into().ok()), error)
    }

    fn classify(status: Option<u16>, error: &Json) -> Self {
        let whole = error.to_string().to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| whole.contains(word));
        let retry = Remedy::Retry(retry_delay_in(error));
        let (fault, remedy) = match status {
            Some(401) => (ModelFault::Unauthorized, Remedy::None),
            _ if status == Some(402) || says(OUT_OF_CREDIT) => {
                (ModelFault::OutOfCredit, Remedy::None)
            }
            Some(429) => (ModelFault::RateLimited, retry),
            _ if says(FILTERED) => (ModelFault::BadRequest, Remedy::Refusal),
            _ if status == Some(403) || says(BAD_KEY) => (ModelFault::Unauthorized, Remedy::None),
            _ if status == Some(413) || says(TOO_LONG) => (ModelFault::InputTooLong, Remedy::None),
            Some(400 | 422 | 500 | 501) | None if says(UNSUPPORTED) => {
                (ModelFault::Unsupported, Remedy::Simplify)
            }
            Some(408 | 409) => (ModelFault::Unavailable, retry),
            Some(400 | 422 | 501) => (ModelFault::BadRequest, Remedy::Simplify),
            Some(400..500) => (ModelFault::BadRequest, Remedy::None),
            // Ollama reports a schema that it cannot compile as its own fault.
            _ if says(&["invalid json schema", "invalid_request", "\"invalid_"]) => {
                (ModelFault::BadRequest, Remedy::Simplify)
            }
            None if says(BAD_INPUT) => (ModelFault::BadRequest, Remedy::Simplify),
            _ if says(RATE_LIMITED) => (ModelFault::RateLimited, retry),
            _ => (ModelFault::Unavailable, retry),
        };
        Self { fault, message: message_in(error), remedy }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::garbled(error)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        // Only reqwest's own message has the URL, which may hold a secret.
        let cause =
            std::error::Error::source(&error).map(|_| cause.to_string()).unwrap_or_default();
        if error.is_timeout() {
            Self::transient(ModelFault::Timeout, "the connection timed out")
        } else if cause.contains("certificate") {
            Self::lasting(ModelFault::Setup, format!("cannot trust the server: {cause}"))
        } else if error.is_connect() {
            Self::transient(ModelFault::Unavailable, format!("cannot connect: {cause}"))
        } else {
            Self::transient(ModelFault::Unavailable, format!("the connection broke: {cause}"))
        }
    }
}

fn message_in(error: &Json) -> String {
    let Some(message) = error.as_str().or(error["message"].as_str()) else {
        return error.to_string();
    };
    // OpenRouter keeps the words of the provider behind it under `metadata`.
    match error["param"].as_str().or(error["metadata"]["raw"].as_str()) {
        Some(detail) if !message.contains(detail) => format!("{message} ({detail})"),
        _ => message.to_owned(),
    }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

fn wait_in<'a>(header: impl Fn(&str) -> Option<&'a str>) -> Option<Duration> {
    if let Some(thousandfold) = header("retry-after-ms").and_then(seconds) {
        return Some(thousandfold / 1000);
    }
    let after = header("retry-after")?;
    seconds(after)
        .or_else(|| httpdate::parse_http_date(after).ok()?.duration_since(SystemTime::now()).ok())
}

/// Gemini names its wait in the body.
fn retry_delay_in(error: &Json) -> Option<Duration> {
    (error["details"].as_array()?.iter())
        .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}
