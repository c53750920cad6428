//! Replies kept in files: a [`Recording`] for tests, and [`StoredReplies`] for `effort: strict`.

mod format;
mod mismatch;
mod prompt;
mod replay;
mod stored;
mod tape;
#[cfg(test)]
mod tests;

pub use replay::Recording;
pub use stored::StoredReplies;

use crate::model::{ModelError, ModelFault, ModelRequest, ModelResponse, Stop, TextEvent};

/// Gives a kept reply to a caller that may be watching for its text.
fn deliver(reply: ModelResponse, request: &ModelRequest) -> ModelResponse {
    if let Some(sink) = request.on_text.as_ref().filter(|_| reply.stop != Stop::Refused) {
        sink.send(TextEvent::Delta(&reply.content));
    }
    reply
}

/// Gives a kept reply in place of a fresh one, whose text the caller may have seen already.
fn replace(fresh: &ModelResponse, kept: ModelResponse, request: &ModelRequest) -> ModelResponse {
    let Some(sink) = request.on_text.as_ref().filter(|_| fresh.content != kept.content) else {
        return kept;
    };
    sink.send(TextEvent::Reset);
    deliver(kept, request)
}

fn setup(message: String) -> ModelError {
    ModelError::new(ModelFault::Setup, message)
}
