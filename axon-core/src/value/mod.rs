//! Values as a flow holds them. A clone is cheap: text and collections are shared.

mod citation;
mod text;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::ir::{Standing, Str};

pub use citation::{Citation, CitedFact};
pub use text::{Media, Source, Text};

/// A value of any AXON type.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    /// A `T?` with no value.
    #[default]
    Null,
    /// A `Boolean`.
    Boolean(bool),
    /// An `Integer`, or a range of them.
    Integer(i64),
    /// A `Float`, or a score.
    Float(f64),
    /// A `Duration`.
    Duration(Duration),
    /// Text of any kind.
    Text(Text),
    /// A variant of an enum.
    Variant(Str),
    /// A `CitedFact`.
    Cited(Arc<CitedFact>),
    /// A list.
    List(Arc<[Value]>),
    /// A record or an `EntityMap`, in order.
    Record(Arc<[(Str, Value)]>),
    /// A `Conversation`.
    Conversation(Arc<[Turn]>),
    /// A value of an `extern type`, as its JSON, with the standing of the text in it.
    Extern(Arc<serde_json::Value>, Standing),
}

/// One turn of a conversation.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Turn {
    /// Who spoke.
    pub role: Speaker,
    /// What they said.
    pub content: Text,
}

/// Who spoke in a conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    /// The caller's user.
    User,
    /// The model.
    Assistant,
}

impl Value {
    /// A record's field.
    pub fn field(&self, name: &str) -> Option<&Value> {
        match self {
            Self::Record(fields) => fields.iter().find(|(key, _)| key == name).map(|(_, v)| v),
            _ => None,
        }
    }

    /// The text of a text, or the claim of a cited fact.
    pub fn as_text(&self) -> Option<&Text> {
        match self {
            Self::Text(text) => Some(text),
            Self::Cited(fact) => Some(fact.claim_text()),
            _ => None,
        }
    }

    /// Any number, as a float.
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// The value as a string shows it: text as it is, anything else as JSON.
    pub fn display(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.as_str().into(),
            Self::Cited(fact) => fact.claim().into(),
            Self::Variant(name) => Cow::Borrowed(name),
            Self::Duration(duration) => duration_text(*duration).into(),
            _ => self.to_json().to_string().into(),
        }
    }

    /// The value as JSON.
    pub fn to_json(&self) -> serde_json::Value {
        // Every key is a string, so this cannot fail.
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Visits every value that is no list or record.
    pub fn for_each_leaf<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        match self {
            Self::List(items) => items.iter().for_each(|item| item.for_each_leaf(visit)),
            Self::Record(fields) => fields.iter().for_each(|(_, v)| v.for_each_leaf(visit)),
            leaf => visit(leaf),
        }
    }

    /// The worst standing of the text in it.
    pub fn standing(&self) -> Standing {
        let mut worst = Standing::Plain;
        self.for_each_leaf(&mut |leaf| match leaf {
            Self::Text(text) => worst = worst.max(text.standing()),
            Self::Extern(_, standing) => worst = worst.max(*standing),
            _ => {}
        });
        worst
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Boolean(value) => value.serialize(serializer),
            Self::Integer(value) => value.serialize(serializer),
            Self::Float(value) => value.serialize(serializer),
            Self::Duration(value) => duration_text(*value).serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Variant(name) => name.serialize(serializer),
            Self::Cited(fact) => fact.as_ref().serialize(serializer),
            Self::List(items) => items[..].serialize(serializer),
            Self::Conversation(turns) => turns[..].serialize(serializer),
            Self::Extern(json, _) => json.as_ref().serialize(serializer),
            Self::Record(fields) => {
                let mut map = serializer.serialize_map(Some(fields.len()))?;
                fields.iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
                map.end()
            }
        }
    }
}

/// The units of a duration, in milliseconds, largest first.
pub const DURATION_UNITS: [(&str, u64); 5] =
    [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1_000), ("ms", 1)];

/// A duration as a program writes it, in the largest unit that divides it: `90s`, `2h`.
pub fn duration_text(duration: Duration) -> String {
    if duration.is_zero() {
        return "0s".into();
    }
    let nanos = duration.as_nanos();
    let units = DURATION_UNITS.iter().map(|&(unit, millis)| (unit, u128::from(millis) * 1_000_000));
    match units.into_iter().find(|(_, size)| nanos.is_multiple_of(*size)) {
        Some((unit, size)) => format!("{}{unit}", nanos / size),
        None => format!("{}ms", nanos as f64 / 1e6),
    }
}

/// Reads a number and one of the units `ms s m h d`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.trim().split_at(text.trim().find(|c: char| c.is_alphabetic())?);
    let (_, millis) = DURATION_UNITS.iter().find(|(name, _)| *name == unit)?;
    let nanos = number.trim().parse::<f64>().ok()? * *millis as f64 * 1e6;
    (0.0..u64::MAX as f64).contains(&nanos).then(|| Duration::from_nanos(nanos.round() as u64))
}
