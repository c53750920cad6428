//! Takes finished calls off the path of their replies, and has them read and saved.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use axum::body::Bytes;
use tokio::sync::{Notify, broadcast};

use super::encoding::Encoding;
use super::records::{self, Batch, Session};
use super::reply::Reply;
use super::store::{Database, Store, StoreError};
use super::upstream::Api;
use super::{Settings, batch, crypto, webhook};

/// The most bytes of calls that may wait to be read. Later calls are served, but not recorded.
const MAX_WAITING_BYTES: usize = 512 << 20;
/// What a waiting call costs beside its bodies.
const OVERHEAD_BYTES: usize = 1024;

/// A request to a model.
#[derive(Clone)]
pub struct Call {
    pub api: Api,
    pub session: String,
    /// Tells one caller from another. Only a keyed hash of it is stored.
    pub key: String,
    pub encoding: Encoding,
    pub body: Bytes,
}

pub struct Saved {
    pub session: Session,
    pub batch: Batch,
}

pub struct Recorder {
    pub live: broadcast::Sender<Arc<Saved>>,
    pub webhook_queued: Notify,
    /// Calls since the start that came faster than they could be saved.
    pub dropped: AtomicU64,
    /// Calls since the start whose reply was in no known format.
    pub unreadable: AtomicU64,
    /// Calls since the start that the store refused.
    pub failed: AtomicU64,
    waiting_bytes: AtomicUsize,
    secret: String,
    store_arguments: bool,
    max_batches: usize,
    max_webhooks: Option<usize>,
}

impl Recorder {
    pub fn new(settings: &Settings, secret: String) -> Self {
        Self {
            live: broadcast::Sender::new(256),
            webhook_queued: Notify::new(),
            dropped: AtomicU64::new(0),
            unreadable: AtomicU64::new(0),
            failed: AtomicU64::new(0),
            waiting_bytes: AtomicUsize::new(0),
            secret,
            store_arguments: settings.store_tool_arguments,
            max_batches: settings.max_batches,
            max_webhooks: settings.webhook.as_ref().map(|sink| sink.max_queued),
        }
    }

    /// Returns at once.
    pub fn record(self: &Arc<Self>, store: &Store, call: Call, encoding: Encoding, reply: Bytes) {
        let size = call.body.len() + reply.len() + OVERHEAD_BYTES;
        let take_room = |waiting| Some(waiting + size).filter(|&sum| sum <= MAX_WAITING_BYTES);
        if self.waiting_bytes.fetch_update(Relaxed, Relaxed, take_room).is_err() {
            self.dropped.fetch_add(1, Relaxed);
            return;
        }
        let (recorder, timestamp) = (self.clone(), records::now());
        store.queue(move |database| {
            recorder.waiting_bytes.fetch_sub(size, Relaxed);
            let reply = Reply::read(call.api, &encoding.unpack(&reply));
            recorder.unreadable.fetch_add(reply.is_none().into(), Relaxed);
            if recorder.save(database, call, &reply.unwrap_or_default(), timestamp).is_err() {
                recorder.failed.fetch_add(1, Relaxed);
            }
        });
    }

    fn save(
        &self,
        database: &Database,
        mut call: Call,
        reply: &Reply,
        timestamp: i64,
    ) -> Result<(), StoreError> {
        let saved = database.in_transaction(|| {
            let owner = crypto::sign(&self.secret, call.key.as_bytes());
            // A session is its first caller's. Another key gets a session of its own beside it.
            while !database.claim(&call.session, call.api.vendor(), &owner)? {
                call.session = format!("{}~{}", call.session, &owner[..8]);
            }
            let mut batch = batch::new(&call, reply, timestamp, self.store_arguments);
            let session = database.append(&call.session, &mut batch, self.max_batches)?;
            if let Some(most) = self.max_webhooks {
                database.queue_webhook(&session.id, &webhook::payload(&session, &batch)?, most)?;
            }
            Ok(Saved { session, batch })
        })?;
        self.webhook_queued.notify_one();
        // It fails only when nobody is watching.
        _ = self.live.send(Arc::new(saved));
        Ok(())
    }
}
