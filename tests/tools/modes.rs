//! Tools that cannot run: the check before the first model call, and stubs.

use axon::tools::{ToolError, ToolMode};
use axon::trace::Event;

use super::*;

const SOURCE: &str = r#"
    type Reading { place: String, degrees: Integer }
    tool Weather { output_type: Reading }
    tool Greet { }
    flow Look(place: String) -> Reading { step Now { use Weather(place) } }
    flow Go() -> Reading {
        step Place { ask: "Name a town."  output: String }
        use Greet(Place.output)
        for place in [Place.output] { step Each { apply: Look(place) } }
        return Each.output[0]
    }"#;

fn script() -> Script {
    Script::new().reply("Place", "Leeds")
}

async fn greet(name: String) -> Result<String, ToolError> {
    Ok(format!("Hello, {name}"))
}

#[tokio::test]
async fn a_missing_or_unfit_implementation_fails_before_the_first_model_call() {
    let script = script();
    let executor = script.executor().with_tool("Greet", greet);
    let misspelt = executor.clone().with_tool("Waether", greet);
    assert_fails(
        run(&misspelt, SOURCE).await,
        ErrorKind::Setup,
        "tool Weather: nothing implements it (there is a `Waether`)",
    );
    let two = executor.with_tool("Weather", async |_: String, _: String| Ok::<_, ToolError>(()));
    assert_fails(run(&two, SOURCE).await, ErrorKind::Setup, "its function takes 2");
    assert!(script.requests().is_empty());
}

#[tokio::test]
async fn a_feature_that_is_off_is_named_before_the_first_model_call() {
    for (is_on, feature, declaration) in [
        (cfg!(feature = "tools"), "tools", "Calculator { }"),
        (cfg!(feature = "pdf"), "pdf", "PDFExtractor { }"),
        (cfg!(feature = "mcp"), "mcp", "Stock { mcp: [\"no-such-server\"] }"),
    ] {
        let name = declaration.split(' ').next().unwrap();
        let source = format!(
            "tool {declaration} flow Go() -> String {{ step Place {{ ask: \"Where?\" tools: [{name}] }} }}"
        );
        let outcome = run(&script().executor(), &source).await;
        let is_named =
            outcome.is_err_and(|error| error.message().contains(&format!("`{feature}` feature")));
        assert_eq!(is_named, !is_on, "{feature}");
    }
}

#[tokio::test]
async fn a_stub_is_marked_in_the_trace_and_warned_about() {
    for (mode, expected) in
        [(ToolMode::Hybrid, &["Weather"][..]), (ToolMode::Stub, &["Greet", "Weather"])]
    {
        let executor = script().executor().with_tool("Greet", greet).with_tool_mode(mode);
        let traced = flow(SOURCE).call(Inputs::new()).on(&executor).traced().await.unwrap();
        assert_eq!(traced.value.to_json()["place"], "‹stub of Weather.place›");
        let stubbed = traced.trace.events.iter().filter_map(|row| match &row.event {
            Event::ToolResult { tool, stub: true, .. } => Some(tool),
            _ => None,
        });
        assert_eq!(stubbed.collect::<Vec<_>>(), expected);
        assert_eq!(traced.warnings.len(), expected.len());
        assert!(traced.warnings[0].message.starts_with("a stub stands in for the tool"));
    }
}

#[tokio::test]
async fn a_preview_needs_no_implementation() {
    let source =
        r#"tool Weather { } flow Go() -> String { step Ask { ask: "Rain?" tools: [Weather] } }"#;
    let requests = flow(source).call(Inputs::new()).preview().await.unwrap();
    assert_eq!(requests[0].tools[0].name, "Weather");
}
