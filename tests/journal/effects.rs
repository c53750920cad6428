//! Tools that change something.

use std::sync::{Arc, Mutex};

use axon::model::ModelFault;
use axon::tools::ToolError;
use serde_json::json;

use super::*;

const MAIL: &str = r#"
tool Mail { parameters: { body: String } }
flow Main(text: String) -> String {
    step Write { given: text  ask: "Write."  output: String }
    step Send { use Mail(Write.output) }
}"#;

#[derive(Clone, Default)]
struct Outbox(Arc<Mutex<Vec<String>>>);

impl Outbox {
    fn tool(&self, executor: Executor, outcome: Result<&'static str, ToolError>) -> Executor {
        let outbox = self.clone();
        executor.with_tool("Mail", move |body: String| {
            outbox.0.lock().unwrap().push(body);
            std::future::ready(outcome.clone())
        })
    }

    fn sent(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

#[tokio::test]
async fn a_change_is_made_once_and_after_an_edit_only_when_asked() {
    let (saved, outbox) = (Saved::new(), Outbox::default());
    let on = |body| outbox.tool(saved.on(&Script::new().reply("Write", body)), Ok("sent"));
    for source in [MAIL, MAIL, &MAIL.replace("Write.\"", "Write well.\"")] {
        assert_eq!(call(source, "x").on(&on("Hi")).await.unwrap(), "sent".into());
    }
    let edited = MAIL.replace("Write.\"", "Write more.\"");
    let error = call(&edited, "x").on(&on("Hello")).await.unwrap_err();
    assert_eq!((error.kind(), error.step()), (ErrorKind::EffectNotRepeated, "Send"));
    assert!(error.message().contains(r#"the tool Mail with {"body":"Hi"}, and this step or its"#));
    assert_eq!(outbox.sent(), ["Hi"]);
    let willing = on("Hello").with_journal(saved.open().repeating_effects());
    call(&edited, "x").on(&willing).await.unwrap();
    assert_eq!(outbox.sent(), ["Hi", "Hello"]);
}

#[tokio::test]
async fn a_call_that_was_turned_down_is_tried_again_and_one_that_broke_is_not() {
    for (failure, calls) in [(ToolError::rejected("no"), 2), (ToolError::failed("reset"), 1)] {
        let (saved, outbox) = (Saved::new(), Outbox::default());
        let on = |outcome| outbox.tool(saved.on(&Script::new().reply("Write", "Hi")), outcome);
        call(MAIL, "x").on(&on(Err(failure))).await.unwrap_err();
        let again = call(MAIL, "x").on(&on(Ok("sent"))).await;
        assert_eq!((again.is_ok(), outbox.sent().len()), (calls == 2, calls));
    }
}

#[tokio::test]
async fn a_step_that_failed_after_its_model_made_a_change_is_not_asked_again() {
    let source = r#"tool Mail { parameters: { body: String } }
        flow Main(text: String) -> String {
            step Act { given: text  ask: "Act."  tools: [Mail]  output: String }
        }"#;
    let (saved, outbox) = (Saved::new(), Outbox::default());
    let script = (Script::new().reply("Act", Reply::tool_call("Mail", json!({ "body": "Hi" }))))
        .reply("Act", Reply::error(ModelFault::Unavailable, "down"));
    let run = async || call(source, "x").on(&outbox.tool(saved.on(&script), Ok("sent"))).await;
    run().await.unwrap_err();
    assert_eq!(run().await.unwrap_err().kind(), ErrorKind::EffectNotRepeated);
    assert_eq!((asked(&script).len(), outbox.sent().len()), (2, 1));
}

#[tokio::test]
async fn a_request_that_a_server_took_is_not_repeated_whatever_came_of_its_response() {
    use axum::http::StatusCode;
    use axum::response::Redirect;
    use axum::routing::post;
    let routes = axum::Router::new()
        .route("/binary", post(async || vec![0xFF_u8, 0]))
        .route("/moved", post(async || Redirect::to("/gone")))
        .route("/refused", post(async || StatusCode::BAD_REQUEST));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, routes).into_future());
    let source = format!(
        r#"tool APICall {{ hosts: ["{host}"] }}
        flow Main(text: String) -> String {{ step Pay {{ use APICall(text, "POST") }} }}"#
    );
    let saved = Saved::new();
    for (path, second) in [
        ("binary", ErrorKind::EffectNotRepeated),
        ("moved", ErrorKind::EffectNotRepeated),
        ("refused", ErrorKind::Tool),
    ] {
        for expected in [ErrorKind::Tool, second] {
            let pay = call(&source, &format!("http://{host}/{path}")).on(&saved.on(&Script::new()));
            assert_eq!(pay.await.unwrap_err().kind(), expected, "{path}");
        }
    }
}
