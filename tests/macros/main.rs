//! What the macros generate, run against a scripted model.

mod calls;
mod files;
mod natives;
mod types;

use axon::Executor;
use axon::testing::Script;

/// For flows that ask no model.
fn offline() -> Executor {
    Executor::new(Script::new())
}
