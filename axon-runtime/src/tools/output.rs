//! What a tool gives back.

use std::sync::Arc;

use axon_core::value::{Source, Text};
use serde_json::Value as Json;

use crate::{Document, Typed};

/// A tool's result: text, data, or the same content as both. The executor decodes it as the type
/// that the flow wants.
#[derive(Debug, Clone, Default)]
pub struct ToolOutput {
    pub(crate) text: Option<Text>,
    pub(crate) data: Option<Json>,
    pub(crate) by_model: bool,
    pub(crate) warnings: Vec<String>,
}

impl ToolOutput {
    /// Text, which citations know by the tool's name.
    pub fn text(text: impl Into<Text>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// Text that citations know by a name of its own, such as a path or a URL.
    pub fn named(source: impl Into<String>, text: impl Into<Text>) -> Self {
        Self::text(text.into().placed(Arc::new(Source::named(source)), 0))
    }

    /// A document, which keeps its name and pages.
    pub fn document(document: &Document) -> Self {
        Self { text: document.to_value().as_text().cloned(), ..Self::default() }
    }

    /// Data. A string counts as text.
    pub fn data(data: Json) -> Self {
        match data {
            Json::String(text) => Self::text(text),
            data => Self::default().with_data(data),
        }
    }

    /// Adds the same content as data, for a flow that wants a type other than text.
    #[must_use]
    pub fn with_data(self, data: Json) -> Self {
        Self { data: Some(data), ..self }
    }

    /// Marks the result as a model's words, on which no `CitedFact` can rest.
    #[must_use]
    pub fn written_by_model(self) -> Self {
        Self { by_model: true, ..self }
    }

    /// Adds a warning to the run.
    #[must_use]
    pub fn with_warning(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }
}
