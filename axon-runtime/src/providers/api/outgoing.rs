//! A request on its way out, and what every mapping asks of it.

use std::sync::Arc;

use axon_core::ir::Effort;
use axon_core::value::Media;
use serde_json::{Value as Json, json};

use super::body::{Body, texts};
use crate::model::{Message, ModelFault, ModelRequest, Part, Role, ToolCall, ToolResult};
use crate::providers::dialect::{self, Dialect, Translated};
use crate::providers::failure::Failure;
use crate::providers::setting::{Choices, Setting};

/// The seed of `effort: strict`.
pub(in crate::providers) const SEED: u64 = 1;
/// Providers take four, and one is kept for the end of a conversation with tools.
const MOST_CACHE_MARKS: usize = 3;

pub(in crate::providers) struct Outgoing<'a, 'c> {
    pub request: &'a ModelRequest,
    /// The client's name, which says whose echoes are its own.
    pub name: &'a str,
    pub model: Option<&'a str>,
    pub stream: bool,
    pub choices: &'a mut Choices<'c>,
    /// Gemini's token for the rest of a reply.
    pub continuation: Option<&'a str>,
    /// Ollama's context, in tokens.
    pub window: Option<u64>,
}

/// A stretch of a message that is one item of content to a provider.
pub(super) enum Block<'a> {
    Text(Body<'a>),
    Image(&'a Media),
    Pdf { name: &'a str, bytes: &'a [u8] },
    Call(&'a ToolCall),
    Result(&'a ToolResult),
}

/// What a provider's messages can hold beside text, images and tools.
#[derive(Clone, Copy)]
pub(super) struct Takes {
    pub cache_marks: bool,
    pub pdf: bool,
}

/// A message, ready to map.
pub(super) struct Turn<'a> {
    pub role: Role,
    /// Each with whether a cached prefix should end after it.
    pub blocks: Vec<(Block<'a>, bool)>,
    /// The turn as this very model sent it.
    pub echo: Option<&'a [Json]>,
    parts: &'a [Part],
}

impl<'a> Turn<'a> {
    /// All its text, unless it has none.
    pub fn text(&self) -> Option<Body<'a>> {
        let is_text = |(block, _): &(Block<'_>, bool)| matches!(block, Block::Text(_));
        self.blocks.iter().any(is_text).then_some(Body::Text(self.parts))
    }

    pub fn calls(&self) -> impl Iterator<Item = &'a ToolCall> {
        self.blocks.iter().filter_map(|(block, _)| match block {
            Block::Call(call) => Some(*call),
            _ => None,
        })
    }

    pub fn results(&self) -> impl Iterator<Item = &'a ToolResult> {
        self.blocks.iter().filter_map(|(block, _)| match block {
            Block::Result(result) => Some(*result),
            _ => None,
        })
    }
}

impl<'a> Outgoing<'a, '_> {
    /// The messages that have anything in them: providers reject a blank one.
    pub(super) fn turns(&mut self, takes: Takes) -> Result<Vec<Turn<'a>>, Failure> {
        let messages = &self.request.messages;
        let mut turns = Vec::with_capacity(messages.len());
        for message in messages {
            let turn = self.turn(message, takes)?;
            if !turn.blocks.is_empty() {
                turns.push(turn);
            }
        }
        let blocks = turns.iter_mut().flat_map(|turn| &mut turn.blocks);
        let marks = blocks.map(|(_, marked)| marked).filter(|marked| **marked);
        marks.rev().skip(MOST_CACHE_MARKS).for_each(|marked| *marked = false);
        Ok(turns)
    }

    fn turn(&mut self, message: &'a Message, takes: Takes) -> Result<Turn<'a>, Failure> {
        let mut turn =
            Turn { role: message.role, blocks: Vec::new(), echo: None, parts: &message.parts };
        let ends_text = |part: &Part| match part {
            Part::Text(_) => false,
            Part::CacheBreak => takes.cache_marks,
            _ => true,
        };
        for run in message.parts.split_inclusive(ends_text) {
            if texts(run).any(|text| !text.trim_start().is_empty()) {
                turn.blocks.push((Block::Text(Body::Text(run)), false));
            }
            match run.last() {
                Some(Part::CacheBreak) if takes.cache_marks => {
                    if let Some((_, marked)) = turn.blocks.last_mut() {
                        *marked = self.choices.send(Setting::CacheMarks);
                    }
                }
                Some(Part::Media { name, media, has_text }) => {
                    let block = self.media(name, media, *has_text, takes)?;
                    turn.blocks.extend(block.map(|block| (block, false)));
                }
                Some(Part::ToolCall(call)) => turn.blocks.push((Block::Call(call), false)),
                Some(Part::ToolResult(result)) => turn.blocks.push((Block::Result(result), false)),
                Some(Part::Echo(echo)) if echo.model == self.name => {
                    turn.echo = echo.turn.as_array().map(Vec::as_slice);
                }
                _ => {}
            }
        }
        Ok(turn)
    }

    /// A file is left out only if its text is in the prompt.
    fn media(
        &mut self,
        name: &'a str,
        media: &'a Media,
        has_text: bool,
        takes: Takes,
    ) -> Result<Option<Block<'a>>, Failure> {
        if media.media_type != "application/pdf" {
            return Ok(
                (!has_text || self.choices.send(Setting::Image)).then_some(Block::Image(media))
            );
        }
        if !takes.pdf {
            if !has_text {
                let message = format!("it cannot read the PDF {name:?}, which has no text");
                return Err(Failure::lasting(ModelFault::Unsupported, message));
            }
            self.choices.leave_out(Setting::Pdf);
        }
        let block = Block::Pdf { name, bytes: &media.bytes };
        Ok((!has_text || self.choices.send(Setting::Pdf)).then_some(block))
    }

    fn is_strict(&self) -> bool {
        self.request.effort == Some(Effort::Strict)
    }

    pub fn temperature(&mut self) -> Option<f64> {
        let wanted = if self.is_strict() { Some(0.0) } else { self.request.temperature };
        wanted.filter(|_| self.choices.send(Setting::Temperature))
    }

    /// For a model that is known to take none.
    pub fn no_temperature(&mut self) -> Option<f64> {
        if self.request.temperature.is_some() {
            self.choices.leave_out(Setting::Temperature);
        }
        None
    }

    pub fn seed(&mut self) -> Option<u64> {
        (self.is_strict() && self.choices.send(Setting::Seed)).then_some(SEED)
    }

    /// The provider's word for the effort, from its words for low, medium, high and max.
    pub fn effort(&mut self, [low, medium, high, max]: [&'static str; 4]) -> Option<&'static str> {
        let word = match self.request.effort? {
            Effort::Strict => return None,
            _ if !self.choices.send(Setting::Effort) => return None,
            Effort::Low => low,
            Effort::Medium => medium,
            Effort::Max if self.choices.send(Setting::TopEffort) => max,
            Effort::High | Effort::Max => high,
        };
        Some(word)
    }

    /// The reply's schema, if the dialect can say it and the model takes it.
    pub fn schema<D: Dialect>(&mut self) -> Option<Arc<Translated>> {
        let schema = dialect::translate::<D>(self.request.output_schema.as_ref()?)?;
        self.choices.send_schema(&schema).then_some(schema)
    }

    pub fn may_call_tools(&self) -> bool {
        !self.request.tools.is_empty() && !self.request.tools_spent
    }

    /// Whether there are tools, and the model must be told not to call them.
    pub fn forbids_tools(&self) -> bool {
        !self.request.tools.is_empty() && self.request.tools_spent
    }

    /// Each tool, with its parameters under this name.
    pub fn tools(&self, parameters: &'static str) -> impl Iterator<Item = Body<'a>> + use<'a> {
        self.request.tools.iter().map(move |tool| {
            object! { "name": &tool.name, "description": &tool.description }
                .with(parameters, dialect::parameters(&tool.parameters))
        })
    }

    /// The tools as Chat Completions and Ollama list them.
    pub fn function_tools(&self) -> Body<'a> {
        let wrap = |tool| object! { "type": "function", "function": tool };
        self.tools("parameters").map(wrap).collect::<Body<'a>>().unless_empty()
    }
}

/// A call's arguments for a provider that takes only an object. The call's result says what was
/// wrong with any others.
pub(super) fn arguments(call: &ToolCall) -> Json {
    serde_json::from_str(&call.arguments).ok().filter(Json::is_object).unwrap_or_else(|| json!({}))
}
