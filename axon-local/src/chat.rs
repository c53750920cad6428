//! A request as ChatML turns, and how calls of tools are written in them.

use axon_runtime::model::{Message, ModelError, ModelFault, ModelRequest, Part, Role, ToolCall};
use llguidance::toktrie::TokenizerEnv;
use serde_json::{Value as Json, json};

use crate::OrFault;
use crate::vocabulary::Vocabulary;

/// What comes before a call's JSON, as SmolLM2 was trained to write it.
pub const CALL_START: &str = "<tool_call>[";
/// What comes after it.
pub const CALL_END: &str = "]</tool_call>";

/// A model's chat template.
pub struct Template {
    /// A token that goes before the first turn.
    opening: Option<String>,
}

impl Template {
    /// Reads a `tokenizer_config.json`, and the `chat_template.jinja` that overrides it, if any.
    pub fn parse(tokenizer_config: &str, jinja: &str) -> Result<Self, ModelError> {
        let config: Json =
            serde_json::from_str(tokenizer_config).or_setup("cannot read tokenizer_config.json")?;
        let template = match jinja {
            "" => config["chat_template"].to_string(),
            jinja => jinja.to_owned(),
        };
        if !(template.contains("<|im_start|>") && template.contains("<|im_end|>")) {
            let message = "the chat template is missing or unknown: only instruction-tuned models \
                           that use ChatML (<|im_start|>) run in the process";
            return Err(ModelError::new(ModelFault::Unsupported, message));
        }
        let bos = config["bos_token"].as_str().or(config["bos_token"]["content"].as_str());
        Ok(Self { opening: bos.filter(|_| template.contains("bos_token")).map(str::to_owned) })
    }

    /// The prompt's tokens, up to where the reply starts. They are fewer than `context`.
    pub fn render(
        &self,
        request: &ModelRequest,
        vocabulary: &Vocabulary,
        context: usize,
    ) -> Result<Vec<u32>, ModelError> {
        let too_long = |size: String| {
            let message = format!(
                "the prompt is {size}, and the local model's context holds {context} tokens, reply \
                 included; split the input into chunks, or use a hosted model"
            );
            ModelError::new(ModelFault::InputTooLong, message)
        };
        let turns = turns(request)?;
        let bytes: usize = turns.iter().map(|(_, text)| text.len()).sum();
        if bytes / vocabulary.tok_trie().max_token_len() > context {
            return Err(too_long(format!("{bytes} bytes")));
        }

        let mut tokens = Vec::from_iter(self.opening.as_ref().and_then(|bos| vocabulary.id(bos)));
        for (role, text) in turns {
            let role = match role {
                Role::System => "system",
                Role::User => "user",
                Role::Assistant => "assistant",
            };
            tokens.push(vocabulary.turn_start);
            tokens.extend(vocabulary.encode(&format!("{role}\n{text}"))?);
            tokens.push(vocabulary.turn_end);
            tokens.extend(vocabulary.encode("\n")?);
        }
        tokens.push(vocabulary.turn_start);
        tokens.extend(vocabulary.encode("assistant\n")?);
        if tokens.len() >= context {
            return Err(too_long(format!("{} tokens", tokens.len())));
        }
        Ok(tokens)
    }
}

/// The text of each turn: the system's, then the user's and the assistant's by turns.
fn turns(request: &ModelRequest) -> Result<Vec<(Role, String)>, ModelError> {
    let mut turns: Vec<(Role, String)> = Vec::new();
    if request.messages.first().is_none_or(|first| first.role != Role::System) {
        turns.push((Role::System, "You are a helpful AI assistant.".to_owned()));
    }
    for message in &request.messages {
        let text = text_of(message)?;
        match turns.last_mut() {
            Some((role, earlier)) if *role == message.role => earlier.extend(["\n\n", &text]),
            _ => turns.push((message.role, text)),
        }
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let parameters = tool.parameters.json();
            json!({ "name": tool.name, "description": tool.description, "parameters": parameters })
        });
        turns[0].1 += &format!(
            "\n\nYou have access to the following tools:\n<tools>{}</tools>\n\n\
             To use one, reply with only this:\n\
             {CALL_START}{{\"name\": \"the tool's name\", \"arguments\": {{...}}}}{CALL_END}\n\
             When you have what you need, give your answer.",
            Json::from_iter(tools)
        );
    }
    Ok(turns)
}

fn text_of(message: &Message) -> Result<String, ModelError> {
    let mut text = String::new();
    for part in &message.parts {
        match part {
            Part::Text(more) => text += more,
            Part::ToolCall(ToolCall { name, arguments, .. }) => {
                let call = format!("{{\"name\": {}, \"arguments\": {arguments}}}", json!(name));
                text.extend([CALL_START, &call, CALL_END]);
            }
            Part::ToolResult(result) => {
                let outcome = if result.is_error { "failed" } else { "returned" };
                text += &format!("The tool {} {outcome}:\n{}\n", result.name, result.content);
            }
            Part::Media { name, has_text: false, .. } => {
                let message = format!(
                    "the local model reads only text, and `{name}` has none; use a hosted model"
                );
                return Err(ModelError::new(ModelFault::Unsupported, message));
            }
            Part::Media { .. } | Part::CacheBreak | Part::Echo(_) => {}
        }
    }
    Ok(text)
}

/// The call that a finished reply makes, if it is one.
pub fn tool_call(reply: &str, id: String) -> Option<ToolCall> {
    let call = reply.strip_prefix(CALL_START)?.strip_suffix(CALL_END)?;
    let (name, arguments) = call.strip_prefix("{\"name\": ")?.split_once(", \"arguments\": ")?;
    let arguments = arguments.strip_suffix('}')?.to_owned();
    Some(ToolCall { id, name: serde_json::from_str(name).ok()?, arguments })
}
