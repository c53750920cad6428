//! What a scripted model says.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::Typed;
use crate::model::{ModelError, ModelFault, ModelRequest, ModelResponse, Stop, ToolCall, Usage};
use crate::prompt::fence;
use crate::run::{REASON_KEY, VERDICT_KEY};

/// One scripted reply. Any value of a flow's types converts to one, as does a `&str`.
///
/// Whatever else the step asks for is filled in so that it passes: full confidence, some
/// reasoning, and a quote from the inputs. Set those to test the checks on them.
#[derive(Debug, Clone)]
pub struct Reply {
    body: Body,
    pub(super) delay: Duration,
    usage: Usage,
}

#[derive(Debug, Clone)]
enum Body {
    Envelope(Map<String, Json>),
    Verdict(Verdict),
    Whole(Result<Box<ModelResponse>, ModelError>),
}

/// What a scripted judge finds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// Every rule holds.
    Pass,
    /// Every rule is broken, for this reason.
    Fail(String),
    /// The rules that contain these words are broken, and the others hold.
    FailOn(String),
}

impl Reply {
    fn of(body: Body) -> Self {
        Self { body, delay: Duration::ZERO, usage: Usage::default() }
    }

    /// A value as a model would write it: for an `extern type`, a weave's tally, or a value that
    /// its Rust type could not hold.
    pub fn json(value: impl Serialize) -> Self {
        match serde_json::to_value(value) {
            Ok(value) => Self::of(Body::Envelope(Map::new())).with("value", value),
            Err(why) => {
                Self::error(ModelFault::Setup, format!("the scripted reply is not JSON: {why}"))
            }
        }
    }

    /// Exactly this text.
    pub fn raw(text: impl Into<String>) -> Self {
        ModelResponse::text(text).into()
    }

    /// The inputs hold no answer.
    pub fn no_answer() -> Self {
        Self::json(Json::Null)
    }

    /// The model declines for this reason, such as a word of the persona's `refuse_if`.
    pub fn declined(reason: &str) -> Self {
        Self::json(Json::Null).with("declined", reason.into())
    }

    /// The reply runs out of tokens after this text.
    pub fn cut_off(text: impl Into<String>) -> Self {
        ModelResponse { stop: Stop::CutOff, ..ModelResponse::text(text) }.into()
    }

    /// The model calls a tool.
    pub fn tool_call(name: &str, arguments: Json) -> Self {
        let call = ToolCall {
            id: format!("call_{name}"),
            name: name.into(),
            arguments: arguments.to_string(),
        };
        ModelResponse { tool_calls: vec![call], ..ModelResponse::default() }.into()
    }

    /// The call fails.
    pub fn error(fault: ModelFault, message: impl Into<String>) -> Self {
        Self::of(Body::Whole(Err(ModelError::new(fault, message))))
    }

    /// Reports this confidence.
    #[must_use]
    pub fn confidence(self, confidence: f64) -> Self {
        self.with("confidence", confidence.into())
    }

    /// Gives these quotes in support of the value.
    #[must_use]
    pub fn quotes<'a>(self, quotes: impl IntoIterator<Item = &'a str>) -> Self {
        self.with("quotes", quotes.into_iter().collect())
    }

    /// Sets any key beside the value, such as `reasoning` or a weave's `conflicts`.
    #[must_use]
    pub fn with(mut self, key: &str, json: Json) -> Self {
        if let Body::Envelope(fields) = &mut self.body {
            fields.insert(key.into(), json);
        }
        self
    }

    /// Arrives after this long.
    #[must_use]
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Costs this many tokens.
    #[must_use]
    pub fn tokens(self, input_tokens: u64, output_tokens: u64) -> Self {
        Self { usage: Usage { input_tokens, output_tokens, ..Usage::default() }, ..self }
    }

    pub(super) fn answer(self, request: &ModelRequest) -> Result<ModelResponse, ModelError> {
        let schema = request.output_schema.as_ref().map_or(&Json::Null, |schema| schema.json());
        let asked = schema["properties"].as_object().into_iter().flatten();
        let fields: Map<_, _> = match self.body {
            Body::Whole(whole) if self.usage == Usage::default() => {
                return whole.map(|whole| *whole);
            }
            Body::Whole(whole) => {
                return whole.map(|whole| ModelResponse { usage: self.usage, ..*whole });
            }
            Body::Verdict(verdict) => {
                asked.map(|(key, rule)| (key.clone(), verdict.on(rule))).collect()
            }
            Body::Envelope(mut given) => {
                // A model may say why it declines, though nobody asked.
                let why = given.swap_remove_entry("declined");
                let field = |(key, schema): (&String, &Json)| {
                    let json = given.swap_remove(key);
                    (key.clone(), json.unwrap_or_else(|| filler(key, schema, request)))
                };
                asked.map(field).chain(why).collect()
            }
        };
        Ok(ModelResponse {
            usage: self.usage,
            ..ModelResponse::text(Json::Object(fields).to_string())
        })
    }
}

fn filler(key: &str, schema: &Json, request: &ModelRequest) -> Json {
    fn sample(schema: &Json) -> Json {
        match (schema["properties"].as_object(), schema.get("items")) {
            (Some(fields), _) => fields.iter().map(|(key, field)| (key, sample(field))).collect(),
            (_, Some(item)) => {
                (0..schema["minItems"].as_u64().unwrap_or(0)).map(|_| sample(item)).collect()
            }
            _ if schema["type"] == "number" => json!(1),
            _ => json!("scripted"),
        }
    }
    match key {
        "declined" => Json::Null,
        "quotes" => {
            let lines = request.quotable.iter().flat_map(|text| text.lines());
            lines.filter(|line| line.contains(char::is_alphanumeric)).take(1).collect()
        }
        _ => sample(schema),
    }
}

impl Verdict {
    fn on(&self, rule: &Json) -> Json {
        let (passes, reason) = match self {
            Self::Pass => (true, "scripted"),
            Self::Fail(reason) => (false, reason.as_str()),
            Self::FailOn(words) => {
                (!rule["description"].as_str().is_some_and(|rule| rule.contains(words)), "scripted")
            }
        };
        json!({ REASON_KEY: reason, VERDICT_KEY: passes })
    }
}

impl<T: Typed> From<T> for Reply {
    fn from(value: T) -> Self {
        Self::json(fence::as_json(&value.to_value()))
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self::json(text)
    }
}

impl From<Json> for Reply {
    fn from(value: Json) -> Self {
        Self::json(value)
    }
}

impl From<Verdict> for Reply {
    fn from(verdict: Verdict) -> Self {
        Self::of(Body::Verdict(verdict))
    }
}

impl From<ModelResponse> for Reply {
    fn from(response: ModelResponse) -> Self {
        Self::of(Body::Whole(Ok(Box::new(response))))
    }
}
