//! A request as the files know it. Two requests are identical if these are.

use axon_core::ir::Effort;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::digest::digest_bytes;
use crate::model::{Message, ModelRequest, Part, Role, ToolCall};

/// All that a model is told. Text is a list of lines, so that a diff of two is short.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Prompt {
    messages: Vec<Turn>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schema: Option<Sorted>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    tools_spent: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    effort: Option<Effort>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Turn {
    role: Role,
    parts: Vec<Piece>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Piece {
    Text(Vec<String>),
    File { name: String, media_type: String, sha256: String },
    ToolCall(ToolCall),
    ToolResult { id: String, name: String, is_error: bool, text: Vec<String> },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    name: String,
    description: String,
    parameters: Sorted,
}

/// JSON with its keys in order, so that a formatter which sorts them changes nothing.
#[derive(Serialize, Deserialize)]
#[serde(from = "Json")]
pub(super) struct Sorted(pub Json);

impl From<Json> for Sorted {
    fn from(mut json: Json) -> Self {
        json.sort_all_objects();
        Self(json)
    }
}

impl Prompt {
    pub fn new(request: &ModelRequest) -> Self {
        let tools = request.tools.iter().map(|tool| Tool {
            name: tool.name.clone(),
            description: tool.description.clone(),
            parameters: tool.parameters.json().clone().into(),
        });
        Self {
            messages: request.messages.iter().map(Turn::new).collect(),
            schema: request.output_schema.as_ref().map(|schema| schema.json().clone().into()),
            tools: tools.collect(),
            tools_spent: request.tools_spent,
            effort: request.effort,
            temperature: request.temperature,
            max_tokens: request.max_tokens,
        }
    }
}

impl Turn {
    fn new(message: &Message) -> Self {
        let (mut parts, mut text) = (Vec::new(), String::new());
        let end_text = |parts: &mut Vec<Piece>, text: &mut String| {
            if !text.is_empty() {
                parts.push(Piece::Text(lines(&std::mem::take(text))));
            }
        };
        for part in &message.parts {
            let piece = match part {
                Part::Text(more) => {
                    text.push_str(more);
                    continue;
                }
                // Neither tells the model anything that the other parts do not.
                Part::CacheBreak | Part::Echo(_) => continue,
                Part::Media { name, media, .. } => Piece::File {
                    name: name.clone(),
                    media_type: media.media_type.to_owned(),
                    sha256: digest_bytes(&media.bytes),
                },
                Part::ToolCall(call) => Piece::ToolCall(call.clone()),
                Part::ToolResult(result) => Piece::ToolResult {
                    id: result.id.clone(),
                    name: result.name.clone(),
                    is_error: result.is_error,
                    text: lines(&result.content),
                },
            };
            end_text(&mut parts, &mut text);
            parts.push(piece);
        }
        end_text(&mut parts, &mut text);
        Self { role: message.role, parts }
    }
}

fn lines(text: &str) -> Vec<String> {
    text.split('\n').map(str::to_owned).collect()
}
