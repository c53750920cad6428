//! Moves requests and replies, for every provider.

mod exchange;
mod limiter;
mod pool;
mod registry;

pub(super) use exchange::Exchange;
pub(super) use limiter::Limiter;
pub(crate) use pool::{Route, is_loopback};
pub use pool::{http_client, platform_tls};
pub(super) use registry::Registry;
