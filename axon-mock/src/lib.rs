//! Loopback mocks of the model providers' APIs.
//!
//! A [`MockServer`] speaks one [`Api`] over real HTTP, whole or streamed as it is asked. It rejects
//! what the real API rejects, and answers the rest from a function or a script. It runs on a thread
//! of its own, so it serves sync tests, async tests and child processes alike.
//!
//! ```
//! use axon_mock::{Api, Fault, MockServer, Reply};
//!
//! let server = MockServer::start(Api::Compat, |request| match request.number {
//!     0 => Fault::Overloaded.into(),
//!     _ if request.text().contains("lease") => Reply::value("Ann Lee"),
//!     _ => Reply::refusal("no"),
//! });
//! // Give a client `server.base_url()` and `axon_mock::KEY`, or a child process `server.env()`.
//! assert!(server.base_url().starts_with("http://127.0.0.1:"));
//! ```

mod api;
mod http;
mod reply;
mod request;
mod server;

pub use api::Api;
pub use reply::{Fault, Reply};
pub use request::Request;
pub use server::MockServer;

/// A key that the mocks take. They take any that does not begin with `bad`.
pub const KEY: &str = "sk-mock-5f2c91d7e4";
