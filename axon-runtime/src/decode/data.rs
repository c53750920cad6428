//! JSON in a schema's form. It borrows its text from the reply and its keys from the schema, since
//! to copy and hash them would be most of the cost of reading a reply.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Number, Value as Json};

use super::number;

pub(crate) type Member<'a> = (Cow<'a, str>, Data<'a>);

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Data<'a> {
    #[default]
    Null,
    Boolean(bool),
    Number(Number),
    Text(Cow<'a, str>),
    List(Vec<Data<'a>>),
    /// No key is there twice.
    Object(Vec<Member<'a>>),
}

impl Data<'_> {
    /// An object's member; null if there is none.
    pub fn get(&self, key: &str) -> &Self {
        let Self::Object(members) = self else { return &Self::Null };
        members.iter().find(|(name, _)| name == key).map_or(&Self::Null, |(_, data)| data)
    }

    /// Moves out an object's member; null if there is none.
    pub fn take(&mut self, key: &str) -> Self {
        let Self::Object(members) = self else { return Self::Null };
        let found = members.iter_mut().find(|(name, _)| name == key);
        found.map(|(_, data)| std::mem::take(data)).unwrap_or_default()
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// JSON equality in which `1` equals `1.0`, and the order of keys does not count.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => number::compare(a, b).is_eq(),
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b))
            }
            (Self::Object(a), Self::Object(b)) => {
                let b: HashMap<&str, &Self> = b.iter().map(|(key, data)| (&**key, data)).collect();
                a.len() == b.len()
                    && a.iter().all(|(key, a)| b.get(&**key).is_some_and(|b| a.is_same(b)))
            }
            _ => self == other,
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Boolean(value) => Json::Bool(*value),
            Self::Number(number) => Json::Number(number.clone()),
            Self::Text(text) => text.as_ref().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Object(all) => all.iter().map(|(key, data)| (&**key, data.to_json())).collect(),
        }
    }
}

impl From<Json> for Data<'_> {
    fn from(json: Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Boolean(value),
            Json::Number(number) => Self::Number(number),
            Json::String(text) => Self::Text(text.into()),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Json::Object(all) => {
                Self::Object(all.into_iter().map(|(key, json)| (key.into(), json.into())).collect())
            }
        }
    }
}
