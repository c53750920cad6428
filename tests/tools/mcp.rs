//! A server on the official Python SDK. `AXON_TEST_PYTHON` names an interpreter that has it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use axon::tools::McpServer;
use serde_json::json;

use super::*;

fn command() -> [String; 2] {
    let python = std::env::var("AXON_TEST_PYTHON").unwrap_or("python3".into());
    [python, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tools/stock_server.py").into()]
}

fn stock_flow(address: &str) -> String {
    format!(
        r#"type Level {{ count: Integer, depot: String }}
        tool StockLevel {{
            {address}
            parameters: {{ part: String, depot: String? }}
            output_type: Level
        }}
        flow Go() -> Level {{ step Look {{ use StockLevel(part: "nut") }} }}"#
    )
}

#[tokio::test]
#[ignore = "needs Python's `mcp` package"]
async fn a_server_that_the_program_names_answers_over_stdio() {
    let (executor, address) = (executor(), format!("mcp: {:?}", command()));
    let source = stock_flow(&address);
    assert_eq!(run(&executor, &source).await.unwrap(), json!({"count": 7, "depot": "Leeds"}));
    let unknown = run(&executor, &source.replace("\"nut\"", "\"cog\"")).await;
    assert_fails(unknown, ErrorKind::Tool, "no part is called cog");
    let misnamed = run(&executor, &source.replace("depot: String?", "town: String?")).await;
    assert_fails(misnamed, ErrorKind::Setup, "no parameter `town`");
    let absent = call(&executor, &format!("tool Prices {{ {address} }}"), &["nut"]).await;
    assert_fails(absent, ErrorKind::Setup, "no such tool, only: stock_level");

    let parts = format!(
        "tool Parts {{ {address} }} flow Go() -> List<String> {{ step All {{ use Parts() output: List<String> }} }}"
    );
    assert_eq!(run(&executor, &parts).await.unwrap(), json!(["bolt", "nut"]));
}

#[tokio::test]
#[ignore = "needs Python's `mcp` package"]
async fn a_server_is_shared_keeps_its_timeouts_and_is_restarted() {
    let executor = executor().with_mcp_server(McpServer::command(command()).env("DEPOT", "York"));
    let variable = async |name| call(&executor, "tool Variable { }", &[name]).await.unwrap();
    assert_eq!([variable("DEPOT").await, variable("CARGO_PKG_NAME").await], ["York", "unset"]);

    let process =
        async || call(&executor.clone().with_session("b"), "tool ProcessId { }", &[]).await;
    let first = process().await.unwrap();
    assert_fails(
        call(&executor, "tool Stall { timeout: 50ms }", &[]).await,
        ErrorKind::Timeout,
        "50ms",
    );
    assert_eq!(process().await.unwrap(), first);
    assert_fails(call(&executor, "tool Crash { }", &[]).await, ErrorKind::Tool, "MCP server");
    assert_ne!(process().await.unwrap(), first);
}

#[tokio::test]
#[ignore = "needs Python's `mcp` package"]
async fn a_model_sees_the_server_s_own_description_and_schema() {
    let script = rounds::calls_then(&[("StockLevel", json!({"part": "bolt"}))], "120");
    let executor = Executor::new(script.clone()).with_mcp_server(McpServer::command(command()));
    let source = r#"tool StockLevel { }
        flow Go() -> String { step Ask { ask: "How many bolts?"  tools: [StockLevel] } }"#;
    run(&executor, source).await.unwrap();
    let requests = script.requests();
    assert_eq!(requests[0].tools[0].description, "How many of a part a depot holds.");
    assert_eq!(requests[0].tools[0].parameters.json()["required"], json!(["part"]));
    assert!(requests[1].text().contains("\"count\":120"), "{}", requests[1].text());
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
#[ignore = "needs Python's `mcp` package"]
async fn a_server_answers_over_http_and_each_tenant_sends_its_own_header() {
    let [python, script] = command();
    let server = Command::new(python).args([&script, "--http"]).stdout(Stdio::piped()).spawn();
    let mut server = Running(server.unwrap());
    let port = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("http://127.0.0.1:{port}/mcp");
    let shared = executor();
    assert_eq!(run(&shared, &stock_flow(&format!("mcp: {url:?}"))).await.unwrap()["count"], 7);
    for tenant in ["ann", "bob"] {
        let executor =
            shared.clone().with_mcp_server(McpServer::url(&url).header("x-tenant", tenant));
        let tool = format!("tool Header {{ mcp: {url:?} }}");
        assert_eq!(call(&executor, &tool, &["x-tenant"]).await.unwrap(), tenant);
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_server_that_cannot_start_says_why() {
    let [python, _] = command();
    let server = McpServer::command([&python, "-c", "import sys; sys.exit('set STOCK_URL first')"]);
    let outcome = run(&executor().with_mcp_server(server), &stock_flow("")).await;
    assert_fails(outcome, ErrorKind::Setup, "set STOCK_URL first");
}
