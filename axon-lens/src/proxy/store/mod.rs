//! The SQLite file, and the one thread that works on it. Jobs run in order, so a read sees every
//! call that ended before it.

mod outbox;
mod search;
mod sessions;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc;

use axon_runtime::database::{self, Format};
use rusqlite::{Connection, Row, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

pub use outbox::{Delivery, Fate};
pub use search::{Filter, Position};
pub use sessions::History;

use super::{Error, crypto};

const FORMAT: Format =
    Format { application_id: *b"AXLN", version: 1, schema: include_str!("schema.sql") };

pub type StoreError = Box<dyn std::error::Error + Send + Sync>;
type Stored<T> = Result<T, StoreError>;
type Job = Box<dyn FnOnce(&Database) + Send>;

pub struct Store(mpsc::Sender<Job>);

impl Store {
    pub fn start(database: Database) -> Result<Self, Error> {
        let (sender, jobs) = mpsc::channel::<Job>();
        // A job that panics must not take the later ones with it.
        let work = move || {
            jobs.iter().for_each(|job| _ = catch_unwind(AssertUnwindSafe(|| job(&database))))
        };
        let thread = std::thread::Builder::new().name("lens-store".into()).spawn(work);
        thread.map_err(|error| Error::Store(format!("cannot start the store: {error}")))?;
        Ok(Self(sender))
    }

    pub fn queue(&self, job: impl FnOnce(&Database) + Send + 'static) {
        // The thread lives as long as this sender.
        _ = self.0.send(Box::new(job));
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Database) -> Stored<T> + Send + 'static,
    ) -> Stored<T> {
        let (sender, answer) = oneshot::channel();
        self.queue(move |database| _ = sender.send(job(database)));
        answer.await?
    }
}

pub struct Database(Connection);

pub struct Secret {
    pub value: String,
    pub is_new: bool,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::prepare(path)
            .map_err(|error| Error::Store(format!("cannot use `{}`: {error}", path.display())))
    }

    fn prepare(path: &Path) -> Stored<Self> {
        let connection = database::open(path, &FORMAT)?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        connection.set_prepared_statement_cache_capacity(32);
        Ok(Self(connection))
    }

    pub fn in_transaction<T>(&self, work: impl FnOnce() -> Stored<T>) -> Stored<T> {
        let transaction = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    /// The secret of this name, which is made when it is first asked for.
    pub fn secret(&self, name: &str) -> Result<Secret, Error> {
        let fresh = format!("axl-{}", crypto::uuid());
        let keep = "INSERT INTO secrets VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value RETURNING value";
        let value: String = (self.0.query_row(keep, (name, &fresh), |row| row.get(0)))
            .map_err(|error| Error::Store(format!("cannot keep the {name} secret: {error}")))?;
        Ok(Secret { is_new: value == fresh, value })
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Stored<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(parameters)?)
    }

    fn rows<T>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
        read: impl FnMut(&Row) -> Stored<T>,
    ) -> Stored<Vec<T>> {
        self.0.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }
}

fn json<T: DeserializeOwned>(row: &Row) -> Stored<T> {
    Ok(serde_json::from_str(row.get_ref("json")?.as_str()?)?)
}
