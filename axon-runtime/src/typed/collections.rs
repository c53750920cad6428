//! `EntityMap`, `Conversation` and `Uncertain<T>`.

use axon_core::value::{Speaker, Turn, Value};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use super::Typed;

/// What a probe found: a list of strings for each field, in the order of the fields.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct EntityMap(Vec<(String, Vec<String>)>);

impl EntityMap {
    /// What was found for a field, or `None` if the probe had no such field.
    pub fn get(&self, field: &str) -> Option<&[String]> {
        self.iter().find(|(name, _)| *name == field).map(|(_, found)| found)
    }

    /// Each field with what was found for it.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().map(|(name, found)| (name.as_str(), found.as_slice()))
    }
}

impl<K: Into<String>, V: IntoIterator<Item: Into<String>>> FromIterator<(K, V)> for EntityMap {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(fields: I) -> Self {
        let field =
            |(name, found): (K, V)| (name.into(), found.into_iter().map(Into::into).collect());
        Self(fields.into_iter().map(field).collect())
    }
}

impl Serialize for EntityMap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for EntityMap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        (serde_json::Map::deserialize(deserializer)?.into_iter())
            .map(|(name, found)| Ok((name, Vec::<String>::deserialize(found)?)))
            .collect::<Result<_, serde_json::Error>>()
            .map_err(serde::de::Error::custom)
    }
}

impl Typed for EntityMap {
    type Partial = Self;

    fn to_value(&self) -> Value {
        let fields = self.0.iter().map(|(name, found)| (name.clone().into(), found.to_value()));
        Value::Record(fields.collect())
    }

    fn from_value(value: &Value) -> Option<Self> {
        let Value::Record(fields) = value else { return None };
        fields
            .iter()
            .map(|(name, found)| Some((&**name, Vec::<String>::from_value(found)?)))
            .collect()
    }

    fn partial(json: &Json) -> Option<Self> {
        let fields = json.as_object()?.iter();
        Some(
            fields
                .filter_map(|(name, found)| Some((name, Vec::<String>::partial(found)?)))
                .collect(),
        )
    }
}

/// The caller's turns, which a step sends as real messages.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Conversation(Vec<Turn>);

impl Conversation {
    /// A conversation with no turns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a turn of the user's.
    #[must_use]
    pub fn user(mut self, text: &str) -> Self {
        self.push(Speaker::User, text);
        self
    }

    /// Adds a turn of the model's.
    #[must_use]
    pub fn assistant(mut self, text: &str) -> Self {
        self.push(Speaker::Assistant, text);
        self
    }

    /// Adds a turn.
    pub fn push(&mut self, role: Speaker, text: &str) {
        self.0.push(Turn { role, content: text.into() });
    }

    /// The turns, in order.
    pub fn turns(&self) -> &[Turn] {
        &self.0
    }
}

impl From<&Conversation> for Conversation {
    fn from(conversation: &Conversation) -> Self {
        conversation.clone()
    }
}

impl Typed for Conversation {
    type Partial = Json;

    fn to_value(&self) -> Value {
        Value::Conversation(self.0.as_slice().into())
    }

    fn from_value(value: &Value) -> Option<Self> {
        let Value::Conversation(turns) = value else { return None };
        Some(Self(turns.to_vec()))
    }

    fn partial(json: &Json) -> Option<Json> {
        Some(json.clone())
    }
}

/// A value that was made from a doubt. It does not convert to a `T`: the caller says that it
/// accepts the doubt, with [`assume`](Self::assume).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Uncertain<T>(T);

impl<T> Uncertain<T> {
    /// Marks a value as uncertain.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// The value, doubt and all.
    pub fn assume(self) -> T {
        self.0
    }

    /// Borrows the value, which stays uncertain.
    pub fn as_ref(&self) -> Uncertain<&T> {
        Uncertain(&self.0)
    }

    /// Makes another value from it, which is uncertain too.
    pub fn map<U>(self, make: impl FnOnce(T) -> U) -> Uncertain<U> {
        Uncertain(make(self.0))
    }
}

impl<T: Typed> Typed for Uncertain<T> {
    type Partial = T::Partial;

    fn to_value(&self) -> Value {
        self.0.to_value()
    }

    fn from_value(value: &Value) -> Option<Self> {
        T::from_value(value).map(Self)
    }

    fn partial(json: &Json) -> Option<T::Partial> {
        T::partial(json)
    }
}
