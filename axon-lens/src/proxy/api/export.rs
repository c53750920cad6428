//! Sessions as files.

use std::fmt::Write;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Parameters, Shared, is_set, no_session, start};
use crate::proxy::problem::Answer;
use crate::proxy::records::SessionBelief;
use crate::proxy::store::History;

pub fn decayed(history: &History) -> impl Iterator<Item = SessionBelief> {
    history.batches.iter().flat_map(|batch| batch.decayed(&history.session))
}

pub async fn json(
    State(lens): Shared,
    Path(id): Path<String>,
    Query(parameters): Parameters,
) -> Answer {
    let (name, with_raw_text) = (format!("session-{id}.json"), is_set(&parameters, "includeRaw"));
    let found = lens
        .store
        .ask(move |database| Ok(database.history_of(&id, with_raw_text)?.as_ref().map(export)));
    Ok(attachment(&name, Json(found.await?.ok_or_else(no_session)?)))
}

pub async fn markdown(State(lens): Shared, Path(id): Path<String>) -> Answer {
    let name = format!("session-{id}.md");
    let found = lens.store.ask(move |database| {
        Ok(database.history_of(&id, false)?.as_ref().map(report).transpose()?)
    });
    let report = found.await?.ok_or_else(no_session)?;
    Ok(attachment(&name, ([(CONTENT_TYPE, "text/markdown; charset=utf-8")], report)))
}

pub async fn all(State(lens): Shared, Query(parameters): Parameters) -> Answer {
    let page = lens.store.ask(move |database| {
        let (sessions, next) = database.sessions(start(&parameters))?;
        let exports = sessions
            .into_iter()
            .map(|session| database.history(session, false).map(|history| export(&history)));
        let exports: Vec<_> = exports.collect::<Result<_, _>>()?;
        Ok(json!({ "sessions": exports, "nextCursor": next.map(|next| next.to_string()) }))
    });
    Ok(attachment("sessions.json", Json(page.await?)))
}

fn attachment(name: &str, body: impl IntoResponse) -> Response {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c), "_");
    ([(CONTENT_DISPOSITION, format!("attachment; filename=\"axion-{name}\""))], body)
        .into_response()
}

fn export(history: &History) -> Value {
    let session = &history.session;
    json!({
        "metadata": session,
        "sessionId": session.id,
        "beliefs": decayed(history).collect::<Vec<_>>(),
        "batches": history.batches,
        "usage": session.token_usage,
        "calls": session.calls,
    })
}

fn report(History { session, batches }: &History) -> Result<String, std::fmt::Error> {
    let mut page = format!("# Session {}\n\n## Summary\n\n", literal(&session.id));
    let model = literal(session.model_name.as_deref().unwrap_or("unknown"));
    writeln!(page, "- Model: {model} ({})\n- Calls: {}", session.provider.name(), session.calls)?;
    if session.evicted_calls > 0 {
        writeln!(page, "- Calls no longer kept: the first {}", session.evicted_calls)?;
    }
    writeln!(
        page,
        "- Beliefs: {}",
        batches.iter().map(|batch| batch.beliefs.len()).sum::<usize>()
    )?;
    let usage = session.token_usage;
    writeln!(
        page,
        "\n## Tokens\n\n- Prompt: {}\n- Completion: {}",
        usage.prompt_tokens, usage.completion_tokens
    )?;
    writeln!(page, "- Total: {}\n\n## Timeline", usage.total_tokens)?;
    for batch in batches {
        writeln!(page, "\n### Call {}\n", batch.call)?;
        for SessionBelief { found, .. } in batch.decayed(session) {
            writeln!(
                page,
                "- **{}** ({:.2}): {}",
                found.kind,
                found.confidence,
                literal(&found.belief)
            )?;
            if let Some(evidence) = &found.evidence {
                writeln!(page, "  - Evidence: {}", literal(evidence))?;
            }
        }
        for action in &batch.actions {
            writeln!(page, "- **action**: {}", literal(&action.name))?;
        }
    }
    Ok(page)
}

/// The text on one line, with nothing that Markdown would make a link, an image or a tag of.
fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\`*_[]<>&|~#$@:".contains(c) || c == '.' && escaped.ends_with("www") {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}
