//! The trace of a run: a hash chain of its events.

mod event;
mod recorder;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::StepId;
use crate::digest::digest;

pub use event::{Event, TracedMessage, TracedPart, WeaveSource};
pub(crate) use recorder::Recorder;

/// Every event of a run, in order. Each row's hash covers the row and the hash before it.
///
/// A trace holds the run's inputs, prompts and replies, so keep it as you would keep those.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The version of this format.
    pub version: u32,
    /// The executor's model.
    pub backend_name: String,
    /// When the run began, in seconds since 1970.
    pub start_time: f64,
    /// How long it took.
    pub duration_ms: f64,
    /// The sources and other long texts, once each; prompts refer to them.
    pub texts: Vec<SharedText>,
    /// The rows.
    pub events: Vec<Row>,
    /// The hash of the whole. Whoever can edit a trace can also hash it anew, so to prove that
    /// nobody did, keep the seal elsewhere.
    pub seal: String,
}

/// A text that a trace holds once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedText {
    /// The source that it is part of, as citations name it.
    pub source: Option<String>,
    /// The byte of that source at which it starts.
    pub start: usize,
    /// The text.
    pub text: String,
}

/// A row of a trace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
    /// When, in seconds since 1970.
    pub timestamp: f64,
    /// In which step.
    #[serde(flatten)]
    pub step: StepId,
    /// The SHA-256 of the previous hash and of this row.
    pub hash: String,
}

/// Why a trace cannot be read or trusted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceError {
    /// It is not a trace.
    Malformed(String),
    /// It is in a format of this version, which is newer than this release.
    Version(u64),
    /// The chain breaks at this row, from 0: it was altered or moved, or one before it was dropped.
    BrokenAt(usize),
    /// The rows agree with each other, but the last were dropped, or the header or texts altered.
    Seal,
}

impl Trace {
    /// The version of the format that this release writes.
    pub const VERSION: u32 = 1;

    /// Reads a trace. It does not [`verify`](Self::verify) it.
    #[inline] // So that only a program that reads traces compiles the reader.
    pub fn from_json(json: &str) -> Result<Self, TraceError> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let malformed = |error: serde_json::Error| TraceError::Malformed(error.to_string());
        match serde_json::from_str::<Header>(json).map_err(malformed)?.version {
            version if version == u64::from(Self::VERSION) => {
                serde_json::from_str(json).map_err(malformed)
            }
            version => Err(TraceError::Version(version)),
        }
    }

    /// The trace as JSON.
    #[inline] // Likewise the writer.
    pub fn to_json(&self) -> String {
        // Every key is a string, so this cannot fail.
        serde_json::to_string_pretty(self).unwrap_or_default()
    }

    /// Finds a row that was altered, dropped or moved.
    pub fn verify(&self) -> Result<(), TraceError> {
        let mut previous = "";
        for (index, row) in self.events.iter().enumerate() {
            if row.hash != row.hash_after(previous) {
                return Err(TraceError::BrokenAt(index));
            }
            previous = &row.hash;
        }
        if self.seal == self.expected_seal() { Ok(()) } else { Err(TraceError::Seal) }
    }

    /// The text of a message in one of its prompts.
    pub fn text_of(&self, message: &TracedMessage) -> String {
        (message.parts.iter())
            .map(|part| match part {
                TracedPart::Text(text) => text.as_str(),
                TracedPart::Shared(index) => self.texts.get(*index).map_or("", |text| &text.text),
            })
            .collect()
    }

    fn sealed(mut self) -> Self {
        let mut previous = String::new();
        for row in &mut self.events {
            previous = row.hash_after(&previous);
            row.hash.clone_from(&previous);
        }
        self.seal = self.expected_seal();
        self
    }

    fn expected_seal(&self) -> String {
        let last = self.events.last().map(|row| &row.hash);
        let header = (self.version, &self.backend_name, self.start_time, self.duration_ms);
        digest(&(header, &self.texts, last))
    }
}

impl Row {
    fn hash_after(&self, previous: &str) -> String {
        digest(&(previous, &self.event, self.timestamp, &self.step))
    }
}

impl fmt::Display for TraceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(why) => write!(f, "this is not a trace: {why}"),
            Self::Version(version) => write!(
                f,
                "this trace has format version {version}, and this release reads version {}",
                Trace::VERSION
            ),
            Self::BrokenAt(row) => write!(
                f,
                "the chain breaks at row {row}: it was altered or moved, or a row before it was dropped"
            ),
            Self::Seal => f.write_str(
                "the seal does not match: the last rows were dropped, or the header or a text was altered",
            ),
        }
    }
}

impl std::error::Error for TraceError {}
