//! Turns a reply's text, as it arrives, into partial values.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value as Json;
use tokio::sync::mpsc::UnboundedSender;

use super::step::Step;
use super::{Mode, News};
use crate::StepId;
use crate::model::{TextEvent, TextSink};
use crate::prompt::{Plan, Stage};

/// The text is parsed again once it has grown by this fraction, so all the parsing is linear.
const GROWTH: usize = 32;

/// Dropping it takes back what it has shown, unless that was [kept](Self::keep).
pub(super) struct Partials(Arc<Shared>);

struct Shared {
    step: StepId,
    is_result: bool,
    plan: Arc<Plan>,
    sender: UnboundedSender<News>,
    reply: Mutex<Reply>,
}

#[derive(Default)]
struct Reply {
    text: String,
    parse_at: usize,
    shown: Option<Json>,
}

impl Partials {
    /// `None` unless the run is streamed and the step may show an unchecked value.
    pub fn new(step: &Step<'_>, plan: &Arc<Plan>) -> Option<Self> {
        let Mode::Streamed(listener) = &step.site.run.mode else { return None };
        let scope = step.frame.scope;
        let is_allowed = scope.binding.anchors.is_empty() || listener.under_anchors;
        (is_allowed && matches!(plan.stage, Stage::Answer | Stage::FromTally)).then(|| {
            Self(Arc::new(Shared {
                step: step.site.id.clone(),
                is_result: scope.gives_result && step.frame.yields(step.index),
                plan: plan.clone(),
                sender: listener.sender.clone(),
                reply: Mutex::default(),
            }))
        })
    }

    pub fn sink(&self) -> TextSink {
        let partials = self.0.clone();
        TextSink::new(move |event| match event {
            TextEvent::Delta(text) => partials.append(text),
            TextEvent::Reset => partials.withdraw(),
        })
    }

    /// Forgets the reply so far, and takes back what it has shown.
    pub fn withdraw(&self) {
        self.0.withdraw();
    }

    /// Lets what it has shown stand: the step has its value.
    pub fn keep(&self) {
        self.0.take();
    }
}

impl Drop for Partials {
    fn drop(&mut self) {
        self.withdraw();
    }
}

impl Shared {
    fn append(&self, more: &str) {
        let Self { step, is_result, plan, sender, reply } = self;
        let reply = &mut *reply.lock().unwrap_or_else(PoisonError::into_inner);
        reply.text.push_str(more);
        if reply.text.len() < reply.parse_at {
            return;
        }
        reply.parse_at = reply.text.len() + reply.text.len() / GROWTH;
        let value =
            plan.shape.partial(&reply.text).and_then(|mut all| Some(all.get_mut("value")?.take()));
        if let Some(json) =
            value.filter(|json| !json.is_null() && reply.shown.as_ref() != Some(json))
        {
            reply.shown = Some(json.clone());
            let _ = sender.send(News::Partial { step: step.clone(), json, is_result: *is_result });
        }
    }

    fn take(&self) -> Reply {
        std::mem::take(&mut *self.reply.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn withdraw(&self) {
        if self.take().shown.is_some() {
            let _ = self.sender.send(News::Withdrawn(self.step.clone()));
        }
    }
}
