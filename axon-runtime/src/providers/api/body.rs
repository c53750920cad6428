//! A JSON tree that borrows its text, so that a document is copied once: into the bytes to send.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value as Json;

use crate::escape;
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
        self.write(&mut bytes)?;
        Ok(bytes)
    }

    fn write(&self, out: &mut Vec<u8>) -> serde_json::Result<()> {
        match self {
            Self::Absent => out.extend_from_slice(b"null"),
            Self::Str(text) => write_string(out, [*text]),
            Self::Text(parts) => write_string(out, texts(parts)),
            Self::Base64(None, bytes) => write_string(out, [&*STANDARD.encode(bytes)]),
            Self::Base64(Some(kind), bytes) => {
                write_string(out, ["data:", kind, ";base64,", &STANDARD.encode(bytes)]);
            }
            Self::Owned(json) => serde_json::to_writer(out, json)?,
            Self::Borrowed(json) => serde_json::to_writer(out, json)?,
            Self::Bool(value) => serde_json::to_writer(out, value)?,
            Self::Schema(schema) => out.extend_from_slice(schema.json.get().as_bytes()),
            Self::List(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    item.write(out)?;
                }
                out.push(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                let present = members.iter().filter(|(_, value)| !value.is_absent());
                for (index, (name, value)) in present.enumerate() {
                    out.extend((index > 0).then_some(b','));
                    write_string(out, [*name]);
                    out.push(b':');
                    value.write(out)?;
                }
                out.push(b'}');
            }
        }
        Ok(())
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

/// Writes texts as one JSON string.
fn write_string<'a>(out: &mut Vec<u8>, texts: impl IntoIterator<Item = &'a str>) {
    out.push(b'"');
    for text in texts {
        let mut rest = text.as_bytes();
        while let Some(at) = escape::find(rest) {
            out.extend_from_slice(&rest[..at]);
            match rest[at] {
                b'\n' => out.extend_from_slice(b"\\n"),
                mark @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', mark]),
                b'\r' => out.extend_from_slice(b"\\r"),
                b'\t' => out.extend_from_slice(b"\\t"),
                control => out.extend_from_slice(format!("\\u{control:04x}").as_bytes()),
            }
            rest = &rest[at + 1..];
        }
        out.extend_from_slice(rest);
    }
    out.push(b'"');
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_reads_back_the_same() {
        let mut rng = fastrand::Rng::with_seed(1);
        let plain = ["a clean run of more than one block", "é語🦀", " "];
        for _ in 0..2000 {
            let piece = |_| match rng.u8(..) {
                byte @ ..128 => char::from(byte).to_string(),
                other => plain[usize::from(other) % 3].to_owned(),
            };
            let text: String = (0..20).map(piece).collect();
            let bytes = object! { "a": Body::Absent, "b": &text, "c": true }.to_bytes().unwrap();
            let read: Json = serde_json::from_slice(&bytes).unwrap();
            assert_eq!(read, serde_json::json!({ "b": text, "c": true }));
        }
    }
}
