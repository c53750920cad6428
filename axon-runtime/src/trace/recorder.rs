//! Collects a trace while a run goes on. Hashing waits until the end.

use std::collections::HashMap;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use arcstr::Substr;
use axon_core::value::Value;

use super::{Event, Row, SharedText, Trace, TracedMessage, TracedPart};
use crate::StepId;
use crate::model::{Message, Part};

/// A shorter text is cheaper to repeat than to refer to.
const SHARED_FROM_BYTES: usize = 256;

pub(crate) struct Recorder {
    trace: Trace,
    started: Instant,
    /// Texts by their address and length. Each is kept alive, so no address is reused.
    shared: HashMap<(usize, usize), (usize, Substr)>,
}

impl Recorder {
    pub fn new(model: &str) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let trace = Trace {
            version: Trace::VERSION,
            backend_name: model.to_owned(),
            start_time: now.as_secs_f64(),
            ..Trace::default()
        };
        Self { trace, started: Instant::now(), shared: HashMap::new() }
    }

    pub fn record(&mut self, step: StepId, event: Event) {
        let timestamp = self.trace.start_time + self.started.elapsed().as_secs_f64();
        self.trace.events.push(Row { event, timestamp, step, hash: String::new() });
    }

    /// Keeps the text of an argument or a tool's result, so that quotes can be shown in it.
    pub fn keep_sources(&mut self, value: &Value) {
        value.for_each_leaf(&mut |leaf| {
            if let Value::Text(text) = leaf
                && let Some((source, start)) = text.origin()
            {
                self.share(text.shared(), Some(&source.name), start);
            }
        });
    }

    pub fn message(&mut self, message: &Message) -> TracedMessage {
        let mut parts = Vec::new();
        for part in &message.parts {
            let text = match part {
                Part::Text(text) if text.len() >= SHARED_FROM_BYTES => {
                    parts.push(TracedPart::Shared(self.share(text, None, 0)));
                    continue;
                }
                Part::Text(text) => text.to_string(),
                Part::Media { name, media, .. } => format!("[{name}: {media:?}]\n"),
                Part::ToolCall(call) => format!("[{}({})]\n", call.name, call.arguments),
                Part::ToolResult(result) => result.content.clone(),
                Part::CacheBreak | Part::Echo(_) => continue,
            };
            match parts.last_mut() {
                Some(TracedPart::Text(before)) => before.push_str(&text),
                _ => parts.push(TracedPart::Text(text)),
            }
        }
        TracedMessage { role: message.role, parts }
    }

    fn share(&mut self, text: &Substr, source: Option<&str>, start: usize) -> usize {
        let texts = &mut self.trace.texts;
        let entry = self.shared.entry((text.as_ptr().addr(), text.len())).or_insert_with(|| {
            let source = source.map(str::to_owned);
            texts.push(SharedText { source, start, text: text.to_string() });
            (texts.len() - 1, text.clone())
        });
        entry.0
    }

    pub fn finish(mut self) -> Trace {
        self.trace.duration_ms = self.started.elapsed().as_secs_f64() * 1e3;
        self.trace.sealed()
    }
}
