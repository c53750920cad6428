//! Reads what a model assumed, intended and doubted from its own words.
//!
//! ```
//! use axon_lens::{BeliefType, extract};
//!
//! let beliefs = extract("The build fails because libssl is missing. I'll install it.");
//! assert_eq!(beliefs[0].kind, BeliefType::Causal);
//! assert_eq!(beliefs[0].evidence.as_deref(), Some("libssl is missing"));
//! assert_eq!(beliefs[1].kind, BeliefType::Intention);
//! ```

mod belief;
mod extract;
#[cfg(feature = "proxy")]
pub mod proxy;
mod redact;

pub use belief::{Belief, BeliefType};
pub use extract::extract;
pub use redact::{Redacted, redact};
