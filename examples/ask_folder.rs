//! Answers questions about a folder of text files and PDFs, with a quote for each answer.
//!
//! ```sh
//! cargo run --example ask_folder --features local,embeddings,pdf -- examples/handbook \
//!     "How much vacation do staff get?"
//! ```

use axon::tools::FileReader;
use axon::{Executor, axon};

axon! {
    tool FileReader { }
    memory Library { store: session  retrieval: hybrid  max_results: 2 }

    /// The names in a folder. That of a folder ends with `/`.
    flow ListFolder(path: String) -> List<String> {
        step Names { use FileReader(path)  output: List<String> }
    }

    /// Reads a file into the library, which keeps the place of each passage.
    flow Shelve(path: String) -> Document {
        step Read { use FileReader(path)  output: Document }
        remember(Read.output) -> Library
    }

    /// Answers a question from the passages that are nearest to it.
    flow Answer(question: String) -> CitedFact? {
        let passages = recall(question) from Library
        step Reply {
            given: passages
            ask: "Answer this question: ${question}"
            output: CitedFact?
        }
    }
}

async fn shelve_all(executor: &Executor) -> Result<(), axon::Error> {
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for name in list_folder(format!("./{folder}")).on(executor).await? {
            let path = format!("{folder}{name}");
            if path.ends_with('/') {
                folders.push(path);
                continue;
            }
            match shelve(path).on(executor).await {
                Err(error) if error.kind() == axon::ErrorKind::Tool => {
                    eprintln!("skipped: {}", error.message());
                }
                outcome => _ = outcome?,
            }
        }
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or("usage: ask_folder FOLDER QUESTION…")?;
    let executor = Executor::new(axon::model_from_env_or_local()?)
        .for_one_user()
        .with_tool("FileReader", FileReader::under(folder));
    shelve_all(&executor).await?;
    for question in arguments {
        println!("{question}");
        match answer(question).on(&executor).await? {
            Some(fact) => println!("  {}\n  {}", fact.claim(), fact.citation()),
            None => println!("  The documents do not say."),
        }
    }
    Ok(())
}
