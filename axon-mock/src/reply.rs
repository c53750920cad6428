//! What a mock is told to answer.

use std::time::Duration;

use serde_json::{Value as Json, json};

/// An answer, in no API's format.
#[derive(Debug, Clone)]
pub struct Reply {
    pub(crate) text: String,
    pub(crate) calls: Vec<(String, Json)>,
    pub(crate) ending: Ending,
    pub(crate) fault: Option<Fault>,
    pub(crate) delay: Duration,
    pub(crate) pace: Duration,
    pub(crate) tokens: Tokens,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Finished,
    CutOff,
    Refused,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Tokens {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

/// A way for a request to fail.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// HTTP 429, with the wait that it asks for.
    RateLimited(Option<Duration>),
    /// The API's error for an account with nothing left.
    OutOfCredit,
    /// HTTP 500.
    Internal,
    /// The API's error for too much load.
    Overloaded,
    /// The API's error for a prompt that is too long.
    TooLong,
    /// HTTP 400 in the API's format, with this message.
    Invalid(String),
    /// A TCP reset in place of a response.
    Reset,
    /// No response, until the client leaves.
    Stall,
    /// Half of the reply, then silence until the client leaves.
    StallMidway,
    /// Half of the reply, then the connection closes.
    CutStream,
    /// All the text in a well-formed HTTP response, but no word that the model has finished.
    Unfinished,
    /// Half of the reply, then the API's error for too much load, all under HTTP 200.
    ErrorMidway,
    /// HTTP 200 with a web page.
    Garbage,
    /// Exactly this response.
    Raw {
        /// Its status.
        status: u16,
        /// Its headers.
        headers: Vec<(String, String)>,
        /// Its body.
        body: String,
    },
}

impl Reply {
    /// A finished reply of this text. It reports 100 input tokens and 20 of output.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            calls: Vec::new(),
            ending: Ending::Finished,
            fault: None,
            delay: Duration::ZERO,
            pace: Duration::ZERO,
            tokens: Tokens { input: 100, cached: 0, output: 20 },
        }
    }

    /// A finished reply of this JSON.
    pub fn json(json: &Json) -> Self {
        Self::text(json.to_string())
    }

    /// A step's answer: this value, with full confidence.
    pub fn value(value: impl Into<Json>) -> Self {
        Self::json(&json!({ "value": value.into(), "confidence": 1.0 }))
    }

    /// Calls of tools, each by its name and arguments.
    pub fn tool_calls<'a>(calls: impl IntoIterator<Item = (&'a str, Json)>) -> Self {
        let calls = calls.into_iter().map(|(name, arguments)| (name.to_owned(), arguments));
        Self { calls: calls.collect(), ..Self::text("") }
    }

    /// The provider's refusal, for this reason. Ollama has no such thing.
    pub fn refusal(why: impl Into<String>) -> Self {
        Self { ending: Ending::Refused, ..Self::text(why) }
    }

    /// The same reply, but stopped by the limit on tokens.
    #[must_use]
    pub fn cut_off(self) -> Self {
        Self { ending: Ending::CutOff, ..self }
    }

    /// The same reply, but spoiled by a fault.
    #[must_use]
    pub fn failing(self, fault: Fault) -> Self {
        Self { fault: Some(fault), ..self }
    }

    /// Waits before answering.
    #[must_use]
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Waits before each event of a stream.
    #[must_use]
    pub fn paced(self, pace: Duration) -> Self {
        Self { pace, ..self }
    }

    /// Reports this usage. `input` includes `cached`.
    #[must_use]
    pub fn tokens(self, input: u64, cached: u64, output: u64) -> Self {
        Self { tokens: Tokens { input, cached: cached.min(input), output }, ..self }
    }
}

impl Fault {
    /// Exactly this status, header and body.
    pub fn raw(status: u16, (name, value): (&str, &str), body: impl Into<String>) -> Self {
        Self::Raw { status, headers: vec![(name.into(), value.into())], body: body.into() }
    }
}

impl From<Fault> for Reply {
    fn from(fault: Fault) -> Self {
        Self::value("a reply that must never be used").failing(fault)
    }
}
