//! The read API, under `/api`.

mod export;
mod guard;
mod live;
mod search;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{any, get};
use axum::{Json, Router, middleware};
use serde_json::{Value, json};

pub use guard::Limits;

use super::Lens;
use super::problem::{Answer, Problem};
use guard::Class;

type Shared = State<Arc<Lens>>;
type Parameters = Query<HashMap<String, String>>;

pub fn routes(lens: &Arc<Lens>) -> Router<Arc<Lens>> {
    let guarded = |class, routes: Router<_>| {
        routes.route_layer(middleware::from_fn_with_state((lens.clone(), class), guard::admit))
    };
    let no_id = get(async || Problem::bad_request("the path needs the id of a session"));
    let reads = Router::new()
        .route("/api/ready", get(ready))
        .route("/api/status", get(status))
        .route("/api/beliefs/{id}", get(beliefs))
        .route("/api/sessions", get(sessions))
        .route("/api/sessions/{id}", get(session).delete(delete))
        .route("/api/sessions/{id}/usage", get(usage))
        .route("/api/sessions/{id}/export/json", get(export::json))
        .route("/api/sessions/{id}/export/markdown", get(export::markdown))
        .route("/api/beliefs/", no_id.clone())
        .route("/api/sessions/", no_id.clone())
        .route("/api/sse/", no_id);
    guarded(Class::Read, reads)
        .merge(guarded(Class::Stream, Router::new().route("/api/sse/{id}", get(live::events))))
        .merge(guarded(Class::Search, Router::new().route("/api/search", get(search::search))))
        .merge(guarded(Class::BulkExport, Router::new().route("/api/export/all", get(export::all))))
        .route("/api/health", get(health))
        .route("/api/{*unknown}", any(async || (StatusCode::NOT_FOUND, "Not found")))
        .layer(middleware::from_fn_with_state(lens.clone(), guard::cors))
}

fn no_session() -> Problem {
    Problem(StatusCode::NOT_FOUND, "there is no such session".into())
}

/// Where a page of sessions starts. A cursor that is none of ours gives the first.
fn start(parameters: &HashMap<String, String>) -> Option<i64> {
    parameters.get("cursor")?.parse().ok()
}

async fn health() -> Json<Value> {
    Json(json!({ "ok": true, "name": "axion", "version": env!("CARGO_PKG_VERSION") }))
}

async fn ready(State(lens): Shared) -> Json<Value> {
    let ok = lens.store.ask(|database| database.session("")).await.is_ok();
    Json(json!({ "ok": ok, "registry": if ok { "up" } else { "down" } }))
}

async fn status(State(lens): Shared) -> Answer<Json<Value>> {
    let webhooks = lens.store.ask(|database| database.webhook_totals()).await?;
    let recorder = &lens.recorder;
    let calls = json!({
        "dropped": recorder.dropped.load(Relaxed),
        "unreadable": recorder.unreadable.load(Relaxed),
        "failed": recorder.failed.load(Relaxed),
    });
    Ok(Json(json!({ "calls": calls, "webhooks": webhooks })))
}

async fn beliefs(State(lens): Shared, Path(id): Path<String>) -> Answer<Json<Value>> {
    let answer = lens.store.ask(move |database| {
        let history = database.history_of(&id, false)?;
        let beliefs: Vec<_> = history.iter().flat_map(export::decayed).collect();
        let actions: Vec<_> = history
            .iter()
            .flat_map(|history| &history.batches)
            .flat_map(|batch| &batch.actions)
            .collect();
        Ok(json!({ "sessionId": id, "beliefs": beliefs, "actions": actions }))
    });
    Ok(Json(answer.await?))
}

async fn sessions(State(lens): Shared, Query(parameters): Parameters) -> Answer<Json<Value>> {
    let (sessions, next) =
        lens.store.ask(move |database| database.sessions(start(&parameters))).await?;
    Ok(Json(json!({ "sessions": sessions, "nextCursor": next.map(|next| next.to_string()) })))
}

async fn session(
    State(lens): Shared,
    Path(id): Path<String>,
) -> Answer<Json<super::records::Session>> {
    lens.store.ask(move |database| database.session(&id)).await?.map(Json).ok_or_else(no_session)
}

async fn delete(State(lens): Shared, Path(id): Path<String>) -> Answer<StatusCode> {
    let existed = lens.store.ask(move |database| database.delete(&id)).await?;
    existed.then_some(StatusCode::NO_CONTENT).ok_or_else(no_session)
}

async fn usage(State(lens): Shared, Path(id): Path<String>) -> Answer<Json<Value>> {
    let answer = lens.store.ask(move |database| {
        let totals = database.session(&id)?.map(|session| (session.token_usage, session.calls));
        let (usage, calls) = totals.unwrap_or_default();
        Ok(json!({ "sessionId": id, "usage": usage, "calls": calls }))
    });
    Ok(Json(answer.await?))
}

fn is_set(parameters: &HashMap<String, String>, flag: &str) -> bool {
    parameters.get(flag).is_some_and(|value| value == "1" || value == "true")
}
