//! Reads a contract into a typed report, in which every fact has a quote from the contract.
//!
//! ```sh
//! cargo run --example contract --features local [FILE]
//! ```
//!
//! With an API key in the environment it uses that provider, and needs no `--features local`.

use axon::{CitedFact, Document, Executor, axon};

axon! {
    type Parties { first_party_name: CitedFact, second_party_name: CitedFact }
    type Dates { signed_on: CitedFact, first_day_of_term: CitedFact, last_day_of_term: CitedFact }
        where self::are_dates
    type Money { price: CitedFact }
    type Report { parties: Parties, dates: Dates?, money: Money?, advice: Opinion }

    // No step reads another, so all four run at once.
    flow AnalyzeContract(contract: Document) -> Report {
        step Who {
            given: contract
            ask: "What are the full names of the two parties?"
            output: Parties
        }
        step When {
            given: contract
            ask: "When was the contract signed? What are the first day and the last day of its term?"
            output: Dates?
            refine { on_exhaustion: skip }
        }
        step HowMuch {
            given: contract
            ask: "What is the price, fee or rent, with its currency?"
            output: Money?
        }
        step Advise {
            given: contract
            ask: "In one sentence, what should the paying party watch out for?"
            output: Opinion
        }
        return Report { parties: Who, dates: When, money: HowMuch, advice: Advise }
    }
}

/// A failure goes back to the model. No dates are better than wrong ones.
fn are_dates(dates: &Dates) -> Result<(), String> {
    for fact in [&dates.signed_on, &dates.first_day_of_term, &dates.last_day_of_term] {
        let parts = fact.quote().split(|c: char| !c.is_alphanumeric());
        if parts.filter(|part| !part.is_empty()).count() < 3 {
            return Err(format!("{:?} is not a day, a month and a year", fact.quote()));
        }
    }
    if dates.first_day_of_term.quote() == dates.last_day_of_term.quote() {
        return Err("the term cannot end on the day that it starts".into());
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let doc = match std::env::args_os().nth(1) {
        Some(path) => Document::from_file(path)?,
        None => Document::named("lease.txt", include_str!("contracts/lease.txt")),
    };
    let model = axon::model_from_env_or_local()?;
    Executor::new(model).on_progress(|news| eprintln!("{news}")).install();

    let report = analyze_contract(doc.clone()).await?;

    let show = |label: &str, fact: &CitedFact| {
        println!("{label:7}{}\n{:7}in {:?}\n", fact.citation(), "", context(&doc, fact));
    };
    show("Party", &report.parties.first_party_name);
    show("Party", &report.parties.second_party_name);
    if let Some(dates) = &report.dates {
        show("Signed", &dates.signed_on);
        show("Starts", &dates.first_day_of_term);
        show("Ends", &dates.last_day_of_term);
    } else {
        println!("The dates were not found.\n");
    }
    if let Some(money) = &report.money {
        show("Price", &money.price);
    } else {
        println!("The price was not found.\n");
    }
    println!("An opinion, not a fact: {:?}", report.advice.as_str());
    Ok(())
}

/// A fact's quote with a few words of the contract on each side.
fn context(doc: &Document, fact: &CitedFact) -> String {
    let (text, at, space) = (doc.as_str(), &fact.citation().range, char::is_whitespace);
    let start = text[..at.start].rmatch_indices(space).nth(4).map_or(0, |(i, _)| i);
    let end = text[at.end..].match_indices(space).nth(4).map_or(text.len(), |(i, _)| at.end + i);
    text[start..end].split_whitespace().collect::<Vec<_>>().join(" ")
}
