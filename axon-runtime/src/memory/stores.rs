//! Which backend and embedding model a declared memory gets.

use std::sync::Arc;
use std::time::Duration;

use axon_core::ir::{self, Retrieval, Store};

use super::{Embedder, InMemoryBackend, Memory, MemoryBackend, Scope, Selection};
use crate::program::Module;
use crate::{Error, ErrorKind, Executor, Program};

/// The stores of an executor. Its clones share them.
#[derive(Clone)]
pub(crate) struct Stores {
    pub session: Arc<dyn MemoryBackend>,
    pub is_session_given: bool,
    /// Whether calls with no session are known to be one person's.
    pub has_one_user: bool,
    pub persistent: Option<Arc<dyn MemoryBackend>>,
    pub embedder: Option<Arc<dyn Embedder>>,
}

impl Default for Stores {
    fn default() -> Self {
        Self {
            session: Arc::new(InMemoryBackend::new()),
            is_session_given: false,
            has_one_user: false,
            persistent: None,
            embedder: None,
        }
    }
}

/// How long a memory's entries last, under a context with this `memory:`.
pub(crate) fn store_of(memory: &ir::Memory, context: Option<Store>) -> Store {
    let implied = match memory.backend.as_deref() {
        Some("sqlite") => Some(Store::Persistent),
        Some("in_memory") => context.filter(|store| *store != Store::Persistent),
        _ => context,
    };
    memory.store.or(implied).unwrap_or(Store::Session)
}

impl Stores {
    #[cfg(feature = "remote")]
    pub fn is_customised(&self) -> bool {
        self.is_session_given || self.persistent.is_some() || self.embedder.is_some()
    }

    /// The backend of `store: persistent`.
    pub fn persistent(&self) -> Result<Arc<dyn MemoryBackend>, Error> {
        self.persistent.clone().or_else(default_file).ok_or_else(|| {
            let message = "`persistent` needs the `sqlite` feature of the `axon` crate, or a \
                backend given to `Executor::with_persistent_memory`";
            Error::new(ErrorKind::Setup, message)
        })
    }
}

/// Calls on an executor with no session may well be those of different people.
pub(crate) fn no_session() -> Error {
    let message = "it belongs to a session, and this run has none; name the caller's with \
        `Executor::with_session` or `--session`, or use `Executor::for_one_user` if all calls are \
        one person's";
    Error::new(ErrorKind::Setup, message)
}

impl Executor {
    /// Lets calls with no session share session memory and history, as in a program that only one
    /// person uses. A service names a session for each caller instead.
    #[must_use]
    pub fn for_one_user(self) -> Self {
        self.changed(|settings| settings.stores.has_one_user = true)
    }

    /// Whether it is known whose calls these are.
    pub(crate) fn has_session(&self) -> bool {
        !self.settings().session.is_empty() || self.settings().stores.has_one_user
    }

    /// Where session memory is kept. With no session, only the statements of one `execute`, which
    /// have a `sitting`, can share any.
    pub(crate) fn session_store(
        &self,
        sitting: Option<&InMemoryBackend>,
    ) -> Option<Arc<dyn MemoryBackend>> {
        match sitting {
            _ if self.has_session() => Some(self.settings().stores.session.clone()),
            Some(sitting) => Some(Arc::new(sitting.clone())),
            None => None,
        }
    }

    /// Keeps `store: session` here, and not in the process.
    #[must_use]
    pub fn with_memory(self, backend: impl MemoryBackend) -> Self {
        self.changed(|settings| {
            settings.stores.session = Arc::new(backend);
            settings.stores.is_session_given = true;
        })
    }

    /// Keeps `store: persistent` here, and not in `.axon/memory.db`.
    #[must_use]
    pub fn with_persistent_memory(self, backend: impl MemoryBackend) -> Self {
        self.changed(|settings| settings.stores.persistent = Some(Arc::new(backend)))
    }

    /// Searches by meaning with this model.
    #[must_use]
    pub fn with_embedder(self, embedder: impl Embedder) -> Self {
        self.changed(|settings| settings.stores.embedder = Some(Arc::new(embedder)))
    }

    /// This session's part of a memory that a program declares, to fill, list or clear from Rust.
    pub fn memory(&self, program: &Program, name: &str) -> Result<Memory, Error> {
        let fault = |why: &str| Error::new(ErrorKind::Setup, format!("memory {name}: {why}"));
        let ir = program.ir();
        let declared = ir.memories.iter().find(|memory| memory.name == name);
        let declared = declared.ok_or_else(|| fault("the program does not declare it"))?;
        let mut stores = ir.contexts.iter().map(|context| store_of(declared, context.memory));
        let store = stores.next().unwrap_or_else(|| store_of(declared, None));
        if stores.any(|other| other != store) {
            return Err(fault("its store differs by context; give it a `store:` of its own"));
        }
        let memory = self
            .open_memory(program.module(), declared, store, None)
            .map_err(|why| fault(why.message()))?;
        memory
            .filter(|_| store != Store::Ephemeral)
            .ok_or_else(|| fault("it does not outlast a run"))
    }

    /// Drops this session's `store: session` memories and history, and says how many entries they
    /// had. What is persistent stays.
    pub async fn end_session(&self) -> Result<usize, Error> {
        let settings = self.settings();
        settings.stores.session.clear(&Selection::Session(settings.session.clone())).await
    }

    /// This session's part of a declared memory; none for `store: none`.
    pub(crate) fn open_memory(
        &self,
        module: &Module,
        declared: &ir::Memory,
        store: Store,
        sitting: Option<&InMemoryBackend>,
    ) -> Result<Option<Memory>, Error> {
        let (stores, session) = (&self.settings().stores, &self.settings().session);
        let backend = match store {
            Store::None => return Ok(None),
            Store::Ephemeral => Arc::new(InMemoryBackend::new()),
            Store::Session => self.session_store(sitting).ok_or_else(no_session)?,
            Store::Persistent => stores.persistent()?,
        };
        let mut memory = Memory::new(backend, Scope::new(session, &declared.name));
        let by_vectors = declared.backend.as_deref() == Some("vector_db");
        let retrieval = declared.retrieval.or(by_vectors.then_some(Retrieval::Semantic));
        if let Some(retrieval @ (Retrieval::Semantic | Retrieval::Hybrid)) = retrieval {
            let embedder = stores.embedder.clone().or_else(module.default_embedder).ok_or_else(|| {
                let message = "a search by meaning needs the `embeddings` feature of the `axon` \
                    crate, or a model given to `Executor::with_embedder`; `retrieval: exact` needs \
                    neither";
                Error::new(ErrorKind::Setup, message)
            })?;
            memory = memory.with_retrieval(retrieval, embedder);
        }
        if let Some(half_life) = declared.decay {
            memory = memory.with_decay(Duration::from_millis(half_life));
        }
        if let Some(most) = declared.max_results {
            memory = memory.with_max_results(most as usize);
        }
        Ok(Some(memory))
    }
}

/// One for the process, so that every executor shares its indexes.
#[cfg(feature = "sqlite")]
fn default_file() -> Option<Arc<dyn MemoryBackend>> {
    static FILE: std::sync::LazyLock<super::SqliteBackend> = std::sync::LazyLock::new(|| {
        let chosen = std::env::var_os("AXON_MEMORY_FILE").filter(|path| !path.is_empty());
        super::SqliteBackend::new(chosen.unwrap_or(".axon/memory.db".into()))
    });
    Some(Arc::new(FILE.clone()))
}

#[cfg(not(feature = "sqlite"))]
fn default_file() -> Option<Arc<dyn MemoryBackend>> {
    None
}
