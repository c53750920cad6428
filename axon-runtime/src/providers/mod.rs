//! Clients for hosted models.
//!
//! A provider is a row of facts in `provider.rs` and a mapping in `api/`, which writes a request
//! and reads a reply. All else is shared: `call.rs` tries and retries, and `transport/` moves bytes.

mod api;
mod call;
mod dialect;
mod endpoint;
mod failure;
mod fallback;
mod hosted;
mod provider;
mod setting;
#[cfg(test)]
mod tests;
mod transport;
mod window;

pub use fallback::Fallback;
pub use hosted::HostedModel;
pub use provider::Provider;

pub(crate) use endpoint::without_secrets;
pub(crate) use transport::{Route, is_loopback};
pub use transport::{http_client, platform_tls};
