//! Lists the deadlines in a contract that is longer than the model's context. The contract is read
//! in chunks, and each quote still has its place in the whole.
//!
//! ```sh
//! cargo run --example long_contract --features local [FILE]
//! ```

use axon::{CitedFact, Document, Executor, axon};

axon! {
    type Review { deadlines: List<CitedFact>, emergency: CitedFact? }

    flow ReviewContract(contract: Document) -> Review {
        for part in contract.chunks(2000, 0) {
            step Find {
                given: part
                ask: "What must be done within how many days or hours? List every deadline."
                output: List<CitedFact>
            }
        }
        let deadlines = Find.output.flatten()

        // This step sees only what was found, and its quote is traced back to the contract.
        step Pick {
            given: deadlines
            ask: "How soon must an emergency be attended?"
            output: CitedFact?
        }
        return Review { deadlines: deadlines, emergency: Pick }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let doc = match std::env::args_os().nth(1) {
        Some(path) => Document::from_file(path)?,
        None => Document::named("framework.txt", include_str!("contracts/framework.txt")),
    };
    let model = axon::model_from_env_or_local()?;
    Executor::new(model).on_progress(|news| eprintln!("{news}")).install();

    let review = review_contract(doc.clone()).await?;

    let show = |fact: &CitedFact| {
        let before = &doc.as_str()[..fact.citation().range.start];
        println!("line {:4}  {:?}", before.split('\n').count(), fact.quote());
    };
    // A small model pads its lists with other sentences.
    let names_a_period = |fact: &&CitedFact| {
        ["minute", "hour", "day", "week", "month"].iter().any(|unit| fact.quote().contains(unit))
    };
    println!("Deadlines");
    review.deadlines.iter().filter(names_a_period).for_each(show);
    println!("\nIn an emergency");
    review.emergency.iter().for_each(show);
    Ok(())
}
