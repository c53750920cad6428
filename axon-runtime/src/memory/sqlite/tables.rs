//! Reads and writes the rows of a memory file.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axon_core::ir::Standing;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use super::Outcome;
use crate::memory::backend::{batch_model, same_model};
use crate::memory::index::{Analyser, Index, Row, same_dimensions};
use crate::memory::{Embedding, Entry, Scope, Selection, StoredValue};

const STANDINGS: [Standing; 3] = [Standing::Plain, Standing::Subjective, Standing::Uncertain];

/// A row of `scopes`. A scope has one only while it has entries.
#[derive(PartialEq)]
pub struct ScopeRow {
    pub id: i64,
    pub model: Option<String>,
    dimensions: u32,
    /// How often entries have been removed by key, which a reader cannot tell from the new rows.
    removals: i64,
}

pub fn scope_row(db: &Connection, scope: &Scope) -> Outcome<Option<ScopeRow>> {
    let mut select = db.prepare_cached(
        "SELECT id, model, dimensions, removals FROM scopes WHERE session = ? AND memory = ?",
    )?;
    let found = select.query_row([&*scope.session, &*scope.memory], |row| row.try_into());
    let row = |(id, model, dimensions, removals)| ScopeRow { id, model, dimensions, removals };
    Ok(found.optional()?.map(row))
}

pub fn store(db: &mut Connection, scope: &Scope, entries: &[Entry]) -> Outcome<()> {
    fn vector(entry: &Entry) -> &[i8] {
        entry.embedding.as_ref().map_or(&[], Embedding::components)
    }
    let Some(dimensions) = entries.first().map(|entry| vector(entry).len()) else { return Ok(()) };
    let model = batch_model(scope, entries)?;
    // Before the file is locked against other writers.
    let mut analyser = Analyser::default();
    let terms: Vec<_> = entries.iter().map(|entry| analyser.terms(&entry.text())).collect();
    let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let before = scope_row(&db, scope)?;
    let id: i64 = db
        .prepare_cached(
            "INSERT INTO scopes (session, memory, model, dimensions) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET model = ?3, dimensions = ?4 RETURNING id",
        )?
        .query_row(
            params![&*scope.session, &*scope.memory, model.as_deref(), dimensions as u32],
            |row| row.get(0),
        )?;

    let mut insert = db.prepare_cached(
        "REPLACE INTO entries (scope, key, standing, stored_at, embedding, terms)
         VALUES (?, ?, ?, ?, ?, ?)",
    )?;
    let mut insert_value = db.prepare_cached("INSERT INTO contents VALUES (?, ?)")?;
    let mut first = None;
    for (entry, terms) in entries.iter().zip(terms) {
        let age = entry.stored_at.duration_since(UNIX_EPOCH).unwrap_or_default();
        let row = insert.insert(params![
            id,
            entry.key,
            entry.standing as u8,
            i64::try_from(age.as_nanos())?,
            vector(entry).iter().map(|x| x.cast_unsigned()).collect::<Vec<_>>(),
            terms.as_flattened(),
        ])?;
        insert_value.execute((row, serde_json::to_string(&StoredValue::from(&entry.value))?))?;
        first.get_or_insert(row);
    }
    drop((insert, insert_value));

    let mut older = db.prepare_cached("SELECT 1 FROM entries WHERE scope = ? AND id < ?")?;
    if let Some(before) = before
        && older.exists(params![id, first])?
    {
        same_model(scope, before.model.as_deref(), model.as_deref())?;
        same_dimensions(before.dimensions as usize, dimensions)?;
    }
    drop(older);
    Ok(db.commit()?)
}

pub fn clear(db: &mut Connection, selection: &Selection) -> Outcome<usize> {
    let (session, memory) = match selection {
        Selection::All => (None, None),
        Selection::Session(session) => (Some(&**session), None),
        Selection::Scope(scope) | Selection::Keys(scope, _) => {
            (Some(&*scope.session), Some(&*scope.memory))
        }
    };
    let scopes = match session {
        Some(_) => "SELECT id FROM scopes WHERE session = ?1 AND memory = coalesce(?2, memory)",
        None => "SELECT id FROM scopes WHERE coalesce(?1, ?2) IS NULL",
    };
    let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let delete = format!("DELETE FROM entries WHERE scope IN ({scopes})");
    let mut removed = 0;
    if let Selection::Keys(_, keys) = selection {
        let mut delete = db.prepare_cached(&format!("{delete} AND key = ?3"))?;
        for key in keys {
            removed += delete.execute((session, memory, key))?;
        }
    } else {
        removed = db.execute(&delete, (session, memory))?;
    }
    if removed > 0 {
        let count = format!("UPDATE scopes SET removals = removals + 1 WHERE id IN ({scopes})");
        db.execute(&count, (session, memory))?;
        let empty = "NOT EXISTS (SELECT 1 FROM entries WHERE scope = scopes.id)";
        db.execute(
            &format!("DELETE FROM scopes WHERE id IN ({scopes}) AND {empty}"),
            (session, memory),
        )?;
    }
    db.commit()?;
    Ok(removed)
}

/// Adds a scope's entries after the id `seen` to an index, and moves `seen` on.
pub fn read_into(
    db: &Connection,
    scope: i64,
    seen: &mut i64,
    index: &mut Index<i64>,
) -> Outcome<()> {
    let mut select = db.prepare_cached(
        "SELECT key, standing, stored_at, embedding, terms, id FROM entries
         WHERE scope = ? AND id > ? ORDER BY id",
    )?;
    let (mut rows, mut vector) = (select.query([scope, *seen])?, Vec::new());
    while let Some(row) = rows.next()? {
        let (id, (standing, stored_at)) = (row.get(5)?, standing_and_time(row)?);
        vector.clear();
        vector.extend(row.get_ref(3)?.as_blob()?.iter().map(|x| x.cast_signed()));
        let (key, (terms, _)) = (row.get_ref(0)?.as_str()?, row.get_ref(4)?.as_blob()?.as_chunks());
        index.insert(key, terms, &vector, Row { item: id, standing, stored_at })?;
        *seen = id;
    }
    Ok(())
}

/// The entry of this id, unless someone has deleted its row by hand.
pub fn entry(db: &Connection, id: i64) -> Outcome<Option<Entry>> {
    let mut select = db.prepare_cached(
        "SELECT key, standing, stored_at, value FROM entries, contents WHERE id = ? AND entry = id",
    )?;
    let mut rows = select.query([id])?;
    let Some(row) = rows.next()? else { return Ok(None) };
    let (standing, stored_at) = standing_and_time(row)?;
    let value: StoredValue = serde_json::from_str(row.get_ref(3)?.as_str()?)
        .map_err(|error| format!("entry {id} is damaged: {error}"))?;
    Ok(Some(Entry {
        key: row.get(0)?,
        value: value.try_into()?,
        standing,
        stored_at,
        embedding: None,
    }))
}

fn standing_and_time(row: &rusqlite::Row<'_>) -> Outcome<(Standing, SystemTime)> {
    let standing = STANDINGS.get(usize::from(row.get::<_, u8>(1)?)).ok_or("unknown standing")?;
    Ok((*standing, UNIX_EPOCH + Duration::from_nanos(row.get::<_, i64>(2)?.try_into()?)))
}
