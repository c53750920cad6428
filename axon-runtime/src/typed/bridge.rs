//! How generated code moves a value into a flow and back, and through serde.
//!
//! An `extern type` is the user's, or another crate's, and so cannot implement [`Typed`]. The macro
//! knows each type, and names the bridge that it takes.

use std::fmt::Debug;
use std::marker::PhantomData;

use axon_core::value::{Value, parse_duration};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use super::{Typed, foreign};

/// [`Typed`] and serde for a type, from outside it.
pub trait Bridge: 'static {
    type Rust: Serialize + DeserializeOwned + 'static;
    type Partial: Debug + Clone + Send + 'static;

    fn to_value(value: &Self::Rust) -> Value;

    fn from_value(value: &Value) -> Option<Self::Rust>;

    fn partial(json: &Json) -> Option<Self::Partial>;

    fn serialize<S: Serializer>(value: &Self::Rust, to: S) -> Result<S::Ok, S::Error> {
        value.serialize(to)
    }

    fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Self::Rust, D::Error> {
        Self::Rust::deserialize(from)
    }
}

/// For a type that is [`Typed`].
pub struct Own<T>(PhantomData<T>);

/// For `Duration`, and any nest around it. Serde's own form of a duration is not AXON's.
pub struct Durations<T>(PhantomData<T>);

/// For an `extern type` in so many `List`s, and any number of `?`s and `Uncertain`s.
pub struct Foreign<T, const LISTS: usize>(PhantomData<T>);

impl<T: Typed + Serialize + DeserializeOwned> Bridge for Own<T> {
    type Rust = T;
    type Partial = T::Partial;

    fn to_value(value: &T) -> Value {
        value.to_value()
    }

    fn from_value(value: &Value) -> Option<T> {
        T::from_value(value)
    }

    fn partial(json: &Json) -> Option<T::Partial> {
        T::partial(json)
    }
}

impl<T: Typed + Serialize + DeserializeOwned> Bridge for Durations<T> {
    type Rust = T;
    type Partial = T::Partial;

    fn to_value(value: &T) -> Value {
        value.to_value()
    }

    fn from_value(value: &Value) -> Option<T> {
        T::from_value(value)
    }

    fn partial(json: &Json) -> Option<T::Partial> {
        T::partial(json)
    }

    fn serialize<S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        value.to_value().serialize(to)
    }

    fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        fn durations(json: &Json) -> Option<Value> {
            match json {
                Json::Null => Some(Value::Null),
                Json::Array(items) => {
                    items.iter().map(durations).collect::<Option<_>>().map(Value::List)
                }
                text => parse_duration(text.as_str()?).map(Value::Duration),
            }
        }
        let json = Json::deserialize(from)?;
        durations(&json).as_ref().and_then(T::from_value).ok_or_else(|| {
            D::Error::custom(format_args!("{json} does not fit: a duration is written as \"90s\""))
        })
    }
}

impl<T: Serialize + DeserializeOwned + 'static, const LISTS: usize> Bridge for Foreign<T, LISTS> {
    type Rust = T;
    type Partial = Json;

    fn to_value(value: &T) -> Value {
        foreign::to_value(value, LISTS)
    }

    fn from_value(value: &Value) -> Option<T> {
        foreign::from_value(value).ok()
    }

    fn partial(json: &Json) -> Option<Json> {
        Some(json.clone())
    }
}

/// An argument of a generated function, as its flow holds it.
pub fn argument<B: Bridge>(given: impl Into<B::Rust>) -> Value {
    B::to_value(&given.into())
}

/// Says why a value is refused, if it is.
pub type Check = fn(&Value) -> Result<(), String>;

/// Runs a type's `where` function.
pub fn check_rule<B: Bridge>(
    value: &Value,
    rule: fn(&B::Rust) -> Result<(), String>,
) -> Result<(), String> {
    rule(&B::from_value(value).ok_or("the value does not fit its Rust type")?)
}

/// A type that a macro made, with a hash of its declaration.
#[diagnostic::on_unimplemented(
    message = "axon[E0022]: `{Self}` was not made by `axon!` or `include_axon!`",
    note = "to use a Rust type of your own, declare an `extern type`"
)]
pub trait Declared {
    const SHAPE: u64;
    /// Its `where` functions, in order.
    const RULES: &'static [Check] = &[];
}

/// Fails the build unless `T` was made from a declaration with this hash.
#[track_caller]
pub const fn assert_shape<T: Declared>(shape: u64, otherwise: &str) {
    assert!(T::SHAPE == shape, "{}", otherwise);
}
