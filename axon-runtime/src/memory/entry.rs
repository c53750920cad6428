//! Entries: how a value is cut into them, and what a recall makes of one.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::SystemTime;

use axon_core::ir::Standing;
use axon_core::value::{Text, Value};

use super::{Embedding, StoredValue};
use crate::digest::digest;
use crate::{Error, ErrorKind};

/// A text of more characters is stored as chunks, so that a recall gives the passage that matters.
const LONGEST_TEXT: usize = 2_000;
const CHUNK_SIZE: usize = 1_000;
const CHUNK_OVERLAP: usize = 100;

/// One thing remembered.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Entry {
    /// What tells it from the others of its scope.
    pub key: String,
    /// The value, with the place of each text in it. [`StoredValue`] serialises all of that.
    pub value: Value,
    /// How the value came about.
    pub standing: Standing,
    /// When it was last stored.
    pub stored_at: SystemTime,
    /// The meaning of [`Entry::text`], unless the memory's retrieval is `exact`.
    pub embedding: Option<Embedding>,
}

impl Entry {
    /// An entry of this standing or the value's own, whichever is worse. Its key is a hash of the
    /// value, its places and its standing, so remembering it again makes no second entry.
    pub fn new(value: Value, standing: Standing) -> Self {
        let standing = standing.max(value.standing());
        let mut key = digest(&(StoredValue::from(&value), standing));
        key.truncate(32);
        Self { key, value, standing, stored_at: SystemTime::now(), embedding: None }
    }

    /// What a search looks at: all the text in the value, with field names and quotes.
    pub fn text(&self) -> String {
        let mut text = String::new();
        describe(&self.value, &mut text);
        text.truncate(text.trim_end().len());
        text
    }

    /// The entry as a recall yields it.
    ///
    /// A text is one chunk. Any other value is written out, which no quote may come from; each
    /// text or quote in it that has a place then follows as a chunk of its own.
    pub fn chunks(&self) -> Vec<Text> {
        let mut chunks = Vec::new();
        if !matches!(self.value, Value::Text(_)) {
            chunks.push(Text::from(self.value.display().into_owned()));
        }
        let alone = chunks.is_empty();
        self.value.for_each_leaf(&mut |leaf| match leaf {
            Value::Text(text) if alone || text.origin().is_some() => chunks.push(bare(text)),
            Value::Cited(fact) => chunks.push(fact.citation().to_text()),
            _ => {}
        });
        chunks.into_iter().map(|chunk| chunk.tainted(self.standing)).collect()
    }

    /// The entries of a value: one for each element of a list and each chunk of a long text, and
    /// none for what is null, blank or repeated.
    pub(super) fn all_of(value: &Value, standing: Standing) -> Result<Vec<Self>, Error> {
        let mut values = Vec::new();
        split(value, &mut values).map_err(|message| Error::new(ErrorKind::Input, message))?;
        let entries = values.into_iter().map(|value| Self::new(value, standing));
        let mut keys = HashSet::new();
        Ok(entries.filter(|entry| keys.insert(entry.key.clone())).collect())
    }
}

fn split(value: &Value, into: &mut Vec<Value>) -> Result<(), String> {
    match value {
        Value::Null => {}
        Value::List(items) => items.iter().try_for_each(|item| split(item, into))?,
        Value::Text(text) => {
            let is_long = text.as_str().chars().nth(LONGEST_TEXT).is_some();
            let size = if is_long { CHUNK_SIZE } else { LONGEST_TEXT };
            let chunks = text.chunks(size, CHUNK_OVERLAP)?.into_iter();
            into.extend(chunks.filter(|chunk| !chunk.as_str().trim().is_empty()).map(Value::Text));
        }
        _ => into.push(value.clone()),
    }
    Ok(())
}

/// The text without the PDF or image that it was read from.
pub(crate) fn bare(text: &Text) -> Text {
    match text.origin() {
        Some((source, start)) if source.media.is_some() => {
            let mut source = source.clone();
            Arc::make_mut(&mut source).media = None;
            text.clone().placed(source, start)
        }
        _ => text.clone(),
    }
}

fn describe(value: &Value, out: &mut String) {
    let mut line = |text: &str| out.extend([text, "\n"]);
    match value {
        Value::Null => {}
        Value::Cited(fact) => [fact.claim(), fact.quote()].into_iter().for_each(line),
        Value::Conversation(turns) => turns.iter().for_each(|turn| line(turn.content.as_str())),
        Value::List(items) => items.iter().for_each(|item| describe(item, out)),
        Value::Record(fields) => {
            for (name, field) in fields.iter().filter(|(_, field)| *field != Value::Null) {
                out.extend([name, ": "]);
                describe(field, out);
            }
        }
        _ => line(&value.display()),
    }
}
