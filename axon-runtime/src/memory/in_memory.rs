//! Entries that last as long as the process.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::backend::{batch_model, same_model};
use super::index::{Analyser, Index, Row};
use super::{Embedding, Entry, Hit, MemoryBackend, Query, Scope, Selection, lock};
use crate::Error;

/// Keeps entries in the process. Clones share them.
#[derive(Clone, Default)]
pub struct InMemoryBackend {
    /// By session, then by memory. A shelf has a lock of its own, so a search holds up no other.
    sessions: Arc<Mutex<HashMap<Arc<str>, Shelves>>>,
}

type Shelves = HashMap<Arc<str>, Arc<Mutex<Shelf>>>;

#[derive(Default)]
struct Shelf {
    index: Index<Box<Entry>>,
    model: Option<Arc<str>>,
}

impl InMemoryBackend {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn shelf(&self, scope: &Scope) -> Option<Arc<Mutex<Shelf>>> {
        lock(&self.sessions).get(&scope.session)?.get(&scope.memory).cloned()
    }
}

impl Shelf {
    fn check(&self, scope: &Scope, model: Option<&str>) -> Result<(), Error> {
        if self.index.len() == 0 { Ok(()) } else { same_model(scope, self.model.as_deref(), model) }
    }
}

#[async_trait]
impl MemoryBackend for InMemoryBackend {
    async fn store(&self, scope: &Scope, entries: Vec<Entry>) -> Result<(), Error> {
        if entries.is_empty() {
            return Ok(());
        }
        let model = batch_model(scope, &entries)?;
        let shelf = (lock(&self.sessions).entry(scope.session.clone()).or_default())
            .entry(scope.memory.clone())
            .or_default()
            .clone();
        let mut shelf = lock(&shelf);
        if let Err(mismatch) = shelf.check(scope, model.as_deref()) {
            let keys = entries.iter().map(|entry| &entry.key);
            let replaced: HashSet<_> = keys.filter(|key| shelf.index.contains(key)).collect();
            if replaced.len() < shelf.index.len() {
                return Err(mismatch);
            }
            shelf.index = Index::default();
        }
        shelf.model = model;
        let mut analyser = Analyser::default();
        for mut entry in entries {
            let terms = analyser.terms(&entry.text());
            let (key, embedding) = (entry.key.clone(), entry.embedding.take());
            let Entry { standing, stored_at, .. } = entry;
            let vector = embedding.as_ref().map_or(&[][..], Embedding::components);
            let row = Row { item: Box::new(entry), standing, stored_at };
            shelf.index.insert(&key, &terms, vector, row)?;
        }
        Ok(())
    }

    async fn retrieve(&self, scope: &Scope, query: &Query) -> Result<Vec<Hit>, Error> {
        let Some(shelf) = self.shelf(scope) else { return Ok(Vec::new()) };
        let shelf = lock(&shelf);
        if let Some(embedding) = &query.embedding {
            shelf.check(scope, Some(embedding.model()))?;
        }
        let found = shelf.index.search(query)?.into_iter();
        Ok(found.map(|(entry, score)| Hit { entry: Entry::clone(entry), score }).collect())
    }

    async fn clear(&self, selection: &Selection) -> Result<usize, Error> {
        let sessions = || lock(&self.sessions);
        let removed: Vec<_> = match selection {
            Selection::All => sessions().drain().flat_map(|(_, all)| all.into_values()).collect(),
            Selection::Session(session) => {
                sessions().remove(session).unwrap_or_default().into_values().collect()
            }
            Selection::Scope(Scope { session, memory }) => {
                sessions().get_mut(session).and_then(|all| all.remove(memory)).into_iter().collect()
            }
            Selection::Keys(scope, keys) => {
                let shelf = self.shelf(scope).unwrap_or_default();
                let index = &mut lock(&shelf).index;
                return Ok(keys.iter().filter(|key| index.remove(key)).count());
            }
        };
        Ok(removed.iter().map(|shelf| lock(shelf).index.len()).sum())
    }

    async fn check(&self, scope: &Scope, model: Option<&str>) -> Result<(), Error> {
        self.shelf(scope).map_or(Ok(()), |shelf| lock(&shelf).check(scope, model))
    }
}

impl fmt::Debug for InMemoryBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InMemoryBackend").finish_non_exhaustive()
    }
}
