//! What flows remember.
//!
//! A [`Memory`] turns values into [`Entry`]s and questions into [`Query`]s, with the help of an
//! [`Embedder`]. A [`MemoryBackend`] keeps the entries of each [`Scope`] apart. The two built-in
//! backends search through the same `index`, so they rank alike.

mod backend;
mod embedding;
mod entry;
mod handle;
mod in_memory;
mod index;
#[cfg(feature = "sqlite")]
mod sqlite;
mod stored;
mod stores;
#[cfg(test)]
mod tests;

pub use axon_core::ir::{Retrieval, Standing};
pub use backend::{Hit, MemoryBackend, Query, Scope, Selection};
pub use embedding::{Embedder, Embedding, TextRole};
pub use entry::Entry;
pub use handle::Memory;
pub use in_memory::InMemoryBackend;
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteBackend;
pub use stored::StoredValue;

pub(crate) use stores::{Stores, no_session, store_of};

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
