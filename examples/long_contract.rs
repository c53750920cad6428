//! Answers a question about a contract that is longer than the model's context. The contract is
//! read in chunks, and the quote in the merged answer still has its place in the whole.
//!
//! ```sh
//! cargo run --example long_contract --features local [FILE [QUESTION]]
//! ```

use axon::{Document, Executor, axon};

const QUESTION: &str = "How much notice must the Trust give to end this Agreement without cause?";

axon! {
    type Search { candidates: List<CitedFact>, answer: CitedFact? }

    flow SearchContract(contract: Document, question: String) -> Search {
        for part in contract.chunks(3000, 200) {
            step Find { given: part  ask: "Answer this: ${question}"  output: CitedFact? }
        }
        let candidates = Find.output.flatten()

        // The last step sees only the quotes, and its own is traced back to the contract.
        for fact in candidates { let quotes = fact.quote }
        step Choose { given: quotes  ask: "Answer this: ${question}"  output: CitedFact? }
        return Search { candidates: candidates, answer: Choose }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let doc = match std::env::args_os().nth(1) {
        Some(path) => Document::from_file(path)?,
        None => Document::named("framework.txt", include_str!("contracts/framework.txt")),
    };
    let question = std::env::args().nth(2).unwrap_or(QUESTION.to_owned());
    let model = axon::model_from_env_or_local()?;
    Executor::new(model).on_progress(|news| eprintln!("{news}")).install();

    let search = search_contract(doc, question.as_str()).await?;

    println!("What the chunks offered:");
    for fact in &search.candidates {
        println!("  {}", fact.citation());
    }
    println!("\n{question}");
    match &search.answer {
        Some(fact) => println!("{:?}\n  {}", fact.claim(), fact.citation()),
        None => println!("The contract does not say."),
    }
    Ok(())
}
