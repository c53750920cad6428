//! What each part of the language does at run time, on a scripted model.

mod anchors;
mod audit;
mod control;
mod declining;
mod gates;
mod generated;
mod prompts;
mod quotes;
mod reasoning;
mod refine;
mod runs;
mod types;
mod weave;

use axon::testing::Script;
use axon::{Call, Error, Executor, Inputs, Traced, Value};
use serde_json::{Value as Json, json};

const LEASE: &str = "Ana Ruiz rents the flat at 4 Elm Road.\nThe rent is $900 a month.";

/// A call of the flow `Main`. A parameter named `doc` is the lease unless it is given.
fn call(source: &str, arguments: Json) -> Call<Value> {
    let program = axon::compile(source).unwrap();
    let flow = program.flow("Main").unwrap();
    let mut inputs = Inputs::new();
    for param in flow.ir().params.iter() {
        let given = arguments.get(&*param.name).cloned();
        if let Some(json) = given.or((param.name == "doc").then(|| json!(LEASE))) {
            inputs = inputs.with(&*param.name, program.argument_from_json(param.ty, json).unwrap());
        }
    }
    flow.call(inputs)
}

async fn run_on(executor: &Executor, source: &str) -> Result<Traced<Value>, Error> {
    call(source, json!({})).on(executor).traced().await
}

async fn run(script: &Script, source: &str) -> Result<Traced<Value>, Error> {
    run_on(&script.executor(), source).await
}

async fn value(script: &Script, source: &str) -> Json {
    run(script, source).await.unwrap().value.to_json()
}

async fn error(script: &Script, source: &str) -> Error {
    run(script, source).await.unwrap_err()
}

/// A program whose flow is one step, `Read`, over the lease.
fn one_step(declarations: &str, output: &str, fields: &str) -> String {
    format!(
        "{declarations}
         flow Main(doc: Document) -> {output} {{
             step Read {{ given: doc  ask: \"Read it.\"  output: {output}  {fields} }}
         }}"
    )
}

/// The text of a step's request, counted from 0.
fn prompt(script: &Script, step: &str, index: usize) -> String {
    script.requests_for(step)[index].text()
}

/// The keys that a step's first request asks for.
fn asked_keys(script: &Script, step: &str) -> Vec<String> {
    let schema = script.requests_for(step)[0].output_schema.clone().unwrap();
    schema.json()["properties"].as_object().unwrap().keys().cloned().collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
