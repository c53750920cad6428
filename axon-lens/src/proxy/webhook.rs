//! Sends each batch to a sink, in order and at least once.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, USER_AGENT};
use serde::Serialize;

use super::forward::SESSION;
use super::problem::root_cause;
use super::records::{Action, Batch, Session, SessionBelief, Usage, Vendor};
use super::settings::Sink;
use super::store::{Delivery, Fate, StoreError};
use super::{Error, Lens, client, crypto};

const TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How often a body that the sink rejects is sent, before it makes way for the next.
const MAX_REJECTIONS: u32 = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    spec: &'static str,
    session_id: &'a str,
    timestamp: i64,
    calls_in_session: u32,
    beliefs: Vec<SessionBelief>,
    actions: &'a [Action],
    redactions: usize,
    provider: Vendor,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
    inbound_message_count: usize,
}

pub fn payload(session: &Session, batch: &Batch) -> serde_json::Result<String> {
    serde_json::to_string(&Payload {
        spec: "axion.belief_batch.v1",
        session_id: &session.id,
        timestamp: batch.timestamp,
        calls_in_session: session.calls,
        beliefs: batch
            .beliefs
            .iter()
            .map(|belief| SessionBelief { raw_text: None, ..belief.clone() })
            .collect(),
        actions: &batch.actions,
        redactions: batch.redactions,
        provider: batch.provider,
        model_name: batch.model_name.as_deref(),
        usage: batch.usage,
        inbound_message_count: batch.inbound_message_count,
    })
}

pub struct Webhook {
    sink: Sink,
    client: reqwest::Client,
}

struct Refusal {
    cause: String,
    /// The sink objects to this body, rather than being down or set up wrongly.
    is_rejection: bool,
}

impl Webhook {
    pub fn new(sink: Sink) -> Result<Self, Error> {
        Ok(Self { client: client(&sink.url)?, sink })
    }

    /// Works through the queue until the proxy stops.
    pub async fn deliver(self, lens: Arc<Lens>) {
        let work = async {
            // A store that fails now may work later, and the queue is still in it.
            while self.drain(&lens).await.is_err() {
                tokio::time::sleep(LONGEST_WAIT).await;
            }
        };
        tokio::select! {
            () = work => {}
            () = lens.stopped() => {}
        }
    }

    async fn drain(&self, lens: &Lens) -> Result<(), StoreError> {
        let (mut wait, mut rejections) = (FIRST_WAIT, 0);
        loop {
            let Some(delivery) = lens.store.ask(|database| database.next_webhook()).await? else {
                lens.recorder.webhook_queued.notified().await;
                continue;
            };
            let number = delivery.number;
            let fate = match self.send(delivery).await {
                Ok(()) => Fate::Delivered,
                Err(Refusal { cause, is_rejection }) => {
                    lens.store.ask(move |database| database.note_webhook_failure(&cause)).await?;
                    rejections += u32::from(is_rejection);
                    if rejections < MAX_REJECTIONS {
                        tokio::time::sleep(wait).await;
                        wait = LONGEST_WAIT.min(wait * 2);
                        continue;
                    }
                    Fate::Rejected
                }
            };
            lens.store.ask(move |database| database.settle_webhook(number, fate)).await?;
            (wait, rejections) = (FIRST_WAIT, 0);
        }
    }

    async fn send(&self, delivery: Delivery) -> Result<(), Refusal> {
        let mut request = (self.client.post(self.sink.url.clone()).timeout(TIMEOUT))
            .header(CONTENT_TYPE, "application/json")
            .header(USER_AGENT, "axion-webhook/0.1.0")
            .header(SESSION, delivery.session)
            .header("x-axion-delivery", delivery.id);
        if let Some(secret) = &self.sink.secret {
            let signature = crypto::sign(secret, delivery.body.as_bytes());
            request = request.header("x-axion-signature", format!("sha256={signature}"));
        }
        match request.body(delivery.body).send().await.map(|response| response.status()) {
            Ok(status) if status.is_success() => Ok(()),
            Ok(status) => Err(Refusal {
                cause: format!("HTTP {status}"),
                is_rejection: matches!(
                    status,
                    StatusCode::BAD_REQUEST
                        | StatusCode::CONFLICT
                        | StatusCode::PAYLOAD_TOO_LARGE
                        | StatusCode::UNPROCESSABLE_ENTITY
                ),
            }),
            Err(error) => Err(Refusal { cause: root_cause(error), is_rejection: false }),
        }
    }
}
