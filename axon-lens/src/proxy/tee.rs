//! A body that passes through unchanged and leaves a copy.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::body::Bytes;
use http_body::{Body, Frame, SizeHint};

use super::encoding::MAX_BYTES;

/// Gives its copy to a function once it ends, fails or is dropped. The copy stops at [`MAX_BYTES`].
pub struct Tee<F: FnOnce(Bytes)> {
    body: reqwest::Body,
    copy: Vec<u8>,
    finish: Option<F>,
}

impl<F: FnOnce(Bytes)> Tee<F> {
    pub fn new(body: reqwest::Body, finish: F) -> Self {
        Self { body, copy: Vec::new(), finish: Some(finish) }
    }

    fn finish(&mut self) {
        if let Some(finish) = self.finish.take() {
            finish(std::mem::take(&mut self.copy).into());
        }
    }
}

impl<F: FnOnce(Bytes) + Unpin> Body for Tee<F> {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<reqwest::Result<Frame<Bytes>>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if let Some(data) = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
            let room = MAX_BYTES - self.copy.len();
            self.copy.extend_from_slice(&data[..data.len().min(room)]);
        }
        // Queued before the last byte leaves, so that a read after the call finds it.
        if frame.is_none() || self.body.is_end_stream() {
            self.finish();
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl<F: FnOnce(Bytes)> Drop for Tee<F> {
    fn drop(&mut self) {
        self.finish();
    }
}
