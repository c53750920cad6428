//! A value as the reply wrote it: keys may repeat, and numbers are still text.

use std::borrow::Cow;

use serde_json::Value;

use super::error::excerpt;
use super::{MAX_DEPTH, number};

pub(super) type Entry<'a> = (Cow<'a, str>, Node<'a>);

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Node<'a> {
    Null,
    Boolean(bool),
    /// In JSON's own spelling.
    Number(Cow<'a, str>),
    Text(Cow<'a, str>),
    /// Text with no quote marks. Only a choice can be read from it.
    Word(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Object(Vec<Entry<'a>>),
}

impl<'a> Node<'a> {
    /// `None` if the value is nested too deep.
    pub fn from_value(value: &'a Value, depth: usize) -> Option<Self> {
        let child = |value| Self::from_value(value, depth + 1);
        Some(match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Boolean(*value),
            Value::Number(number) => Self::Number(number.to_string().into()),
            Value::String(text) => Self::Text(text.into()),
            _ if depth == MAX_DEPTH => return None,
            Value::Array(items) => Self::List(items.iter().map(child).collect::<Option<_>>()?),
            Value::Object(map) => Self::Object(
                map.iter().map(|(k, v)| Some((k.into(), child(v)?))).collect::<Option<_>>()?,
            ),
        })
    }

    pub fn into_owned(self) -> Node<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Node::Null,
            Self::Boolean(value) => Node::Boolean(value),
            Self::Number(text) => Node::Number(own(text)),
            Self::Text(text) => Node::Text(own(text)),
            Self::Word(text) => Node::Word(own(text)),
            Self::List(items) => Node::List(items.into_iter().map(Self::into_owned).collect()),
            Self::Object(all) => {
                Node::Object(all.into_iter().map(|(k, v)| (own(k), v.into_owned())).collect())
            }
        }
    }

    /// The value without the parts that JSON cannot hold.
    pub fn into_partial(self) -> Option<Value> {
        Some(match self {
            Self::Null => Value::Null,
            Self::Boolean(value) => value.into(),
            Self::Number(text) => number::any(&text).ok()?.into(),
            Self::Text(text) => text.into(),
            Self::Word(_) => return None,
            Self::List(items) => items.into_iter().filter_map(Self::into_partial).collect(),
            Self::Object(entries) => {
                entries.into_iter().filter_map(|(k, v)| Some((k, v.into_partial()?))).collect()
            }
        })
    }

    /// Roughly the bytes that it takes to write.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::Null | Self::Boolean(_) => 0,
            Self::Number(text) | Self::Text(text) | Self::Word(text) => text.len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Object(entries) => entries.iter().map(|(k, v)| k.len() + v.size()).sum(),
        }
    }

    pub fn is_container(&self) -> bool {
        matches!(self, Self::List(_) | Self::Object(_))
    }

    /// Whether it holds nothing that could be lost.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Null | Self::Boolean(false) => true,
            Self::Text(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Whether it is a JSON Schema of an object or a list.
    pub fn is_schema(&self) -> bool {
        let Self::Object(entries) = self else { return false };
        let get = |name| entries.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        let parts = match get("type") {
            Some(Self::Text(kind)) if kind == "object" => get("properties"),
            Some(Self::Text(kind)) if kind == "array" => get("items"),
            _ => None,
        };
        matches!(parts, Some(Self::Object(_)))
    }

    /// Whether it only shows a format, as `{"name": "...", "age": integer}` does.
    pub fn is_template(&self, key: &str) -> bool {
        let names_type = |text: &str| {
            ["...", "…", "string", "number", "integer", "float", "boolean"]
                .iter()
                .any(|word| text.eq_ignore_ascii_case(word))
        };
        let is_slot = |text: &str| match text.strip_prefix('<').and_then(|t| t.strip_suffix('>')) {
            Some(inner) => names_type(inner) || inner.eq_ignore_ascii_case(key),
            None => names_type(text),
        };
        match self {
            Self::Text(text) | Self::Word(text) => is_slot(text),
            Self::List(items) => !items.is_empty() && items.iter().all(|v| v.is_template(key)),
            Self::Object(all) => !all.is_empty() && all.iter().all(|(k, v)| v.is_template(k)),
            _ => false,
        }
    }

    /// One placeholder may be a real answer, as in `{"type": "string"}`; several and no other are not.
    pub fn is_unfilled_form(&self) -> bool {
        self.is_template("") && self.leaves() > 1
    }

    fn leaves(&self) -> usize {
        match self {
            Self::List(items) => items.first().map_or(0, Self::leaves),
            Self::Object(entries) => entries.iter().map(|(_, value)| value.leaves()).sum(),
            _ => 1,
        }
    }

    /// The value as a message names it.
    pub fn describe(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Boolean(value) => value.to_string(),
            Self::Number(text) => excerpt(text),
            Self::Text(text) => Value::from(excerpt(text)).to_string(),
            Self::Word(text) => format!("the unquoted text `{}`", excerpt(text)),
            Self::List(items) => format!("a list of {}", items.len()),
            Self::Object(_) if self.is_schema() => "a JSON Schema".into(),
            Self::Object(_) => "an object".into(),
        }
    }
}
