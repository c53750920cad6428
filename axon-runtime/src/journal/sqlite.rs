//! A journal in a SQLite file, which one thread reads and writes.

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::{fmt, thread};

use rusqlite::{Connection, ErrorCode, OptionalExtension};
use tokio::sync::oneshot;

use super::{Outage, Pending};
use crate::database::{self, Format, Outcome};
use crate::digest::digest;
use crate::{Error, ErrorKind};

const FORMAT: Format = Format {
    application_id: *b"AXNJ",
    version: 1,
    schema: "CREATE TABLE entries (
                 key      TEXT NOT NULL UNIQUE,
                 checksum TEXT NOT NULL,
                 entry    TEXT NOT NULL
             ) STRICT",
};

/// A temporary table, so that a batch of any length takes the same memory.
const COUNTS: &str = "CREATE TEMP TABLE counts (key TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID";

type Job = Box<dyn FnOnce(&Connection) + Send>;

/// Each method starts its work when it is called, and finishes it even if nobody waits. Work is
/// done in the order of the calls.
pub(super) struct Store {
    name: Arc<str>,
    /// Taken when the store is dropped.
    keeper: Option<(mpsc::Sender<Job>, thread::JoinHandle<()>)>,
}

#[derive(Debug)]
struct Damaged;

impl Store {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name: Arc<str> = format!("journal {}", path.display()).into();
        let started = || -> Outcome<_> {
            let db = database::open(path, &FORMAT)?;
            // A lost entry would look like work that was never done, and an effect would repeat.
            let verdict: String =
                db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
            if verdict != "ok" {
                return Err(Damaged.into());
            }
            db.pragma_update(None, "synchronous", "NORMAL")?;
            db.execute_batch(COUNTS)?;
            let (jobs, queue) = mpsc::channel::<Job>();
            let keep = move || queue.into_iter().for_each(|job| job(&db));
            Ok((jobs, thread::Builder::new().name("axon-journal".into()).spawn(keep)?))
        };
        let keeper = started().map_err(|cause| failure(&name, &*cause))?;
        Ok(Self { name, keeper: Some(keeper) })
    }

    fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Outcome<T> + Send + 'static,
    ) -> Pending<T> {
        let (answer, answered) = oneshot::channel();
        if let Some((jobs, _)) = &self.keeper {
            _ = jobs.send(Box::new(move |db| _ = answer.send(work(db))));
        }
        let name = self.name.clone();
        Box::pin(async move {
            let outcome = answered.await.unwrap_or_else(|gone| Err(gone.into()));
            outcome.map_err(|cause| failure(&name, &*cause))
        })
    }

    pub fn get(&self, key: String) -> Pending<Option<String>> {
        self.run(move |db| {
            let mut query =
                db.prepare_cached("SELECT checksum, entry FROM entries WHERE key = ?")?;
            match query.query_row([&key], |row| <(String, String)>::try_from(row)).optional()? {
                Some((checksum, entry)) if checksum != digest(&(&key, &entry)) => {
                    Err(Damaged.into())
                }
                found => Ok(found.map(|(_, entry)| entry)),
            }
        })
    }

    /// With no entry, removes the key.
    pub fn set(&self, key: String, entry: Option<String>, against: Outage) -> Pending<()> {
        self.run(move |db| {
            let write = || match &entry {
                Some(entry) => (db.prepare_cached("REPLACE INTO entries VALUES (?, ?, ?)")?)
                    .execute([&key, &digest(&(&key, entry)), entry]),
                None => db.prepare_cached("DELETE FROM entries WHERE key = ?")?.execute([&key]),
            };
            if against == Outage::Crash {
                return Ok(write().map(drop)?);
            }
            db.pragma_update(None, "synchronous", "FULL")?;
            let written = write();
            db.pragma_update(None, "synchronous", "NORMAL")?;
            Ok(written.map(drop)?)
        })
    }

    /// How often this key has been counted before, since the store was opened.
    pub fn count(&self, key: String) -> Pending<u64> {
        self.run(move |db| {
            let mut count = db.prepare_cached(
                "INSERT INTO counts VALUES (?, 0)
                 ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count",
            )?;
            Ok(count.query_one([key], |row| row.get::<_, i64>(0))?.unsigned_abs())
        })
    }
}

/// Waits for the last writes, and for SQLite to fold its log into the file.
impl Drop for Store {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.keeper.take() {
            drop(jobs);
            // An answer that the thread drops may itself hold the last clone of the journal.
            if thread.thread().id() != thread::current().id() {
                _ = thread.join();
            }
        }
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl fmt::Display for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "it is damaged, or no journal; restore it from a copy, or move it away to do all the \
             work again",
        )
    }
}

impl std::error::Error for Damaged {}

fn failure(name: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
    use ErrorCode::{DatabaseCorrupt, DiskFull, NotADatabase, SystemIoFailure};
    let why = match cause.downcast_ref::<rusqlite::Error>() {
        Some(rusqlite::Error::Utf8Error(..)) => Damaged.to_string(),
        error => match error.and_then(rusqlite::Error::sqlite_error_code) {
            Some(DatabaseCorrupt | NotADatabase) => Damaged.to_string(),
            Some(DiskFull) => "the disk is full; make room, and run again to resume".into(),
            Some(SystemIoFailure) => {
                format!("{cause}; if the disk is full, make room, and run again to resume")
            }
            _ => cause.to_string(),
        },
    };
    Error::new(ErrorKind::Storage, format!("{name}: {why}"))
}
