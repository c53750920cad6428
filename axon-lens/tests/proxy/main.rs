//! The proxy over real HTTP and SQLite. Every upstream and sink is on loopback.

mod access;
mod enforce;
mod forwarding;
mod reading;
mod recording;
mod setup;
mod storage;
mod webhooks;
