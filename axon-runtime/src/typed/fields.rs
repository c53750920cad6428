//! `Typed` and serde for any record, by way of its fields as a tree of pairs.
//!
//! Whatever a macro generates, rustc checks again at each edit. So a record's own code only takes
//! it apart and puts it together, and the work is here. Serde's derives alone would cost more.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::slice::Iter;

use axon_core::value::Value;
use serde::de::{self, DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess};
use serde::ser::SerializeStruct;
use serde::{Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use super::bridge::Bridge;

type Keys = &'static [&'static str];

/// What [`record_impl!`](crate::record_impl) says of a struct.
pub trait Record: Sized + 'static {
    const NAME: &'static str;
    const KEYS: Keys;
    type Fields: Fields;
    type SoFar;

    fn parts(&self) -> <Self::Fields as Fields>::Borrowed<'_>;

    fn whole(parts: <Self::Fields as Fields>::Owned) -> Self;

    fn so_far(parts: <Self::Fields as Fields>::Partial) -> Self::SoFar;
}

pub fn to_value<R: Record>(record: &R) -> Value {
    let mut values = Vec::with_capacity(R::KEYS.len());
    R::Fields::to_values(record.parts(), &mut values);
    Value::Record(R::KEYS.iter().copied().map(Cow::Borrowed).zip(values).collect())
}

pub fn from_value<R: Record>(value: &Value) -> Option<R> {
    R::Fields::from_value(R::KEYS, value).map(R::whole)
}

pub fn partial<R: Record>(json: &Json) -> Option<R::SoFar> {
    json.is_object().then(|| R::so_far(R::Fields::partial(R::KEYS, json)))
}

pub fn serialize<R: Record, S: Serializer>(record: &R, to: S) -> Result<S::Ok, S::Error> {
    let mut to = to.serialize_struct(R::NAME, R::KEYS.len())?;
    R::Fields::write(R::KEYS, record.parts(), &mut to)?;
    to.end()
}

pub fn deserialize<'de, R: Record, D: Deserializer<'de>>(from: D) -> Result<R, D::Error> {
    from.deserialize_struct(R::NAME, R::KEYS, Visitor(PhantomData))
}

/// One field, as its [`Bridge`], or a pair of these. The keys that a method gets start at its own.
pub trait Fields: 'static {
    const COUNT: usize;
    type Owned;
    type Borrowed<'a>;
    type Partial;
    /// The fields while serde reads them.
    type Slots: Default;

    fn to_values(fields: Self::Borrowed<'_>, values: &mut Vec<Value>);

    fn from_value(keys: Keys, record: &Value) -> Option<Self::Owned>;

    fn partial(keys: Keys, record: &Json) -> Self::Partial;

    fn write<S: SerializeStruct>(
        keys: Keys,
        fields: Self::Borrowed<'_>,
        to: &mut S,
    ) -> Result<(), S::Error>;

    /// Reads the map's next value into the slot at an index, and says if that was already full.
    fn read<'de, A: MapAccess<'de>>(
        at: usize,
        slots: &mut Self::Slots,
        map: &mut A,
    ) -> Result<bool, A::Error>;

    /// The fields, or the key of one that is missing.
    fn finish(keys: Keys, slots: Self::Slots) -> Result<Self::Owned, &'static str>;
}

impl<B: Bridge> Fields for B {
    const COUNT: usize = 1;
    type Owned = B::Rust;
    type Borrowed<'a> = &'a B::Rust;
    type Partial = Option<B::Partial>;
    type Slots = Option<B::Rust>;

    fn to_values(field: &B::Rust, values: &mut Vec<Value>) {
        values.push(B::to_value(field));
    }

    fn from_value(keys: Keys, record: &Value) -> Option<B::Rust> {
        <B as Bridge>::from_value(record.field(keys[0])?)
    }

    fn partial(keys: Keys, record: &Json) -> Option<B::Partial> {
        <B as Bridge>::partial(record.get(keys[0])?)
    }

    fn write<S: SerializeStruct>(keys: Keys, field: &B::Rust, to: &mut S) -> Result<(), S::Error> {
        to.serialize_field(keys[0], &Written::<B>(field))
    }

    fn read<'de, A: MapAccess<'de>>(
        _: usize,
        slot: &mut Self::Slots,
        map: &mut A,
    ) -> Result<bool, A::Error> {
        Ok(slot.replace(map.next_value_seed(Unread::<B>(PhantomData))?).is_some())
    }

    fn finish(keys: Keys, slot: Self::Slots) -> Result<B::Rust, &'static str> {
        // Only an optional field may be absent.
        slot.or_else(|| <B as Bridge>::from_value(&Value::Null)).ok_or(keys[0])
    }
}

impl<L: Fields, R: Fields> Fields for (L, R) {
    const COUNT: usize = L::COUNT + R::COUNT;
    type Owned = (L::Owned, R::Owned);
    type Borrowed<'a> = (L::Borrowed<'a>, R::Borrowed<'a>);
    type Partial = (L::Partial, R::Partial);
    type Slots = (L::Slots, R::Slots);

    fn to_values((left, right): Self::Borrowed<'_>, values: &mut Vec<Value>) {
        L::to_values(left, values);
        R::to_values(right, values);
    }

    fn from_value(keys: Keys, record: &Value) -> Option<Self::Owned> {
        Some((L::from_value(keys, record)?, R::from_value(&keys[L::COUNT..], record)?))
    }

    fn partial(keys: Keys, record: &Json) -> Self::Partial {
        (L::partial(keys, record), R::partial(&keys[L::COUNT..], record))
    }

    fn write<S: SerializeStruct>(
        keys: Keys,
        (left, right): Self::Borrowed<'_>,
        to: &mut S,
    ) -> Result<(), S::Error> {
        L::write(keys, left, to)?;
        R::write(&keys[L::COUNT..], right, to)
    }

    fn read<'de, A: MapAccess<'de>>(
        at: usize,
        (left, right): &mut Self::Slots,
        map: &mut A,
    ) -> Result<bool, A::Error> {
        match at.checked_sub(L::COUNT) {
            None => L::read(at, left, map),
            Some(at) => R::read(at, right, map),
        }
    }

    fn finish(keys: Keys, (left, right): Self::Slots) -> Result<Self::Owned, &'static str> {
        Ok((L::finish(keys, left)?, R::finish(&keys[L::COUNT..], right)?))
    }
}

struct Written<'a, B: Bridge>(&'a B::Rust);

impl<B: Bridge> Serialize for Written<'_, B> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        B::serialize(self.0, to)
    }
}

struct Unread<B>(PhantomData<B>);

impl<'de, B: Bridge> DeserializeSeed<'de> for Unread<B> {
    type Value = B::Rust;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<B::Rust, D::Error> {
        B::deserialize(from)
    }
}

struct Visitor<R>(PhantomData<R>);

impl<'de, R: Record> de::Visitor<'de> for Visitor<R> {
    type Value = R;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "struct {}", R::NAME)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<R, A::Error> {
        let mut slots = Default::default();
        while let Some(key) = map.next_key::<String>()? {
            let Some(at) = R::KEYS.iter().position(|known| *known == key) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            if R::Fields::read(at, &mut slots, &mut map)? {
                return Err(de::Error::duplicate_field(R::KEYS[at]));
            }
        }
        R::Fields::finish(R::KEYS, slots).map(R::whole).map_err(de::Error::missing_field)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, values: A) -> Result<R, A::Error> {
        self.visit_map(InOrder { keys: R::KEYS.iter(), values })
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
