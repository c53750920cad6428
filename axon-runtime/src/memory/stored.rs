//! Values in a form that can be written down with nothing lost but, unless they are asked for, the
//! bytes of PDFs and images.

use std::sync::Arc;
use std::time::Duration;

use axon_core::ir::Standing;
use axon_core::value::{CitedFact, Media, Source, Speaker, Text, Turn, Value};
use base64::Engine;
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::document::media_type;
use crate::{Error, ErrorKind};

/// A value for serde, with the standing and place of each text, which its plain JSON leaves out.
///
/// It is a flat list in which a list or record follows its parts, so no depth of nesting can make
/// what was written unreadable.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredValue(Vec<Part>);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Null,
    Boolean(bool),
    Integer(i64),
    /// In decimal, since JSON has no infinities.
    Float(String),
    Duration(Duration),
    Text(StoredText),
    Variant(String),
    Cited(CitedFact),
    Conversation(Vec<(Speaker, StoredText)>),
    Extern(String, Standing),
    List(usize),
    Record(Vec<String>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct StoredText {
    text: String,
    standing: Standing,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Place {
    source: String,
    start: usize,
    /// Only those that the text is on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pages: Vec<(u32, usize)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    file: Option<StoredFile>,
}

/// In Base64. The bytes tell its type.
#[derive(Debug, Clone)]
struct StoredFile(Media);

impl Serialize for StoredFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(&self.0.bytes, &STANDARD))
    }
}

impl<'de> Deserialize<'de> for StoredFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes =
            STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
        let media_type = media_type(&bytes).ok_or_else(|| D::Error::custom("no PDF or image"))?;
        Ok(Self(Media { media_type, bytes: bytes.into() }))
    }
}

impl From<&Value> for StoredValue {
    fn from(value: &Value) -> Self {
        Self::new(value, |text| text.into())
    }
}

impl StoredValue {
    /// The value with the bytes of its PDFs and images.
    pub fn with_files(value: &Value) -> Self {
        Self::new(value, |text| {
            let mut stored = StoredText::from(text);
            if let Some(place) = &mut stored.place {
                place.file = text.media().cloned().map(StoredFile);
            }
            stored
        })
    }

    fn new(value: &Value, store: fn(&Text) -> StoredText) -> Self {
        let mut stored = Self(Vec::new());
        stored.push(value, store);
        stored
    }

    fn push(&mut self, value: &Value, store: fn(&Text) -> StoredText) {
        let part = match value {
            Value::Null => Part::Null,
            Value::Boolean(value) => Part::Boolean(*value),
            Value::Integer(value) => Part::Integer(*value),
            Value::Float(value) => Part::Float(value.to_string()),
            Value::Duration(value) => Part::Duration(*value),
            Value::Text(text) => Part::Text(store(text)),
            Value::Variant(name) => Part::Variant(name.to_string()),
            Value::Cited(fact) => Part::Cited(CitedFact::clone(fact)),
            Value::Extern(json, standing) => Part::Extern(json.to_string(), *standing),
            Value::Conversation(turns) => {
                Part::Conversation(turns.iter().map(|t| (t.role, store(&t.content))).collect())
            }
            Value::List(items) => {
                items.iter().for_each(|item| self.push(item, store));
                Part::List(items.len())
            }
            Value::Record(fields) => {
                fields.iter().for_each(|(_, field)| self.push(field, store));
                Part::Record(fields.iter().map(|(name, _)| name.to_string()).collect())
            }
        };
        self.0.push(part);
    }

    fn restore(self) -> Option<Value> {
        let mut stack: Vec<Value> = Vec::new();
        for part in self.0 {
            let mut take = |count| Some(stack.split_off(stack.len().checked_sub(count)?));
            let value = match part {
                Part::Null => Value::Null,
                Part::Boolean(value) => Value::Boolean(value),
                Part::Integer(value) => Value::Integer(value),
                Part::Float(value) => Value::Float(value.parse().ok()?),
                Part::Duration(value) => Value::Duration(value),
                Part::Text(text) => Value::Text(text.into()),
                Part::Variant(name) => Value::Variant(name.into()),
                Part::Cited(fact) => Value::Cited(Arc::new(fact)),
                Part::Extern(json, standing) => {
                    Value::Extern(Arc::new(serde_json::from_str(&json).ok()?), standing)
                }
                Part::Conversation(turns) => {
                    let turn = |(role, text): (_, StoredText)| Turn { role, content: text.into() };
                    Value::Conversation(turns.into_iter().map(turn).collect())
                }
                Part::List(length) => Value::List(take(length)?.into()),
                Part::Record(names) => {
                    let fields = take(names.len())?;
                    Value::Record(names.into_iter().map(Into::into).zip(fields).collect())
                }
            };
            stack.push(value);
        }
        stack.pop().filter(|_| stack.is_empty())
    }
}

impl TryFrom<StoredValue> for Value {
    type Error = Error;

    fn try_from(stored: StoredValue) -> Result<Self, Error> {
        stored.restore().ok_or_else(|| Error::new(ErrorKind::Storage, "a stored value is damaged"))
    }
}

impl From<&Text> for StoredText {
    fn from(text: &Text) -> Self {
        let place = text.origin().map(|(source, start)| {
            let pages_up_to = |byte| source.pages.partition_point(|&(_, first)| first <= byte);
            let last = start + text.as_str().len().saturating_sub(1);
            let pages = &source.pages[pages_up_to(start).saturating_sub(1)..pages_up_to(last)];
            Place { source: source.name.clone(), start, pages: pages.to_vec(), file: None }
        });
        Self { text: text.as_str().to_owned(), standing: text.standing(), place }
    }
}

impl From<StoredText> for Text {
    fn from(StoredText { text, standing, place }: StoredText) -> Self {
        let text = Text::from(text).tainted(standing);
        match place {
            Some(Place { source, start, pages, file }) => {
                let media = file.map(|StoredFile(media)| media);
                text.placed(Arc::new(Source { name: source, pages, media }), start)
            }
            None => text,
        }
    }
}
