//! Finds beliefs across sessions, newest first.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use serde::Serialize;

use super::{Database, Stored, json};
use crate::proxy::records::{Batch, Session, SessionBelief};
use crate::{Belief, BeliefType};

#[derive(Serialize)]
pub struct Filter {
    /// In lower case.
    pub text: String,
    pub kind: Option<BeliefType>,
    pub confidence: RangeInclusive<f64>,
}

/// The belief with which a page starts.
#[derive(Clone, Copy)]
pub struct Position {
    pub batch: i64,
    pub belief: usize,
}

#[derive(Serialize)]
pub struct Hit {
    session: Session,
    belief: SessionBelief,
}

#[derive(Default)]
pub struct Page {
    pub hits: Vec<Hit>,
    pub next: Option<Position>,
    /// The sessions that had the text, and so were read.
    pub scanned: HashSet<String>,
}

/// What a search looks through.
pub fn folded(belief: &Belief) -> String {
    format!("{}\n{}\n", belief.belief, belief.evidence.as_deref().unwrap_or_default())
        .to_lowercase()
}

impl Database {
    pub fn search(
        &self,
        filter: &Filter,
        start: Option<Position>,
        most_hits: usize,
        most_sessions: usize,
    ) -> Stored<Page> {
        let start = start.unwrap_or(Position { batch: i64::MAX, belief: usize::MAX });
        let mut statement = self.0.prepare_cached(
            "SELECT number, session, json FROM batches
             WHERE number <= ? AND instr(searchable, ?) ORDER BY number DESC",
        )?;
        let mut rows = statement.query((start.batch, &filter.text))?;
        let mut page = Page::default();
        while let Some(row) = rows.next()? {
            let (number, id): (i64, String) = (row.get("number")?, row.get("session")?);
            if page.scanned.len() == most_sessions && !page.scanned.contains(&id) {
                return Ok(Page {
                    next: Some(Position { batch: number, belief: usize::MAX }),
                    ..page
                });
            }
            let session = self.session(&id)?.ok_or("a batch has no session")?;
            page.scanned.insert(id);
            let beliefs: Vec<_> = json::<Batch>(row)?.decayed(&session).collect();
            for (index, belief) in beliefs.into_iter().enumerate().rev() {
                if number == start.batch && index > start.belief || !filter.admits(&belief.found) {
                    continue;
                }
                if page.hits.len() == most_hits {
                    return Ok(Page {
                        next: Some(Position { batch: number, belief: index }),
                        ..page
                    });
                }
                page.hits.push(Hit { session: session.clone(), belief });
            }
        }
        Ok(page)
    }
}

impl Filter {
    fn admits(&self, belief: &Belief) -> bool {
        self.kind.is_none_or(|kind| kind == belief.kind)
            && self.confidence.contains(&belief.confidence)
            && folded(belief).contains(&self.text)
    }
}
