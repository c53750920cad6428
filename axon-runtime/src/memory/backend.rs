//! The boundary between a memory and the place that keeps it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use axon_core::ir::Standing;

use super::index::same_dimensions;
use super::{Embedding, Entry};
use crate::{Error, ErrorKind};

/// A place that keeps entries and finds them again.
#[async_trait]
pub trait MemoryBackend: Send + Sync + 'static {
    /// Keeps all of these entries or, with an error, none. Each replaces any of the same key.
    ///
    /// The entries of a scope all have embeddings of one model, or all have none. A write that
    /// would leave a mixture is an error.
    async fn store(&self, scope: &Scope, entries: Vec<Entry>) -> Result<(), Error>;

    /// The entries of this scope, and of no other, that best match a query: the best first, and
    /// of equals the newest. A query with an embedding of another model is an error.
    async fn retrieve(&self, scope: &Scope, query: &Query) -> Result<Vec<Hit>, Error>;

    /// Removes entries, and says how many there were.
    async fn clear(&self, selection: &Selection) -> Result<usize, Error>;

    /// Fails if the scope could not take entries embedded by this model (or, for `None`, by no
    /// model). A run asks before its first model call.
    async fn check(&self, _scope: &Scope, _model: Option<&str>) -> Result<(), Error> {
        Ok(())
    }
}

/// One session's part of one memory. Nothing stored in a scope is seen from another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Scope {
    /// The session; empty for what belongs to none.
    pub session: Arc<str>,
    /// The name of the memory.
    pub memory: Arc<str>,
}

impl Scope {
    /// The scope of this session and memory.
    pub fn new(session: &str, memory: &str) -> Self {
        Self { session: session.into(), memory: memory.into() }
    }
}

/// What to look for. With neither words nor an embedding, every entry matches equally.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Query {
    /// Text whose words an entry should have.
    pub words: Option<String>,
    /// What an entry should be near in meaning.
    pub embedding: Option<Embedding>,
    /// The most entries to find.
    pub limit: usize,
    /// The worst standing that an entry may have.
    pub standing: Standing,
    /// The age at which a score is halved. Entries ten times as old are not found.
    pub half_life: Option<Duration>,
    /// The time that ages are counted to.
    pub now: SystemTime,
}

impl Query {
    /// A query for the newest entries of any standing.
    pub fn newest(limit: usize) -> Self {
        Self {
            words: None,
            embedding: None,
            limit,
            standing: Standing::Uncertain,
            half_life: None,
            now: SystemTime::now(),
        }
    }
}

/// An entry that was found.
#[derive(Debug, Clone)]
pub struct Hit {
    /// The entry, without its embedding.
    pub entry: Entry,
    /// How well it matches, from 0 to 1, after decay.
    pub score: f32,
}

/// Which entries to remove.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    /// Those of every session.
    All,
    /// Those of one session, in every memory.
    Session(Arc<str>),
    /// Those of one scope.
    Scope(Scope),
    /// Those of one scope that have these keys.
    Keys(Scope, Vec<String>),
}

/// The embedding model of a batch of entries, which must agree on it and on their dimensions.
pub(super) fn batch_model(scope: &Scope, entries: &[Entry]) -> Result<Option<Arc<str>>, Error> {
    let mut shapes = entries.iter().map(|entry| match &entry.embedding {
        Some(embedding) => (Some(embedding.model()), embedding.components().len()),
        None => (None, 0),
    });
    let (model, dimensions) = shapes.next().unwrap_or_default();
    for shape in shapes {
        same_model(scope, model, shape.0)?;
        same_dimensions(dimensions, shape.1)?;
    }
    Ok(model.map(Arc::from))
}

/// Vectors of different models cannot be compared, and an entry with none would never be found.
pub(super) fn same_model(
    scope: &Scope,
    held: Option<&str>,
    new: Option<&str>,
) -> Result<(), Error> {
    if held == new {
        return Ok(());
    }
    let describe = |model: Option<&str>| match model {
        Some(model) => format!("the embedding model `{model}`"),
        None => "no embeddings (`retrieval: exact`)".to_owned(),
    };
    let message = format!(
        "memory `{}` was stored with {}, and is now used with {}; go back to the former, or \
         convert its entries with `Memory::reembed`",
        scope.memory,
        describe(held),
        describe(new),
    );
    Err(Error::new(ErrorKind::Storage, message))
}
