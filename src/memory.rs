//! What flows remember: the stores, and the models that search them by meaning.

use std::sync::Arc;

#[cfg(feature = "embeddings")]
pub use axon_local::{DEFAULT_EMBEDDING_MODEL, LocalEmbedder};
pub use axon_runtime::memory::*;

/// The model that `AXON_EMBEDDING_MODEL` names, else the default one. The process loads it once.
#[doc(hidden)]
#[cfg(feature = "embeddings")]
pub fn default_embedder() -> Option<Arc<dyn Embedder>> {
    static EMBEDDER: std::sync::LazyLock<Arc<LocalEmbedder>> = std::sync::LazyLock::new(|| {
        let chosen = std::env::var_os("AXON_EMBEDDING_MODEL").filter(|name| !name.is_empty());
        Arc::new(chosen.map(LocalEmbedder::new).unwrap_or_default())
    });
    Some(EMBEDDER.clone())
}

#[doc(hidden)]
#[cfg(not(feature = "embeddings"))]
pub fn default_embedder() -> Option<Arc<dyn Embedder>> {
    None
}
