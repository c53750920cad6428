//! What a mock was sent.

use serde_json::Value as Json;

use crate::Api;

/// A request, as it came.
#[derive(Debug, Clone)]
pub struct Request {
    /// The API that it was sent to.
    pub api: Api,
    /// How many requests the server had accepted before it.
    pub number: usize,
    /// The path, with its query.
    pub path: String,
    /// The headers, with their names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body; null if it is not JSON.
    pub body: Json,
    /// The body's length in bytes.
    pub size: usize,
}

impl Request {
    /// A header's value.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The API key.
    pub fn key(&self) -> Option<&str> {
        match self.api {
            Api::Gemini => self.header("x-goog-api-key"),
            Api::Anthropic if self.header("x-api-key").is_some() => self.header("x-api-key"),
            _ => self.header("authorization")?.strip_prefix("Bearer "),
        }
    }

    /// The model's name; empty if there is none.
    pub fn model(&self) -> &str {
        let in_path = || Some(self.path.strip_prefix("/v1beta/models/")?.rsplit_once(':')?.0);
        self.body["model"].as_str().or_else(in_path).unwrap_or_default()
    }

    /// Whether the reply is to be streamed.
    pub fn streams(&self) -> bool {
        match self.api {
            Api::Gemini => self.path.contains(":streamGenerateContent"),
            api => self.body["stream"].as_bool().unwrap_or(api == Api::Ollama),
        }
    }

    /// The schema of the reply, if the API was asked to enforce one.
    pub fn schema(&self) -> Option<&Json> {
        self.body.pointer(self.api.schema_pointer())
    }

    /// The text of the prompt, tool results included, with nothing between its pieces.
    pub fn text(&self) -> String {
        fn gather(json: &Json, text: &mut String) {
            match json {
                Json::String(more) => text.push_str(more),
                Json::Array(items) => items.iter().for_each(|item| gather(item, text)),
                Json::Object(members) => {
                    let holders = [
                        "system",
                        "systemInstruction",
                        "messages",
                        "input",
                        "contents",
                        "parts",
                        "content",
                        "text",
                        "output",
                        "error",
                        "functionResponse",
                        "response",
                    ];
                    holders
                        .iter()
                        .filter_map(|name| members.get(*name))
                        .for_each(|json| gather(json, text));
                }
                _ => {}
            }
        }
        let mut text = String::new();
        gather(&self.body, &mut text);
        text
    }
}
