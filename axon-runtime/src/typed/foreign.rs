//! `extern type`s, which cross into a flow as their JSON.
//!
//! Each function takes the extern type itself or any nest of `Vec`, `Option` and `Uncertain`
//! around it. The partial form of all of these is plain JSON.

use std::sync::Arc;

use axon_core::ir::Standing;
use axon_core::value::Value;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value as Json;

/// The value as a flow holds it; `lists` is the number of `List`s around the extern type.
pub fn to_value<T: Serialize>(value: &T, lists: usize) -> Value {
    fn split(json: Json, lists: usize) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Array(items) if lists > 0 => {
                Value::List(items.into_iter().map(|item| split(item, lists - 1)).collect())
            }
            json => Value::Extern(Arc::new(json), Standing::Plain),
        }
    }
    match serde_json::to_value(value) {
        Ok(json) => split(json, lists),
        // No extern type takes text, so the run refuses this argument and shows the reason.
        Err(error) => format!("a value that cannot be serialised: {error}").into(),
    }
}

/// The Rust value, or serde's reason why there is none.
pub fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    let made = match value {
        Value::Extern(json, _) => T::deserialize(&**json),
        nested => T::deserialize(nested.to_json()),
    };
    made.map_err(|error| error.to_string())
}

/// Says why the value is no `T`, if it is not.
pub fn check<T: DeserializeOwned>(value: &Value) -> Result<(), String> {
    from_value::<T>(value).map(drop)
}

/// The type's JSON Schema.
pub fn schema<T: JsonSchema>() -> Json {
    schemars::SchemaGenerator::default().into_root_schema_for::<T>().to_value()
}
