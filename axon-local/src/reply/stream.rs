//! Passes a reply's text to the caller as it grows.

use axon_runtime::model::{TextEvent, TextSink};

use crate::chat::CALL_START;

/// A sink, and what it has been told.
pub struct Stream {
    sink: Option<TextSink>,
    may_call: bool,
    sent: String,
}

impl Stream {
    pub fn new(sink: Option<TextSink>, may_call: bool) -> Self {
        Self { sink, may_call, sent: String::new() }
    }

    /// Brings the sink up to date with the reply. A call of a tool is not text, and is held back.
    pub fn show(&mut self, reply: &[u8], is_complete: bool) {
        let Some(sink) = &self.sink else { return };
        let reply = whole_characters(reply);
        let undecided = !is_complete && CALL_START.starts_with(reply);
        if self.may_call && (undecided || reply.starts_with(CALL_START)) {
            return;
        }
        if !reply.starts_with(&self.sent) {
            sink.send(TextEvent::Reset);
            self.sent.clear();
        }
        let news = &reply[self.sent.len()..];
        if !news.is_empty() {
            sink.send(TextEvent::Delta(news));
            self.sent += news;
        }
    }
}

/// The text without a last character whose other bytes are still to come.
pub fn whole_characters(bytes: &[u8]) -> &str {
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}
