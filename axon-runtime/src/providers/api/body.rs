//! A JSON tree that borrows its text, so that a document is copied once: into the bytes to send.

use std::fmt;
use std::sync::Arc;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use crate::model::Part;
use crate::providers::dialect::Translated;

/// An object of the members whose values are not [`Body::Absent`].
macro_rules! object {
    ($($name:literal: $value:expr),* $(,)?) => {
        Body::Object(vec![$(($name, Body::from($value))),*])
    };
}

pub(in crate::providers) enum Body<'a> {
    /// Leaves out the member that has it: providers reject `null` for a field that is unset.
    Absent,
    Str(&'a str),
    /// The texts among these parts, as one string.
    Text(&'a [Part]),
    /// Bytes in base64; a data URL if there is a media type.
    Base64(Option<&'a str>, &'a [u8]),
    Owned(Box<Json>),
    Borrowed(&'a Json),
    Bool(bool),
    Schema(Arc<Translated>),
    List(Vec<Body<'a>>),
    Object(Vec<(&'static str, Body<'a>)>),
}

impl Body<'_> {
    /// Absent if it is a list or an object with nothing in it.
    pub fn unless_empty(self) -> Self {
        match &self {
            Self::List(items) if items.is_empty() => Self::Absent,
            Self::Object(members) if members.iter().all(|(_, value)| value.is_absent()) => {
                Self::Absent
            }
            _ => self,
        }
    }

    /// The object with one more member.
    pub fn with(mut self, name: &'static str, value: impl Into<Self>) -> Self {
        if let Self::Object(members) = &mut self {
            members.push((name, value.into()));
        }
        self
    }

    pub fn to_bytes(&self) -> serde_json::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size());
        serde_json::to_writer(&mut bytes, self)?;
        Ok(bytes)
    }

    fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    /// Enough room for most text once it is escaped, so that the buffer need not move.
    fn size(&self) -> usize {
        let escaped = |text: &str| text.len() + text.len() / 8;
        32 + match self {
            Self::Str(text) => escaped(text),
            Self::Text(parts) => texts(parts).map(escaped).sum(),
            Self::Base64(_, bytes) => bytes.len() / 3 * 4,
            Self::Schema(schema) => schema.json.get().len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Object(members) => members.iter().map(|(_, value)| value.size()).sum(),
            Self::Absent | Self::Owned(_) | Self::Borrowed(_) | Self::Bool(_) => 0,
        }
    }
}

pub(super) fn texts(parts: &[Part]) -> impl Iterator<Item = &str> {
    parts.iter().filter_map(|part| match part {
        Part::Text(text) => Some(text.as_str()),
        _ => None,
    })
}

impl Serialize for Body<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absent => to.serialize_none(),
            Self::Str(text) => to.serialize_str(text),
            Self::Text(parts) => to.collect_str(&fmt::from_fn(|f| {
                texts(parts).try_for_each(|text| f.write_str(text))
            })),
            Self::Base64(media_type, bytes) => {
                let data = Base64Display::new(bytes, &STANDARD);
                match media_type {
                    Some(kind) => to.collect_str(&format_args!("data:{kind};base64,{data}")),
                    None => to.collect_str(&data),
                }
            }
            Self::Owned(json) => json.serialize(to),
            Self::Borrowed(json) => json.serialize(to),
            Self::Bool(value) => to.serialize_bool(*value),
            Self::Schema(schema) => schema.json.serialize(to),
            Self::List(items) => to.collect_seq(items),
            Self::Object(members) => {
                let present = members.iter().filter(|(_, value)| !value.is_absent());
                to.collect_map(present.map(|(name, value)| (name, value)))
            }
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $convert:expr),* $(,)?) => {$(
        impl<'a> From<$from> for Body<'a> {
            fn from(value: $from) -> Self {
                $convert(value)
            }
        }
    )*};
}

conversions! {
    &'a str => Self::Str,
    &'a String => |text: &'a String| Self::Str(text),
    &'a Json => Self::Borrowed,
    bool => Self::Bool,
    Arc<Translated> => Self::Schema,
    Vec<Body<'a>> => Self::List,
    Json => |json| Self::Owned(Box::new(json)),
    u64 => |number| Json::from(number).into(),
    u32 => |number| Json::from(number).into(),
    f64 => |number| Json::from(number).into(),
}

impl<'a, T: Into<Body<'a>>> From<Option<T>> for Body<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}

impl<'a> FromIterator<Body<'a>> for Body<'a> {
    fn from_iter<I: IntoIterator<Item = Body<'a>>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}
