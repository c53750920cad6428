//! The Rust side of AXON's types.
//!
//! Generated code declares each of a program's types with [`text_type!`](crate::text_type) or
//! [`number_type!`](crate::number_type) or, beside an item of its own, with
//! [`record_impl!`](crate::record_impl) or [`enum_impl!`](crate::enum_impl). These name everything
//! through one alias, since a user's type may have any other name.

#[doc(hidden)]
mod bridge;
mod collections;
mod document;
#[doc(hidden)]
pub mod fields;
pub mod foreign;
mod number;
mod record;
mod text;
mod variants;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use axon_core::value::{CitedFact, Value, parse_duration};
use serde_json::Value as Json;

pub use collections::{Conversation, EntityMap, Uncertain};
pub use document::Document;
pub use number::{ConfidenceScore, InRange, OutOfRange, RiskScore, SentimentScore};
pub use record::{RankedClaim, ReportRisk, StructuredReport};
pub use text::{
    Chunk, FactualClaim, Opinion, ReasoningChain, Speculation, Summary, Translation, Uncertainty,
};

/// What generated code names.
pub mod glue {
    pub use std::convert::Into;
    pub use std::option::Option;
    pub use std::primitive::str;
    pub use std::result::Result;
    pub use std::string::String;

    pub use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub use super::bridge::*;
    pub use super::fields;
    pub use super::variants::{read_variant, variant};
}

/// A Rust type that stands for an AXON type.
pub trait Typed: Sized + Send + 'static {
    /// The type while a reply is streaming: every field optional, and plain text and numbers in
    /// place of checked ones.
    type Partial: Debug + Clone + Send + 'static;

    /// The value as a flow holds it.
    fn to_value(&self) -> Value;

    /// The Rust value, or `None` if the value is of another type.
    fn from_value(value: &Value) -> Option<Self>;

    /// What an unfinished reply says so far.
    fn partial(json: &Json) -> Option<Self::Partial>;
}

/// Any value: for flows that are compiled at run time.
impl Typed for Value {
    type Partial = Json;

    fn to_value(&self) -> Value {
        self.clone()
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(value.clone())
    }

    fn partial(json: &Json) -> Option<Json> {
        Some(json.clone())
    }
}

macro_rules! scalar {
    ($($ty:ty: $variant:ident, $from_value:expr, $partial:expr;)*) => {$(
        impl Typed for $ty {
            type Partial = Self;

            fn to_value(&self) -> Value {
                Value::$variant(*self)
            }

            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::$variant(value) => Some(*value),
                    other => $from_value(other),
                }
            }

            fn partial(json: &Json) -> Option<Self> {
                $partial(json)
            }
        }
    )*};
}

scalar! {
    bool: Boolean, |_| None, Json::as_bool;
    i64: Integer, |_| None, Json::as_i64;
    f64: Float, Value::as_float, Json::as_f64;
    Duration: Duration, |_| None, |json: &Json| parse_duration(json.as_str()?);
}

impl Typed for String {
    type Partial = Self;

    fn to_value(&self) -> Value {
        self.as_str().into()
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(value.as_text()?.as_str().to_owned())
    }

    fn partial(json: &Json) -> Option<Self> {
        // A fact that needs evidence arrives as a quote and a claim.
        Some(json.get("claim").unwrap_or(json).as_str()?.to_owned())
    }
}

/// A [`CitedFact`] while it streams. Its quote has not been looked for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PartialFact {
    /// The quote so far.
    pub quote: Option<String>,
    /// The claim so far.
    pub claim: Option<String>,
}

impl Typed for CitedFact {
    type Partial = PartialFact;

    fn to_value(&self) -> Value {
        Value::Cited(Arc::new(self.clone()))
    }

    fn from_value(value: &Value) -> Option<Self> {
        let Value::Cited(fact) = value else { return None };
        Some(Self::clone(fact))
    }

    fn partial(json: &Json) -> Option<PartialFact> {
        let text = |key| json.get(key).and_then(String::partial);
        Some(PartialFact { quote: text("quote"), claim: text("claim") })
    }
}

impl<T: Typed> Typed for Vec<T> {
    type Partial = Vec<T::Partial>;

    fn to_value(&self) -> Value {
        Value::List(self.iter().map(T::to_value).collect())
    }

    fn from_value(value: &Value) -> Option<Self> {
        let Value::List(items) = value else { return None };
        items.iter().map(T::from_value).collect()
    }

    fn partial(json: &Json) -> Option<Self::Partial> {
        Some(json.as_array()?.iter().map_while(T::partial).collect())
    }
}

impl<T: Typed> Typed for Option<T> {
    type Partial = Option<T::Partial>;

    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            present => T::from_value(present).map(Some),
        }
    }

    fn partial(json: &Json) -> Option<Self::Partial> {
        if json.is_null() { Some(None) } else { T::partial(json).map(Some) }
    }
}

impl<T: Typed> Typed for Box<T> {
    type Partial = Box<T::Partial>;

    fn to_value(&self) -> Value {
        T::to_value(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        T::from_value(value).map(Box::new)
    }

    fn partial(json: &Json) -> Option<Self::Partial> {
        T::partial(json).map(Box::new)
    }
}
