//! Server-sent events for what a session says from now on.

use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::{Parameters, Shared};
use crate::proxy::problem::Answer;

pub async fn events(
    State(lens): Shared,
    Path(id): Path<String>,
    Query(parameters): Parameters,
) -> Answer<impl IntoResponse> {
    let with_calls = super::is_set(&parameters, "calls");
    // Behind the calls that wait to be saved, since those came before this request.
    let recorder = lens.recorder.clone();
    let receiver = lens.store.ask(move |_| Ok(recorder.live.subscribe())).await?;
    // A reader that falls behind is cut off, so that it cannot miss beliefs unawares.
    let saved = stream::unfold(receiver, async |mut receiver| {
        Some((receiver.recv().await.ok()?, receiver))
    });
    let events = saved.flat_map(move |saved| {
        let mut events = Vec::new();
        if saved.session.id == id {
            let beliefs = saved.batch.beliefs.iter();
            events.extend(
                beliefs.map(|belief| Event::default().event("new-belief").json_data(belief)),
            );
            let call = || json!({ "metadata": saved.session, "batch": saved.batch });
            events.extend(with_calls.then(|| Event::default().event("new-call").json_data(call())));
        }
        stream::iter(events)
    });
    let greeting = stream::iter([Ok(Event::default().comment("connected"))]);
    Ok(Sse::new(greeting.chain(events).take_until(lens.stopped())).keep_alive(KeepAlive::default()))
}
