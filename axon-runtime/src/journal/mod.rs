//! The journal: what runs have finished, so that a second run of the same call repeats none of it.
//!
//! It is a map from digests to JSON. `run::journal` decides what goes in.

pub(crate) mod definition;
mod sqlite;

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::sqlite::Store;
use crate::{Error, ErrorKind, Executor};

/// A file of accepted step results. A clone is cheap, and shares the file.
///
/// A call with the same flow, arguments and session as an earlier one takes each step that has not
/// changed from here.
#[derive(Clone)]
pub struct Journal {
    store: Arc<Store>,
    pub(crate) repeats_effects: bool,
}

pub(crate) type Pending<T> = BoxFuture<'static, Result<T, Error>>;

/// What a write must outlast.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outage {
    /// The end of the process, which is cheap.
    Crash,
    /// That of the machine, which waits for the disk.
    PowerCut,
}

impl Journal {
    /// Opens the journal in this SQLite file, making the file and its folder if need be.
    ///
    /// It blocks while it reads the whole file, and refuses one that is damaged.
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        let store = Arc::new(Store::open(path.as_ref())?);
        Ok(Self { store, repeats_effects: false })
    }

    /// Runs a step again even if it has already called a tool that changes something. Without
    /// this, such a step fails with [`ErrorKind::EffectNotRepeated`].
    #[must_use]
    pub fn repeating_effects(self) -> Self {
        Self { repeats_effects: true, ..self }
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        let entry = self.store.get(key.into()).await?;
        entry.map(|entry| serde_json::from_str(&entry).map_err(|why| self.unfit(&why))).transpose()
    }

    pub(crate) async fn put(
        &self,
        key: &str,
        entry: &impl Serialize,
        against: Outage,
    ) -> Result<(), Error> {
        let entry = serde_json::to_string(entry).map_err(|why| self.unfit(&why))?;
        self.store.set(key.into(), Some(entry), against).await
    }

    pub(crate) async fn remove(&self, key: &str) -> Result<(), Error> {
        self.store.set(key.into(), None, Outage::Crash).await
    }

    /// How often this key has been counted before. Counts are in the order of the calls.
    pub(crate) fn count(&self, key: String) -> Pending<u64> {
        self.store.count(key)
    }

    fn unfit(&self, why: &serde_json::Error) -> Error {
        Error::new(ErrorKind::Storage, format!("{:?}: an entry is unfit: {why}", self.store))
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.store.fmt(f)
    }
}

impl Executor {
    /// Keeps each accepted step result in this journal, and takes from it what an earlier run of
    /// the same call has finished.
    #[must_use]
    pub fn with_journal(self, journal: Journal) -> Self {
        self.changed(|settings| settings.journal = Some(journal))
    }
}
