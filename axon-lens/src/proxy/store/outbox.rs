//! The webhooks that wait to be sent.

use serde::Serialize;

use super::{Database, Stored};
use crate::proxy::crypto;

pub struct Delivery {
    pub number: i64,
    /// The same on every attempt.
    pub id: String,
    pub session: String,
    pub body: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Delivered,
    Rejected,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    queued: i64,
    delivered: i64,
    rejected: i64,
    dropped: i64,
    failed_attempts: i64,
    last_error: Option<String>,
}

impl Database {
    /// A full queue drops its oldest.
    pub fn queue_webhook(&self, session: &str, body: &str, most: usize) -> Stored<()> {
        self.execute(
            "INSERT INTO webhooks (id, session, body) VALUES (?, ?, ?)",
            (crypto::uuid(), session, body),
        )?;
        let excess = self.webhook_totals()?.queued - i64::try_from(most)?;
        if excess > 0 {
            let oldest = "DELETE FROM webhooks WHERE number IN (SELECT number FROM webhooks ORDER BY number LIMIT ?)";
            self.execute(oldest, [excess])?;
            self.execute("UPDATE webhook_totals SET dropped = dropped + ?", [excess])?;
        }
        Ok(())
    }

    pub fn next_webhook(&self) -> Stored<Option<Delivery>> {
        let mut rows = self.rows(
            "SELECT number, id, session, body FROM webhooks ORDER BY number LIMIT 1",
            [],
            |row| {
                Ok(Delivery {
                    number: row.get(0)?,
                    id: row.get(1)?,
                    session: row.get(2)?,
                    body: row.get(3)?,
                })
            },
        )?;
        Ok(rows.pop())
    }

    pub fn settle_webhook(&self, number: i64, fate: Fate) -> Stored<()> {
        self.in_transaction(|| {
            // One that was dropped on its way has been counted.
            if self.execute("DELETE FROM webhooks WHERE number = ?", [number])? > 0 {
                let count =
                    "UPDATE webhook_totals SET delivered = delivered + ?, rejected = rejected + ?";
                self.execute(count, (fate == Fate::Delivered, fate == Fate::Rejected))?;
            }
            Ok(())
        })
    }

    pub fn note_webhook_failure(&self, cause: &str) -> Stored<usize> {
        self.execute(
            "UPDATE webhook_totals SET failed_attempts = failed_attempts + 1, last_error = ?",
            [cause],
        )
    }

    pub fn webhook_totals(&self) -> Stored<Totals> {
        Ok(self.0.prepare_cached("SELECT * FROM webhook_totals")?.query_row([], |row| {
            Ok(Totals {
                queued: row.get("queued")?,
                delivered: row.get("delivered")?,
                rejected: row.get("rejected")?,
                dropped: row.get("dropped")?,
                failed_attempts: row.get("failed_attempts")?,
                last_error: row.get("last_error")?,
            })
        })?)
    }
}
