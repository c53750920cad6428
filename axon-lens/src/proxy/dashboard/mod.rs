//! The dashboard's files. They hold no data, so they need no token.

use axum::Router;
use axum::extract::RawQuery;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};

/// No script but ours runs, and nothing loads from elsewhere.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'";

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let script = file("text/javascript; charset=utf-8", include_str!("app.js"));
    let styles = file("text/css; charset=utf-8", include_str!("styles.css"));
    Router::new()
        .route("/", get(redirect))
        .route("/dashboard", get(redirect))
        .route("/dashboard/", file("text/html; charset=utf-8", include_str!("index.html")))
        .route("/dashboard/app.js", script.clone())
        .route("/dashboard/styles.css", styles.clone())
        .route("/app.js", script)
        .route("/styles.css", styles)
        // A browser asks for it unbidden, and that must not go upstream.
        .route("/favicon.ico", get(StatusCode::NO_CONTENT))
}

async fn redirect(RawQuery(query): RawQuery) -> impl IntoResponse {
    let query = query.map(|query| format!("?{query}")).unwrap_or_default();
    (StatusCode::FOUND, [(header::LOCATION, format!("/dashboard/{query}"))])
}

fn file<S: Clone + Send + Sync + 'static>(
    media_type: &'static str,
    content: &'static str,
) -> MethodRouter<S> {
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    get((headers, content))
}
