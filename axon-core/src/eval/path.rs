//! A place in a value, and what is wrong there.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A place in a value, as a chain up the stack. It costs nothing until a message shows it.
#[derive(Debug, Clone, Copy)]
pub enum Path<'a> {
    /// A value, by its name.
    Root(&'a str),
    /// A field of a record.
    Field(&'a Path<'a>, &'a str),
    /// An item of a list.
    Index(&'a Path<'a>, usize),
}

impl Path<'_> {
    /// A value with no name.
    pub const WHOLE: Self = Self::Root("");

    /// A violation here.
    pub fn violation(&self, message: impl Into<String>) -> Violation {
        Violation::new(self.to_string(), message)
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(name) | Self::Field(Self::Root(""), name) => f.write_str(name),
            Self::Field(of, name) => write!(f, "{of}.{name}"),
            Self::Index(of, index) => write!(f, "{of}[{index}]"),
        }
    }
}

/// One way in which a value fails a check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    /// Where in the value, such as `risks[2].score`; empty for the whole.
    pub path: String,
    /// What is wrong.
    pub message: String,
}

impl Violation {
    /// A violation at a path.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "`{path}`: {}", self.message),
        }
    }
}
