//! Memory, through flows.

mod history;
#[cfg(feature = "sqlite")]
mod persistent;
mod recall;

use axon::testing::Script;
use axon::{Error, ErrorKind, Executor, Inputs, Program};
use serde_json::{Value as Json, json};

/// A program with a memory `Notes` of these fields, and flows that write and search it.
fn notes(fields: &str, more: &str) -> Program {
    let source = format!(
        "memory Notes {{ {fields} }}
         flow Note(text: String) -> String {{ remember(text) -> Notes  return text }}
         flow Find(text: String) -> List<Chunk> {{ let found = recall(text) from Notes }}
         flow Both(text: String) -> List<Chunk> {{
             remember text in Notes
             let found = recall(text) from Notes
         }}
         {more}"
    );
    axon::compile(&source).unwrap()
}

/// The result, as JSON, of a flow whose one parameter is `text`.
async fn call(
    executor: &Executor,
    program: &Program,
    flow: &str,
    text: &str,
) -> Result<Json, Error> {
    let call = program.flow(flow).unwrap().call(Inputs::new().with_text("text", text));
    Ok(call.on(executor).await?.to_json())
}

fn executor() -> Executor {
    Script::new().executor().for_one_user()
}
