//! What stands before every read: the token, the rate limits and CORS.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Query, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Parameters, Shared};
use crate::proxy::Lens;
use crate::proxy::problem::{Answer, Problem};

const WINDOW: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Read,
    /// A read whose token may be in the query, since a browser's `EventSource` sets no headers.
    Stream,
    Search,
    BulkExport,
}

/// The times of the last minute's requests.
#[derive(Default)]
pub struct Limits {
    reads: Mutex<VecDeque<Instant>>,
    searches: Mutex<VecDeque<Instant>>,
    bulk_exports: Mutex<VecDeque<Instant>>,
}

impl Limits {
    fn admit(&self, class: Class, now: Instant) -> Answer<()> {
        let (times, most) = match class {
            Class::Read | Class::Stream => (&self.reads, 120),
            Class::Search => (&self.searches, 30),
            Class::BulkExport => (&self.bulk_exports, 6),
        };
        let mut times = times.lock().unwrap_or_else(PoisonError::into_inner);
        times.retain(|&time| now - time < WINDOW);
        if times.len() == most {
            return Err(Problem(
                StatusCode::TOO_MANY_REQUESTS,
                format!("the limit is {most} such requests a minute"),
            ));
        }
        times.push_back(now);
        Ok(())
    }
}

pub async fn admit(
    State((lens, class)): State<(Arc<Lens>, Class)>,
    Query(parameters): Parameters,
    request: Request,
    next: Next,
) -> Answer {
    let token = parameters.get("readToken").filter(|_| class == Class::Stream).map(String::as_str);
    lens.access.allow_read(request.headers(), token, !request.method().is_safe())?;
    Ok(match lens.limits.admit(class, Instant::now()) {
        Ok(()) => next.run(request).await,
        Err(problem) => ([(header::RETRY_AFTER, WINDOW.as_secs())], problem).into_response(),
    })
}

pub async fn cors(State(lens): Shared, request: Request, next: Next) -> Response {
    let origin = request.headers().get(header::ORIGIN);
    let allowed = lens.settings.cors_origin.as_ref().filter(|&allowed| Some(allowed) == origin);
    let mut response = if request.method() == Method::OPTIONS {
        let terms = [
            (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, OPTIONS"),
            (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, x-axion-read-token"),
            (header::ACCESS_CONTROL_MAX_AGE, "600"),
        ];
        (StatusCode::NO_CONTENT, terms).into_response()
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    headers.extend(allowed.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone())));
    headers.insert(header::VARY, HeaderValue::from_static("origin"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_lifts_after_a_minute() {
        let (limits, start) = (Limits::default(), Instant::now());
        let admitted = |at| (0..10).filter(|_| limits.admit(Class::BulkExport, at).is_ok()).count();
        assert_eq!([start, start + WINDOW / 2, start + WINDOW].map(admitted), [6, 0, 6]);
    }
}
