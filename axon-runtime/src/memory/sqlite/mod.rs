//! Entries that outlive the process, in a SQLite file.
//!
//! The file is the only truth. To search, a process mirrors a scope in an index; each recall first
//! reads the rows that anyone has added since the last, so it sees every acknowledged write.

mod tables;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use rusqlite::Connection;

use self::tables::ScopeRow;
use super::backend::same_model;
use super::index::Index;
use super::{Entry, Hit, MemoryBackend, Query, Scope, Selection, lock};
use crate::database::{self, Format, Outcome};
use crate::{Error, ErrorKind};

const FORMAT: Format =
    Format { application_id: *b"AXNM", version: 1, schema: include_str!("schema.sql") };

/// A service may have any number of sessions; the mirrors of those idle longest are dropped.
const MIRRORS_KEPT: usize = 256;
const READERS_KEPT: usize = 4;

/// Keeps entries in a SQLite file, which several processes may share. A write is on the disk when
/// it is acknowledged. Clones share their connections and indexes.
#[derive(Clone)]
pub struct SqliteBackend(Arc<Database>);

struct Database {
    path: PathBuf,
    writer: Mutex<Option<Connection>>,
    idle_readers: Mutex<Vec<Connection>>,
    /// The most recently used is last.
    mirrors: Mutex<Vec<(Scope, Arc<Mutex<Mirror>>)>>,
}

#[derive(Default)]
struct Mirror {
    /// If this changes, new rows are not all that happened, and the index is built anew.
    of: Option<ScopeRow>,
    seen: i64,
    index: Index<i64>,
}

impl SqliteBackend {
    /// The store in this file. The file and its folder are made when first needed.
    pub fn new(path: impl AsRef<Path>) -> Self {
        // Connections are opened later, perhaps from another working directory.
        let path = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().to_owned());
        let (writer, idle_readers, mirrors) = Default::default();
        Self(Arc::new(Database { path, writer, idle_readers, mirrors }))
    }

    /// Works off the async threads, and names the file in any error.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Database) -> Outcome<T> + Send + 'static,
    ) -> Result<T, Error> {
        let database = self.0.clone();
        let outcome = tokio::task::spawn_blocking(move || work(&database)).await;
        outcome.unwrap_or_else(|panic| Err(panic.into())).map_err(|cause| {
            let message = format!("memory file {}: {cause}", self.0.path.display());
            Error::new(ErrorKind::Storage, message)
        })
    }
}

impl Database {
    fn write<T>(&self, work: impl FnOnce(&mut Connection) -> Outcome<T>) -> Outcome<T> {
        match &mut *lock(&self.writer) {
            Some(db) => work(db),
            none => work(none.insert(database::open(&self.path, &FORMAT)?)),
        }
    }

    /// Reads one state of the file, whatever is written meanwhile.
    fn read<T>(&self, work: impl FnOnce(&Connection) -> Outcome<T>) -> Outcome<T> {
        let idle = lock(&self.idle_readers).pop();
        let mut db = idle.map_or_else(|| database::open(&self.path, &FORMAT), Ok)?;
        let outcome = work(&*db.transaction()?);
        let mut idle = lock(&self.idle_readers);
        if idle.len() < READERS_KEPT {
            idle.push(db);
        }
        outcome
    }

    fn mirror(&self, scope: &Scope) -> Arc<Mutex<Mirror>> {
        let mut mirrors = lock(&self.mirrors);
        let known = mirrors.iter().rposition(|(known, _)| known == scope);
        let mirror = known.map(|at| mirrors.remove(at).1).unwrap_or_default();
        if mirrors.len() == MIRRORS_KEPT {
            mirrors.remove(0);
        }
        mirrors.push((scope.clone(), mirror.clone()));
        mirror
    }

    fn retrieve(&self, scope: &Scope, query: &Query) -> Outcome<Vec<Hit>> {
        let mirror = self.mirror(scope);
        // Locked before the read begins, so that the mirror is never ahead of what is read.
        let mirror = &mut *lock(&mirror);
        self.read(|db| {
            let now = tables::scope_row(db, scope)?;
            if now != mirror.of {
                *mirror = Mirror { of: now, ..Mirror::default() };
            }
            let Some(row) = &mirror.of else { return Ok(Vec::new()) };
            if let Some(embedding) = &query.embedding {
                same_model(scope, row.model.as_deref(), Some(embedding.model()))?;
            }
            tables::read_into(db, row.id, &mut mirror.seen, &mut mirror.index)?;
            let mut hits = Vec::new();
            for (&id, score) in mirror.index.search(query)? {
                hits.extend(tables::entry(db, id)?.map(|entry| Hit { entry, score }));
            }
            Ok(hits)
        })
    }
}

#[async_trait]
impl MemoryBackend for SqliteBackend {
    async fn store(&self, scope: &Scope, entries: Vec<Entry>) -> Result<(), Error> {
        let scope = scope.clone();
        self.run(move |database| database.write(|db| tables::store(db, &scope, &entries))).await
    }

    async fn retrieve(&self, scope: &Scope, query: &Query) -> Result<Vec<Hit>, Error> {
        let (scope, query) = (scope.clone(), query.clone());
        self.run(move |database| database.retrieve(&scope, &query)).await
    }

    async fn clear(&self, selection: &Selection) -> Result<usize, Error> {
        let selection = selection.clone();
        self.run(move |database| database.write(|db| tables::clear(db, &selection))).await
    }

    async fn check(&self, scope: &Scope, model: Option<&str>) -> Result<(), Error> {
        let (scope, model) = (scope.clone(), model.map(str::to_owned));
        let check = move |db: &Connection| match tables::scope_row(db, &scope)? {
            _ if db.is_readonly(rusqlite::MAIN_DB)? => Err("it is read-only".into()),
            Some(row) => Ok(same_model(&scope, row.model.as_deref(), model.as_deref())?),
            None => Ok(()),
        };
        self.run(move |database| database.read(check)).await
    }
}

impl fmt::Debug for SqliteBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SqliteBackend").field(&self.0.path).finish()
    }
}
