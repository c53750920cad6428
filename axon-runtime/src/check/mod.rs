//! The checks that code alone decides. `run` adds those that need a model or a person.

pub(crate) mod admit;
pub(crate) mod arguments;
pub(crate) mod envelope;
pub(crate) mod evidence;
pub(crate) mod filler;
pub(crate) mod rules;
pub(crate) mod standards;
