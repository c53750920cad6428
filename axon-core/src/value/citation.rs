//! Quotes, and the facts that rest on them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Source, Text};

/// A quote and its place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    /// The words as the source has them.
    pub quote: String,
    /// The name of the file, parameter, tool or step that holds them.
    pub source: String,
    /// Their bytes in the source's text.
    pub range: Range<usize>,
    /// Their page, if the source has pages.
    pub page: Option<u32>,
}

/// A claim with a quote that was found in an argument of the run or in a tool's result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CitedFact {
    claim: Text,
    #[serde(flatten)]
    citation: Citation,
}

impl Citation {
    /// The citation of text that has a place.
    pub fn of(quote: &Text) -> Option<Self> {
        let (source, start) = quote.origin()?;
        Some(Self {
            quote: quote.as_str().to_owned(),
            source: source.name.clone(),
            range: start..start + quote.as_str().len(),
            page: source.page_at(start),
        })
    }

    /// The quote as text that keeps its place.
    pub fn to_text(&self) -> Text {
        let pages = self.page.map(|page| (page, 0)).into_iter().collect();
        let source = Source { pages, ..Source::named(&self.source) };
        Text::from(self.quote.as_str()).placed(Arc::new(source), self.range.start)
    }
}

impl CitedFact {
    /// For the runtime, once it has found the quote.
    #[doc(hidden)]
    pub fn __verified(claim: &str, citation: Citation) -> Self {
        Self { claim: claim.into(), citation }
    }

    /// What is claimed, in the model's words.
    pub fn claim(&self) -> &str {
        self.claim.as_str()
    }

    /// The words that support it, as the source has them.
    pub fn quote(&self) -> &str {
        &self.citation.quote
    }

    /// The quote with its place.
    pub fn citation(&self) -> &Citation {
        &self.citation
    }

    pub(crate) fn claim_text(&self) -> &Text {
        &self.claim
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({}, ", self.quote, self.source)?;
        if let Some(page) = self.page {
            write!(f, "page {page}, ")?;
        }
        write!(f, "bytes {}..{})", self.range.start, self.range.end)
    }
}

impl fmt::Display for CitedFact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.claim())
    }
}
