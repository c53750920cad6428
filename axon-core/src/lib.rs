//! The AXON compiler: tokens → syntax tree → checker → IR. Pure: no I/O, no async.

mod check;
mod compile;
#[cfg(feature = "tooling")]
pub mod complete;
pub mod diagnostic;
pub mod eval;
#[cfg(feature = "tooling")]
pub mod format;
pub mod ir;
mod order;
pub mod outline;
pub mod source;
pub mod stdlib;
pub mod syntax;
pub mod value;

pub use compile::{Compilation, Loader, NoFiles, compile};
