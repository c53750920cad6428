//! Passes a body on unchanged, and keeps a copy.

use std::future::poll_fn;
use std::mem;
use std::task::Poll;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::sync::mpsc;

use super::encoding::MAX_BYTES;

/// The most bytes that are gathered for one write.
const BURST_BYTES: usize = 32 << 10;

type Ending = Result<(), axum::Error>;

/// `finish` gets the first [`MAX_BYTES`] of the body once it ends or fails, or its reader leaves.
pub fn tee(body: Body, finish: impl FnOnce(Bytes) + Send + 'static) -> Body {
    let (sender, mut receiver) = mpsc::channel(1);
    tokio::spawn(async move {
        let (mut chunks, mut copy) = (body.into_data_stream(), Vec::new());
        let (last, ending) = loop {
            let (burst, ending) = tokio::select! {
                found = burst(&mut chunks) => found,
                () = sender.closed() => (Vec::new(), Some(Ok(()))),
            };
            copy.extend_from_slice(&burst[..burst.len().min(MAX_BYTES - copy.len())]);
            match ending {
                Some(ending) => break (burst, ending),
                None => _ = sender.send(Ok(burst)).await,
            }
        };
        // Before the last byte leaves, so that a read after the call finds it.
        finish(copy.into());
        _ = sender.send(Ok(last)).await;
        if let Err(error) = ending {
            _ = sender.send(Err(error)).await;
        }
    });
    Body::from_stream(stream::poll_fn(move |context| receiver.poll_recv(context)))
}

/// The next chunk with those that came with it, since a write for each would cost more than all
/// else. No chunk waits for the network.
async fn burst(chunks: &mut BodyDataStream) -> (Vec<u8>, Option<Ending>) {
    let (mut burst, mut next) = (Vec::new(), chunks.next().await);
    loop {
        match next {
            Some(Ok(chunk)) => burst.extend_from_slice(&chunk),
            Some(Err(error)) => return (burst, Some(Err(error))),
            None => return (burst, Some(Ok(()))),
        }
        if chunks.is_end_stream() {
            return (burst, Some(Ok(())));
        }
        if burst.len() >= BURST_BYTES {
            return (burst, None);
        }
        give_way().await;
        let Some(ready) = chunks.next().now_or_never() else { return (burst, None) };
        next = ready;
    }
}

/// Lets the upstream's task hand over a chunk. Tokio's `yield_now` would also poll the system.
fn give_way() -> impl Future<Output = ()> {
    let mut has_given = false;
    poll_fn(move |context| {
        if mem::replace(&mut has_given, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
}
