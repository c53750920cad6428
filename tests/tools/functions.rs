//! Rust functions as tools, called by `use`.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axon::tools::{ToolError, ToolOutput, with_state};
use axon::{Document, axon};
use serde_json::json;

use super::*;

axon! {
    type Quantity(1..100)
    type Quote { part: String, pence: Integer, note: Opinion? }
    tool Price { parameters: { part: String, count: Quantity }  output_type: Quote  read_only: true }

    flow Order(part: String, count: Quantity) -> Quote {
        step Look { use Price(count: count, part: part) }
    }
}

async fn price(part: String, count: i64) -> Result<Quote, std::num::ParseIntError> {
    Ok(Quote { pence: count * part.trim_start_matches('M').parse::<i64>()?, part, note: None })
}

#[tokio::test]
async fn a_function_takes_and_gives_the_program_s_own_types() {
    let (executor, three) = (executor().with_tool("Price", price), Quantity::new(3).unwrap());
    let quote = order("M8", three).on(&executor).await.unwrap();
    assert_eq!(quote, Quote { part: "M8".into(), pence: 24, note: None });
    let failed = order("Mx", three).on(&executor).await;
    assert_fails(failed, ErrorKind::Tool, "flow Order, step Look: tool Price: invalid digit");
}

#[tokio::test]
async fn a_result_must_meet_its_type_and_rules() {
    let source = r#"
        type Stock { count: Integer } where count >= 0
        tool Count { output_type: Stock }
        flow Go() -> Stock { step Look { use Count("nut") } }"#;
    for (result, why) in [
        (json!({"count": -1}), "count >= 0"),
        (json!({"count": "many"}), "`count`"),
        (json!(null), "its result is no `Stock`"),
    ] {
        let count = move |_: String| std::future::ready(Ok::<_, ToolError>(result.clone()));
        assert_fails(
            run(&executor().with_tool("Count", count), source).await,
            ErrorKind::Validation,
            why,
        );
    }
}

#[tokio::test]
async fn nothing_is_no_text_and_fits_only_an_optional() {
    let executor =
        executor().with_tool("Find", async |_: String| Ok::<_, ToolError>(None::<String>));
    let source =
        r#"tool Find { output_type: TYPE } flow Go() -> TYPE { step Look { use Find("x") } }"#;
    assert_eq!(run(&executor, &source.replace("TYPE", "String?")).await.unwrap(), json!(null));
    assert_fails(
        run(&executor, &source.replace("TYPE", "String")).await,
        ErrorKind::Validation,
        "no `String`",
    );
    let silent = executor.with_tool("Send", async |_: String| Ok::<_, ToolError>(()));
    assert_eq!(call(&silent, "tool Send { }", &["x"]).await.unwrap(), "null");
}

#[tokio::test]
async fn a_result_over_the_input_limit_is_refused() {
    let limits = axon::Limits { input_bytes: 10, ..Default::default() };
    let executor = executor()
        .with_limits(limits)
        .with_tool("Long", async || Ok::<_, ToolError>("x".repeat(11)));
    assert_fails(call(&executor, "tool Long { }", &[]).await, ErrorKind::Tool, "11 bytes");
}

#[tokio::test(start_paused = true)]
async fn a_call_that_hangs_ends_at_its_timeout() {
    let executor = executor().with_tool("Hang", std::future::pending::<Result<(), ToolError>>);
    assert_fails(
        call(&executor, "tool Hang { timeout: 5s }", &[]).await,
        ErrorKind::Timeout,
        "of 5s",
    );
    assert_fails(call(&executor, "tool Hang { }", &[]).await, ErrorKind::Timeout, "of 1m");
}

#[tokio::test]
async fn a_result_is_a_source_unless_an_opinion_went_into_it() {
    let fetch = async |_: String| {
        Ok::<_, ToolError>(ToolOutput::document(&Document::from_bytes(
            "lease.txt",
            *b"The rent is 900.",
        )?))
    };
    let source = r#"
        tool Fetch { read_only: true }
        flow Go(hint: TYPE, other: String) -> CitedFact {
            let text = use Fetch(hint)
            step Read { given: [text, other]  ask: "What is the rent?"  output: CitedFact }
        }"#;
    let script = Script::new().reply("Read", json!({"quote": "rent is 900", "claim": "900"}));
    let executor = script.executor().with_tool("Fetch", fetch);
    let read = |ty| {
        let inputs = Inputs::new().with_text("hint", "lease").with_text("other", "Nothing.");
        flow(&source.replace("TYPE", ty)).call(inputs).on(&executor)
    };
    let fact = read("String").await.unwrap().to_json();
    assert_eq!(
        (&fact["source"], &fact["range"]),
        (&json!("lease.txt"), &json!({"start": 4, "end": 15}))
    );
    assert_fails(read("Opinion").await, ErrorKind::RefineExhausted, "is no evidence");
}

#[tokio::test]
async fn refine_repeats_a_read_but_never_a_change() {
    let flaky = async |calls: Arc<AtomicU32>| match calls.fetch_add(1, SeqCst) {
        0 => Err("busy"),
        _ => Ok("done"),
    };
    for (read_only, expected) in [(true, 2), (false, 1)] {
        let calls = Arc::new(AtomicU32::new(0));
        let source = format!(
            "tool Flaky {{ read_only: {read_only} }}
             flow Go() -> String {{ step Try {{ use Flaky()  refine {{ max_attempts: 3 }} }} }}"
        );
        let outcome =
            run(&executor().with_tool("Flaky", with_state(calls.clone(), flaky)), &source).await;
        assert_eq!((outcome.is_ok(), calls.load(SeqCst)), (read_only, expected));
    }
}

#[tokio::test]
async fn a_change_waits_until_earlier_steps_have_passed() {
    let sent = Arc::new(Mutex::new(Vec::new()));
    let send = async |sent: Arc<Mutex<Vec<String>>>, text: String| {
        sent.lock().unwrap().push(text);
        Ok::<_, ToolError>(())
    };
    let source = r#"
        tool Send { }
        flow Go() -> Integer {
            step Count { ask: "How many?"  output: Integer }
            use Send("counted")
            return Count.output
        }"#;
    for (reply, expected) in [(json!("many"), 0), (json!(3), 1)] {
        let executor = Script::new().reply("Count", reply).executor();
        let outcome =
            run(&executor.with_tool("Send", with_state(sent.clone(), send)), source).await;
        assert_eq!((outcome.is_ok(), sent.lock().unwrap().len()), (expected == 1, expected));
    }
}
