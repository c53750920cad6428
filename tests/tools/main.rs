//! Tools, through flows. Every file, server and process here is the tests' own.

mod anchors;
mod api;
#[cfg(feature = "tools")]
mod calculator;
#[cfg(all(feature = "tools", target_os = "linux"))]
mod code;
mod files;
mod functions;
#[cfg(feature = "mcp")]
mod mcp;
mod modes;
mod rounds;
mod search;

use axon::testing::Script;
use axon::{Error, ErrorKind, Executor, Flow, Inputs};

/// An executor whose model fails if it is asked.
fn executor() -> Executor {
    Executor::new(Script::new())
}

/// The flow `Go` of a program.
fn flow(source: &str) -> Flow {
    axon::compile(source).unwrap_or_else(|error| panic!("{error}")).flow("Go").unwrap()
}

/// The result, as JSON, of a program's flow `Go`, which takes no argument.
async fn run(executor: &Executor, source: &str) -> Result<serde_json::Value, Error> {
    Ok(flow(source).call(Inputs::new()).on(executor).await?.to_json())
}

/// The text that the one declared tool gives for these arguments.
async fn call(executor: &Executor, declaration: &str, arguments: &[&str]) -> Result<String, Error> {
    let tool = declaration.split_whitespace().nth(1).unwrap();
    let source = format!(
        "{declaration} flow Go() -> String {{ step Call {{ use {tool}({}) }} }}",
        arguments.iter().map(|text| format!("r###\"{text}\"###")).collect::<Vec<_>>().join(", ")
    );
    Ok(run(executor, &source).await?.as_str().unwrap().to_owned())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

/// Serves routes on a free loopback port until the test ends, and gives `127.0.0.1:port`.
async fn serve(routes: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(axum::serve(listener, routes).into_future());
    address
}
