//! Search: its parameters and its signed cursor.

use axum::Json;
use axum::extract::{Query, State};
use axum::response::IntoResponse;
use serde_json::json;

use super::{Parameters, Shared};
use crate::proxy::crypto;
use crate::proxy::problem::{Answer, Problem};
use crate::proxy::store::{Filter, Position};

pub async fn search(State(lens): Shared, Query(parameters): Parameters) -> Answer {
    let given = |name: &str| {
        parameters.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    };
    let bound = |name: &str, default: f64| {
        let bound = given(name).map_or(Some(default), |text| text.parse().ok());
        bound
            .filter(|bound| (0.0..=1.0).contains(bound))
            .ok_or_else(|| Problem::bad_request(format!("{name} must be a number from 0 to 1")))
    };
    let filter = Filter {
        text: given("q")
            .ok_or_else(|| Problem::bad_request("q must give the text to find"))?
            .to_lowercase(),
        kind: given("type").map(str::parse).transpose().map_err(Problem::bad_request)?,
        confidence: bound("minConfidence", 0.0)?..=bound("maxConfidence", 1.0)?,
    };
    if filter.confidence.is_empty() {
        return Err(Problem::bad_request("minConfidence is above maxConfidence"));
    }
    let limit = given("limit")
        .map_or(Some(20), |text| text.parse().ok())
        .filter(|limit| (1..=100).contains(limit));
    let limit =
        limit.ok_or_else(|| Problem::bad_request("limit must be a whole number from 1 to 100"))?;

    let cursors = Cursors { secret: &lens.cursor_secret, filter: json!(filter).to_string() };
    let start = given("cursor").map(|cursor| {
        cursors
            .read(cursor)
            .ok_or_else(|| Problem::bad_request("the cursor is not from this search"))
    });
    let (start, scans) = (start.transpose()?, lens.settings.max_search_scans);
    let page =
        lens.store.ask(move |database| database.search(&filter, start, limit, scans)).await?;
    let body =
        json!({ "results": page.hits, "nextCursor": page.next.map(|next| cursors.write(next)) });
    Ok(([("x-axion-scans", page.scanned.len())], Json(body)).into_response())
}

/// Cursors that are good for one filter.
struct Cursors<'a> {
    secret: &'a str,
    filter: String,
}

impl Cursors<'_> {
    fn write(&self, position: Position) -> String {
        let place = format!("{}.{}", position.batch, position.belief);
        format!(
            "{place}.{}",
            crypto::sign(self.secret, format!("{place}{}", self.filter).as_bytes())
        )
    }

    fn read(&self, cursor: &str) -> Option<Position> {
        let mut parts = cursor.split('.');
        let position =
            Position { batch: parts.next()?.parse().ok()?, belief: parts.next()?.parse().ok()? };
        crypto::same(cursor, &self.write(position)).then_some(position)
    }
}
