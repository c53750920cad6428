//! What the extractor finds.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// One thing that a text holds to be so, or means to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Belief {
    /// What sort of statement it is.
    #[serde(rename = "type")]
    pub kind: BeliefType,
    /// The sentence or clause that states it.
    pub belief: String,
    /// The cause or the source that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    /// How firmly it is worded, from 0.1 to 1. This is no estimate of its truth.
    pub confidence: f64,
    /// The line on which it starts, from 1.
    pub line: usize,
}

/// The sorts of belief.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BeliefType {
    /// One thing explains another.
    Causal,
    /// Something is taken as true without a check.
    Assumption,
    /// The writer is about to do something.
    Intention,
    /// A source or an observation backs a claim.
    Evidence,
    /// The writer doubts or does not know.
    Uncertainty,
    /// Two things do not agree.
    Contradiction,
    /// Work is put in an order.
    Planning,
    /// The writer takes something back.
    SelfCorrection,
}

impl BeliefType {
    /// Every type.
    pub const ALL: [Self; 8] = [
        Self::Causal,
        Self::Assumption,
        Self::Intention,
        Self::Evidence,
        Self::Uncertainty,
        Self::Contradiction,
        Self::Planning,
        Self::SelfCorrection,
    ];

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Causal => "causal",
            Self::Assumption => "assumption",
            Self::Intention => "intention",
            Self::Evidence => "evidence",
            Self::Uncertainty => "uncertainty",
            Self::Contradiction => "contradiction",
            Self::Planning => "planning",
            Self::SelfCorrection => "self-correction",
        }
    }
}

impl fmt::Display for BeliefType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for BeliefType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            format!("`{name}` is no type of belief; use {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}
