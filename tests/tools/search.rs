//! `WebSearch`, against mocks of Brave's and Serper's APIs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axon::tools::WebSearch;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::*;

const KEY: &str = "search-key-1234";

async fn searching(tool: WebSearch, routes: Router) -> Executor {
    executor().with_tool("WebSearch", tool.base_url(format!("http://{}", serve(routes).await)))
}

#[tokio::test]
async fn brave_gets_the_query_count_and_dates() {
    let search = async |headers: HeaderMap, Query(query): Query<HashMap<String, String>>| {
        assert_eq!(headers["x-subscription-token"], KEY);
        assert_eq!(query["count"], "2");
        let (from, to) = query["freshness"].split_once("to").unwrap();
        assert!(from.len() == 10 && to.len() == 10 && from < to);
        let hit = |n| json!({"title": query["q"], "url": format!("u{n}"), "description": "text"});
        Json(json!({"type": "search", "web": {"results": [hit(1), hit(2), hit(3)]}}))
    };
    let routes = Router::new().route("/res/v1/web/search", get(search));
    let executor = searching(WebSearch::brave(KEY), routes).await;
    let tool = "tool WebSearch { max_results: 2  filter: recent(days: 30) }";
    let text = call(&executor, tool, &["R&D ?count=9 é"]).await.unwrap();
    assert_eq!(text, "R&D ?count=9 é\nu1\ntext\n\nR&D ?count=9 é\nu2\ntext");
}

#[tokio::test]
async fn serper_is_paged_and_its_results_decode_as_records() {
    let search = async |headers: HeaderMap, Json(body): Json<Value>| {
        assert_eq!(headers["x-api-key"], KEY);
        assert_eq!(body["tbs"], "qdr:d7");
        let hits = (0..10).map(|n| json!({"title": "t", "link": format!("{}-{n}", body["page"])}));
        Json(json!({"searchParameters": body, "organic": Value::from_iter(hits)}))
    };
    let executor = searching(WebSearch::serper(KEY), Router::new().route("/search", post(search)));
    let source = r#"
        type Hit { title: String, url: String }
        tool WebSearch { max_results: 12  filter: recent(days: 7) }
        flow Go() -> List<Hit> { step Find { use WebSearch("rents")  output: List<Hit> } }"#;
    let hits = run(&executor.await, source).await.unwrap();
    assert_eq!(hits.as_array().unwrap().len(), 12);
    assert_eq!(hits[11], json!({"title": "t", "url": "2-1"}));
}

#[tokio::test]
async fn a_rate_limit_is_waited_out_and_a_refusal_does_not_show_the_key() {
    let replies = Arc::new(Mutex::new(vec![
        (StatusCode::OK, json!({"unexpected": true})),
        (StatusCode::FORBIDDEN, json!({"message": format!("{KEY} is wrong")})),
        (StatusCode::OK, json!({"searchParameters": {}})),
        (StatusCode::TOO_MANY_REQUESTS, json!({})),
    ]));
    let next = move || async move {
        let (status, body) = replies.lock().unwrap().pop().unwrap();
        (status, [("retry-after", "0")], Json(body))
    };
    let executor = searching(WebSearch::serper(KEY), Router::new().fallback(next)).await;
    let search = async || call(&executor, "tool WebSearch { }", &["rents"]).await;
    assert_eq!(search().await.unwrap(), "No results.");
    assert_fails(search().await, ErrorKind::Tool, "[hidden] is wrong");
    assert_fails(search().await, ErrorKind::Tool, "200 OK with no results");
}
