//! Serde for generated records.
//!
//! Serde's derives would do, but they run again at every edit of the user's crate, and take several
//! times as long as the rest of a block.

use std::fmt;
use std::marker::PhantomData;
use std::slice::Iter;

use axon_core::value::Value;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess};
use serde::{Deserializer, Serialize, Serializer};

use super::bridge::Bridge;

/// A record that reads itself from a map.
pub trait Record: Sized {
    const NAME: &'static str;
    const KEYS: &'static [&'static str];

    fn read<'de, A: MapAccess<'de>>(map: A) -> Result<Self, A::Error>;

    fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_struct(Self::NAME, Self::KEYS, Visitor(PhantomData))
    }
}

/// A field to write, by its bridge.
pub struct Written<'a, T, B>(pub &'a T, pub B);

impl<T: Serialize + DeserializeOwned, B: Bridge<T>> Serialize for Written<'_, T, B> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        B::serialize(self.0, to)
    }
}

/// A field to read, by its bridge.
pub struct Unread<T, B> {
    key: &'static str,
    value: Option<T>,
    bridge: PhantomData<B>,
}

impl<T: Serialize + DeserializeOwned, B: Bridge<T>> Unread<T, B> {
    pub fn new(key: &'static str, _: B) -> Self {
        Self { key, value: None, bridge: PhantomData }
    }

    /// The value that was read. Only an optional field may be absent.
    pub fn finish<E: de::Error>(self) -> Result<T, E> {
        let value = self.value.or_else(|| B::from_value(&Value::Null));
        value.ok_or_else(|| E::missing_field(self.key))
    }
}

impl<'de, T, B> DeserializeSeed<'de> for &mut Unread<T, B>
where
    T: Serialize + DeserializeOwned,
    B: Bridge<T>,
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self.value.replace(B::deserialize(from)?) {
            Some(_) => Err(de::Error::duplicate_field(self.key)),
            None => Ok(()),
        }
    }
}

struct Visitor<R>(PhantomData<R>);

impl<'de, R: Record> de::Visitor<'de> for Visitor<R> {
    type Value = R;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "struct {}", R::NAME)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<R, A::Error> {
        R::read(map)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, values: A) -> Result<R, A::Error> {
        R::read(InOrder { keys: R::KEYS.iter(), values })
    }
}

/// The fields in a format that leaves out their names.
struct InOrder<A> {
    keys: Iter<'static, &'static str>,
    values: A,
}

impl<'de, A: SeqAccess<'de>> MapAccess<'de> for InOrder<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        self.keys.next().map(|key| seed.deserialize(key.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.values.next_element_seed(seed)?.ok_or_else(|| de::Error::custom("too few fields"))
    }
}
