//! Sessions and their batches.

use super::{Database, Stored, json, search};
use crate::proxy::records::{Batch, Session, Usage, Vendor};

const PAGE: usize = 20;

/// A session with the batches that it still has, oldest first.
pub struct History {
    pub session: Session,
    pub batches: Vec<Batch>,
}

impl Database {
    /// Whether this key may write to the session. The first key of each vendor to ask may.
    pub fn claim(&self, session: &str, vendor: Vendor, key_hash: &str) -> Stored<bool> {
        self.execute(
            "INSERT OR IGNORE INTO owners VALUES (?, ?, ?)",
            (session, vendor.name(), key_hash),
        )?;
        let owned = "SELECT 1 FROM owners WHERE session = ? AND vendor = ? AND key_hash = ?";
        Ok(self.0.prepare_cached(owned)?.exists((session, vendor.name(), key_hash))?)
    }

    /// Numbers the batch, takes its raw text, and adds it to the session's totals.
    pub fn append(&self, id: &str, batch: &mut Batch, most_kept: usize) -> Stored<Session> {
        let mut session = self.session(id)?.unwrap_or_else(|| Session {
            id: id.into(),
            created_at: batch.timestamp,
            updated_at: batch.timestamp,
            model_name: None,
            provider: batch.provider,
            session_name: id.into(),
            calls: 0,
            token_usage: Usage::default(),
            evicted_calls: 0,
        });
        session.calls = session.calls.saturating_add(1);
        session.updated_at = batch.timestamp;
        session.provider = batch.provider;
        session.model_name = batch.model_name.clone().or(session.model_name);
        session.token_usage = session.token_usage.plus(batch.usage.unwrap_or_default());
        session.evicted_calls =
            session.evicted_calls.max(session.calls.saturating_sub(most_kept.try_into()?));
        batch.call = session.calls;

        let raw_text = std::mem::take(&mut batch.raw_text);
        let searchable: String =
            batch.beliefs.iter().map(|belief| search::folded(&belief.found)).collect();
        self.execute(
            "INSERT INTO batches (session, call, searchable, json, raw_text) VALUES (?, ?, ?, ?, ?)",
            (id, batch.call, searchable, serde_json::to_string(batch)?, raw_text),
        )?;
        self.execute(
            "REPLACE INTO sessions VALUES (?, ?, ?)",
            (id, self.0.last_insert_rowid(), serde_json::to_string(&session)?),
        )?;
        self.execute(
            "DELETE FROM batches WHERE session = ? AND call <= ?",
            (id, session.evicted_calls),
        )?;
        Ok(session)
    }

    pub fn session(&self, id: &str) -> Stored<Option<Session>> {
        Ok(self.rows("SELECT json FROM sessions WHERE id = ?", [id], json)?.pop())
    }

    /// A page of sessions, latest first, and where the next one starts.
    pub fn sessions(&self, start: Option<i64>) -> Stored<(Vec<Session>, Option<i64>)> {
        let mut rows = self.rows(
            "SELECT json, latest FROM sessions WHERE latest <= ? ORDER BY latest DESC LIMIT ?",
            (start.unwrap_or(i64::MAX), PAGE as i64 + 1),
            |row| Ok((json(row)?, row.get("latest")?)),
        )?;
        let next = rows.get(PAGE).map(|&(_, latest)| latest);
        rows.truncate(PAGE);
        Ok((rows.into_iter().map(|(session, _)| session).collect(), next))
    }

    pub fn history(&self, session: Session, with_raw_text: bool) -> Stored<History> {
        let batches = self.rows(
            "SELECT json, iif(?, raw_text, '') AS raw FROM batches WHERE session = ? ORDER BY call",
            (with_raw_text, &session.id),
            |row| Ok(Batch { raw_text: row.get("raw")?, ..json(row)? }),
        )?;
        Ok(History { session, batches })
    }

    pub fn history_of(&self, id: &str, with_raw_text: bool) -> Stored<Option<History>> {
        self.session(id)?.map(|session| self.history(session, with_raw_text)).transpose()
    }

    /// Erases a session, with the webhooks that it has waiting. `false` if there is none.
    pub fn delete(&self, id: &str) -> Stored<bool> {
        let deleted = self.in_transaction(|| {
            for table in ["batches", "owners", "webhooks"] {
                self.execute(&format!("DELETE FROM {table} WHERE session = ?"), [id])?;
            }
            self.execute("DELETE FROM sessions WHERE id = ?", [id])
        })?;
        // The log would keep a copy.
        self.0.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(deleted > 0)
    }
}
