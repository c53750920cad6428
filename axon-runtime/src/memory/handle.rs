//! One memory, as one session sees it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use axon_core::ir::{Retrieval, Standing};
use axon_core::value::Value;

use super::{Embedder, Embedding, Entry, Hit, MemoryBackend, Query, Scope, Selection, TextRole};
use crate::{Error, ErrorKind};

/// One memory, as one session sees it. A clone is cheap.
#[derive(Clone)]
pub struct Memory {
    backend: Arc<dyn MemoryBackend>,
    scope: Scope,
    searches_words: bool,
    embedder: Option<Arc<dyn Embedder>>,
    half_life: Option<Duration>,
    max_results: usize,
}

impl Memory {
    /// A scope of a backend, with `exact` retrieval, no decay and five results a recall.
    pub fn new(backend: Arc<dyn MemoryBackend>, scope: Scope) -> Self {
        Self {
            backend,
            scope,
            searches_words: true,
            embedder: None,
            half_life: None,
            max_results: 5,
        }
    }

    /// Searches in this way. `exact` leaves the embedder unused.
    #[must_use]
    pub fn with_retrieval(self, retrieval: Retrieval, embedder: Arc<dyn Embedder>) -> Self {
        let embedder = (retrieval != Retrieval::Exact).then_some(embedder);
        Self { searches_words: retrieval != Retrieval::Semantic, embedder, ..self }
    }

    /// Halves an entry's score each time that it ages by this much.
    #[must_use]
    pub fn with_decay(self, half_life: Duration) -> Self {
        Self { half_life: Some(half_life), ..self }
    }

    /// Finds at most this many entries in a recall.
    #[must_use]
    pub fn with_max_results(self, max_results: usize) -> Self {
        Self { max_results, ..self }
    }

    /// Stores a value as `remember` does, and says how many entries it made.
    pub async fn remember(&self, value: &Value) -> Result<usize, Error> {
        self.remember_as(value, Standing::Plain).await
    }

    /// Stores a value with a standing at least this bad.
    pub(crate) async fn remember_as(
        &self,
        value: &Value,
        standing: Standing,
    ) -> Result<usize, Error> {
        self.store(Entry::all_of(value, standing)?).await
    }

    /// The entries that best match a text, of those whose standing is no worse than this.
    pub async fn recall(&self, text: &str, standing: Standing) -> Result<Vec<Hit>, Error> {
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let query = Query {
            words: self.searches_words.then(|| text.to_owned()),
            embedding: self.embed(TextRole::Query, || vec![text.to_owned()]).await?.pop(),
            standing,
            half_life: self.half_life,
            ..Query::newest(self.max_results)
        };
        let mut hits = self.backend.retrieve(&self.scope, &query).await?;
        // The checker's proof must not rest on the care of a backend's author.
        hits.retain(|hit| hit.entry.standing.max(hit.entry.value.standing()) <= standing);
        hits.truncate(self.max_results);
        Ok(hits)
    }

    /// Every entry, the newest first, whatever its standing and age.
    pub async fn entries(&self) -> Result<Vec<Entry>, Error> {
        let hits = self.backend.retrieve(&self.scope, &Query::newest(usize::MAX)).await?;
        Ok(hits.into_iter().map(|hit| hit.entry).collect())
    }

    /// Removes the entries with these keys, and says how many there were.
    pub async fn forget(&self, keys: Vec<String>) -> Result<usize, Error> {
        self.backend.clear(&Selection::Keys(self.scope.clone(), keys)).await
    }

    /// Removes every entry, and says how many there were.
    pub async fn clear(&self) -> Result<usize, Error> {
        self.backend.clear(&Selection::Scope(self.scope.clone())).await
    }

    /// Converts every entry, all at once, to this memory's retrieval and embedding model.
    pub async fn reembed(&self) -> Result<usize, Error> {
        let mut entries = self.entries().await?;
        entries.reverse();
        self.store(entries).await
    }

    /// Loads the embedding model and opens the store, so that what is amiss shows now.
    pub(crate) async fn check(&self) -> Result<(), Error> {
        let model = match &self.embedder {
            Some(embedder) => Some(embedder.model().await?),
            None => None,
        };
        self.backend.check(&self.scope, model.as_deref()).await
    }

    async fn store(&self, mut entries: Vec<Entry>) -> Result<usize, Error> {
        let count = entries.len();
        let texts = || entries.iter().map(Entry::text).collect();
        let mut embeddings = self.embed(TextRole::Entry, texts).await?.into_iter();
        entries.iter_mut().for_each(|entry| entry.embedding = embeddings.next());
        self.backend.store(&self.scope, entries).await?;
        Ok(count)
    }

    /// The embeddings of some texts; none under `exact`.
    async fn embed(
        &self,
        role: TextRole,
        texts: impl FnOnce() -> Vec<String>,
    ) -> Result<Vec<Embedding>, Error> {
        let Some(embedder) = &self.embedder else { return Ok(Vec::new()) };
        let (model, texts) = (embedder.model().await?, texts());
        let count = texts.len();
        let vectors = embedder.embed(texts, role).await?;
        if vectors.len() != count {
            let given = vectors.len();
            let message =
                format!("the embedding model `{model}` gave {given} vectors for {count} texts");
            return Err(Error::new(ErrorKind::Setup, message));
        }
        vectors.iter().map(|vector| Embedding::new(model.clone(), vector)).collect()
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("scope", &self.scope).finish_non_exhaustive()
    }
}
