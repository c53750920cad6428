//! Reply decoding that forgives form and never guesses content.
//!
//! A reply goes through three stages: `answer` picks the one answer out of thinking and prose,
//! `parse` reads its JSON, however sloppy, and `fit` holds that against the compiled `schema`.
//!
//! ```
//! use axon_runtime::decode::{Repair, Shape};
//! use serde_json::json;
//!
//! let shape = Shape::new(&json!({"type": "array", "items": {"type": "integer"}}));
//! let decoded = shape.decode("[1, 2,]")?;
//! assert_eq!(decoded.value, json!([1, 2]));
//! assert_eq!(decoded.repairs, [Repair::ExtraComma]);
//! assert!(shape.decode("[1, 2,").unwrap_err().is_cut_off());
//! # Ok::<(), axon_runtime::decode::DecodeError>(())
//! ```

mod answer;
mod data;
mod error;
mod fit;
mod names;
mod node;
mod number;
mod parse;
mod record;
mod repair;
mod rule;
mod scan;
mod schema;
mod string;
#[cfg(test)]
mod tests;
mod union;

use serde_json::Value;

pub(crate) use data::{Data, Member};
pub use error::DecodeError;
pub use repair::Repair;

use crate::model::MAX_REPLY_BYTES;
use node::Node;
use repair::Repairs;
use rule::Rules;

/// The most lists and objects that may be open at once.
const MAX_DEPTH: usize = 128;

/// A JSON Schema, compiled for decoding replies.
#[derive(Debug, Clone)]
pub struct Shape {
    rules: Rules,
}

/// A value that conforms to its schema.
#[derive(Debug, Clone, PartialEq)]
pub struct Decoded {
    /// The value, with keys spelled and ordered as the schema has them.
    pub value: Value,
    /// Each kind of repair that it took, once; empty for a clean reply.
    pub repairs: Vec<Repair>,
}

impl Shape {
    /// Compiles a schema. Unknown keywords, and references to other documents, are ignored.
    pub fn new(schema: &Value) -> Self {
        Self { rules: schema::compile(schema) }
    }

    /// The one answer that a complete reply gives.
    pub fn decode(&self, reply: &str) -> Result<Decoded, DecodeError> {
        if reply.len() > MAX_REPLY_BYTES {
            return Err(DecodeError::whole("the reply is longer than the limit of 16 MiB"));
        }
        answer::decode(&self.rules, reply).map(Decoded::new)
    }

    /// Like [`decode`](Self::decode) with no copy, for a reply that has been held against its limit.
    pub(crate) fn read<'a>(
        &'a self,
        reply: &'a str,
    ) -> Result<(Data<'a>, Vec<Repair>), DecodeError> {
        answer::decode(&self.rules, reply).map(|(data, repairs)| (data, repairs.to_vec()))
    }

    /// Like [`decode`](Self::decode), for data that is already parsed.
    pub fn conform(&self, value: Value) -> Result<Decoded, DecodeError> {
        let node =
            Node::from_value(&value, 0).ok_or_else(|| DecodeError::whole(parse::TOO_DEEP))?;
        fit::conform(&self.rules, &node, Repairs::default()).map(Decoded::new)
    }

    /// What a reply that is still arriving says so far. It is not checked against the schema.
    ///
    /// Open strings, lists and objects are closed, and an unfinished number or key is left out.
    pub fn partial(&self, prefix: &str) -> Option<Value> {
        (prefix.len() <= MAX_REPLY_BYTES).then(|| answer::partial(&self.rules, prefix))?
    }
}

impl Decoded {
    fn new((data, repairs): fit::Fitted) -> Self {
        Self { value: data.to_json(), repairs: repairs.to_vec() }
    }
}
