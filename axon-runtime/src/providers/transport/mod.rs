//! Moves requests and replies, for every provider.

mod exchange;
mod limiter;
mod pool;
mod registry;

pub(super) use exchange::Exchange;
pub(super) use limiter::Limiter;
pub(super) use pool::Route;
pub(super) use registry::Registry;
