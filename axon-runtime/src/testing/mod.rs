//! Test flows with no model: script the replies, or record real ones once and replay them.

mod reply;
mod script;

use axon_core::value::{Citation, CitedFact};

pub use crate::recording::Recording;
pub use reply::{Reply, Verdict};
pub use script::Script;

/// A fact for a scripted reply. The run looks for the quote as it would for a model's, and gives
/// the fact its place.
pub fn cited(claim: &str, quote: &str) -> CitedFact {
    let citation = Citation { quote: quote.into(), source: String::new(), range: 0..0, page: None };
    CitedFact::__verified(claim, citation)
}
